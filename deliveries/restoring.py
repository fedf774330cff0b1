"""A backup does not know what was sent after it was taken."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from deliveries.models import Attempt, Delivery, Heartbeat
from deliveries.rules.outcomes import WAITING, Outcome, Reason, State
from deliveries.runs import enrolment


def after_restore(backed_up_at: datetime) -> int:
    """Mark as `unknown` whatever has fallen due since, as it may have gone. Gives how many."""
    now = timezone.now()
    while enrolment.enrol_next(now):
        pass
    with transaction.atomic():
        Heartbeat.objects.all().delete()
        Attempt.objects.filter(due_at__lte=now).update(
            state=State.DROPPED, reason=Reason.CANCELLED, due_at=None
        )
        armed = Delivery.objects.filter(window_due_at__lte=now)
        armed.update(window_used=True)
        count = Delivery.objects.filter(
            Q(due_at__lte=now) | Q(window_due_at__lte=now), outcome__in=WAITING
        ).update(outcome=Outcome.UNKNOWN, reason="", due_at=None, window_due_at=None, resend_of="")
        armed.update(window_due_at=None)
    return count
