"""The switch that stops all sending."""

from django.contrib.admin.models import LogEntry
from django.db import transaction

from campaigns.models import Policy
from core import audit
from core.audit import Actor
from core.formatting import stamp

STOPPED = "Paused all sending."


def set_paused(paused: bool, actor: Actor) -> bool:
    """Did that change anything?"""
    Policy.load()
    with transaction.atomic():
        policy = Policy.objects.select_for_update().get()
        if policy.sending_paused == paused:
            return False
        policy.sending_paused = paused
        policy.save(update_fields=["sending_paused"])
        audit.log(actor, policy, STOPPED if paused else "Resumed all sending.")
    return True


def latest_stop() -> str:
    """Who last stopped all sending, and when."""
    entry = LogEntry.objects.filter(change_message=STOPPED).order_by("pk").last()
    return f"by {entry.user}, on {stamp(entry.action_time)}" if entry else ""
