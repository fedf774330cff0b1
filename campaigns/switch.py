"""The switch that stops all sending."""

from django.db import transaction

from campaigns.models import Policy
from core import audit
from core.audit import Actor


def set_paused(paused: bool, actor: Actor) -> bool:
    """Did that change anything?"""
    Policy.load()
    with transaction.atomic():
        policy = Policy.objects.select_for_update().get()
        if policy.sending_paused == paused:
            return False
        policy.sending_paused = paused
        policy.save(update_fields=["sending_paused"])
        audit.log(actor, policy, "Paused all sending." if paused else "Resumed all sending.")
    return True
