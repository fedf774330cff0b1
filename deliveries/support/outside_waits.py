"""Says so when it is another tool's message that a delivery waits on."""

from datetime import datetime

from core.formatting import stamp
from deliveries.models import Delivery
from deliveries.rules.outcomes import Position, Reason
from deliveries.sending import outside


def note(delivery: Delivery, plan: Position | None, now: datetime) -> str:
    reason = plan.reason if plan and (plan.due_at is None or plan.due_at > now) else None
    if reason not in (Reason.COOLDOWN, Reason.FREQUENCY_CAP):
        return ""
    contact = delivery.contact
    seen = outside.lately([contact], delivery.campaign.number, now).get(contact.value("phone"))
    if seen is None:
        return ""
    if reason == Reason.FREQUENCY_CAP and seen.delivered:
        return f"That counts what another of our tools sent them on {stamp(seen.delivered[-1])}."
    at, ours = seen.withheld_at, contact.last_withheld_at
    if reason == Reason.COOLDOWN and at and (ours is None or ours < at):
        return f"That message came from another of our tools, on {stamp(at)}."
    return ""
