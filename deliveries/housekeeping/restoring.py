"""A backup does not know what was sent after it was taken."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from core.bulk import chunks
from deliveries.inbox import applying
from deliveries.models import Attempt, Delivery, Heartbeat
from deliveries.rules.outcomes import WAITING, Kind, Outcome, Position, Reason, State
from deliveries.runs import enrolment, replanning, stops
from deliveries.sending import matching
from deliveries.sending.transitions import save_outcomes

DETAIL = "It fell due after the backup that this workspace was restored from, so it may have gone."


def after_restore(backed_up_at: datetime) -> int:
    """Mark as `unknown` whatever has fallen due since, as it may have gone. Gives how many."""
    # First what the lost workspace did next, by its clock, with all that the backup holds.
    while (
        applying.apply_batch(backed_up_at)
        or stops.follow_ledger()
        or matching.adopt_strays(backed_up_at)
        or replanning.replan_next(backed_up_at)
        or enrolment.enrol_next(timezone.now())
    ):
        pass
    now = timezone.now()
    with transaction.atomic():
        Heartbeat.objects.all().delete()
        Attempt.objects.filter(due_at__lte=now).update(
            state=State.DROPPED, reason=Reason.CANCELLED, due_at=None
        )
        due = Delivery.objects.filter(due_at__lte=now, outcome__in=WAITING)
        ids = list((due | Delivery.objects.window_due(now)).values_list("pk", flat=True))
        for chunk in chunks(ids, 1000):
            deliveries = Delivery.objects.filter(pk__in=chunk).select_related("campaign__template")
            _give_up_on(list(deliveries), now)
    return len(ids)


def _give_up_on(deliveries: list[Delivery], now: datetime) -> None:
    """Give each an unanswered attempt, so that our cap and the retry rules allow for it."""
    attempts = []
    for delivery in deliveries:
        campaign = delivery.campaign
        timed = delivery.due_at is not None and delivery.due_at <= now
        kind = delivery.next_kind if timed else Kind.WINDOW
        delivery.sent_at = (delivery.due_at if timed else delivery.window_due_at) or now
        delivery.marketing = campaign.template.is_marketing
        delivery.position, delivery.window_due_at = Position(Outcome.UNKNOWN), None
        attempts.append(
            Attempt(
                delivery=delivery,
                campaign=campaign,
                contact_id=delivery.contact_id,
                number_id=campaign.number_id,
                template=campaign.template,
                kind=kind,
                retry=delivery.retries + 1 if kind is Kind.RETRY else 0,
                marketing=delivery.marketing,
                started_at=delivery.sent_at,
                state=State.UNKNOWN,
                unanswered=True,
                error_detail=DETAIL,
            )
        )
    Attempt.objects.bulk_create(attempts)
    save_outcomes(deliveries, "window_due_at", "sent_at", "marketing")
