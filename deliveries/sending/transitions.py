"""The one place where a delivery's outcome is written, and a change of it announced."""

from collections.abc import Collection

from core.bulk import update_rows
from core.outbox import publishing
from deliveries.models import Delivery
from deliveries.rules.outcomes import Outcome, is_unreached

DELIVERED, UNREACHED, FAILED = "delivery.delivered", "delivery.unreached", "delivery.failed"
_EVENT_TYPES: dict[str, str] = {Outcome.DELIVERED: DELIVERED, Outcome.FAILED: FAILED}


def save_outcomes(deliveries: Collection[Delivery], *other_fields: str) -> None:
    """Save each one's position. The caller's transaction holds their contacts' locks."""
    update_rows(deliveries, ["outcome", "reason", "due_at", *other_fields])
    events = []
    for delivery in deliveries:
        was, delivery.moved_from = delivery.moved_from, None
        if was and publishing.is_wanted(delivery):
            type = _event_type(delivery.outcome, delivery.reason)
            if type and type != _event_type(*was):
                events.append(_event(type, delivery))
    publishing.publish(events)


def subject(delivery: Delivery) -> str:
    """What the outbox files its events under."""
    return f"delivery:{delivery.pk}"


def _event_type(outcome: str, reason: str) -> str | None:
    return UNREACHED if is_unreached(outcome, reason) else _EVENT_TYPES.get(outcome)


def _event(type: str, delivery: Delivery) -> publishing.OutgoingEvent:
    # A resend may have changed these by the time that the event goes.
    data = {
        "outcome": delivery.outcome,
        "reason": delivery.reason or None,
        "error_code": delivery.error_code,
        "attempts": delivery.requests,
    }
    return publishing.OutgoingEvent(type, subject(delivery), data, is_complete=False)
