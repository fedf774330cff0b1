"""Makes a triggered campaign's deliveries. The caller holds the contacts' locks."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import F

from campaigns.models import Campaign, Event
from core.bulk import insert_rows
from deliveries.models import Delivery
from deliveries.rules.holdout import in_holdout
from deliveries.rules.outcomes import Outcome, Reason

FIELDS = (
    *("campaign", "contact", "revision", "held_out", "outcome", "reason", "due_at", "created_at"),
    *("triggered_at", "offer_starts_at", "offer_ends_at", "event_id", "event_values", "link_url"),
)


class Trigger(NamedTuple):
    contact_id: int
    at: datetime
    event: Event | None = None  # An entry has none, so the unique index lets in only the first.


def start(campaign: Campaign, triggers: Sequence[Trigger], now: datetime) -> dict[int | None, int]:
    """`triggers` come oldest first. Gives the id of each delivery made, by its event's."""
    if not triggers:
        return {}
    revision_id = campaign.revisions.order_by("pk").values_list("pk", flat=True).last()
    kept = _without_repeats(campaign, triggers, now)
    insert_rows(Delivery, FIELDS, (_row(campaign, one, revision_id, now) for one in kept))
    made = Delivery.objects.filter(contact__in={one.contact_id for one in kept})
    # By person alone. Given the campaign too, SQLite may read all of its deliveries.
    rows = made.filter(created_at=now).values_list("campaign", "event_id", "pk")
    return {event_id: pk for campaign_id, event_id, pk in rows if campaign_id == campaign.pk}


def _without_repeats(
    campaign: Campaign, triggers: Sequence[Trigger], now: datetime
) -> Sequence[Trigger]:
    """The pause runs both ways from an event's own time, as the earlier may arrive second.

    One that was reported too late to be sent is no reason to hold back another.
    """
    if not (pause := campaign.repeat_pause(marketing=campaign.template.is_marketing)):
        return triggers
    theirs = Delivery.objects.filter(
        contact__in={one.contact_id for one in triggers},
        triggered_at__gt=triggers[0].at - pause,
        offer_ends_at__gt=F("created_at"),
    )
    enrolled = defaultdict(list)
    for contact_id, campaign_id, at in theirs.values_list("contact", "campaign", "triggered_at"):
        if at and campaign_id == campaign.pk:
            enrolled[contact_id].append(at)
    kept = []
    for one in triggers:
        if all(abs(one.at - at) >= pause for at in enrolled[one.contact_id]):
            kept.append(one)
            if now < campaign.offer_after(one.at)[1]:
                enrolled[one.contact_id].append(one.at)
    return kept


def _row(
    campaign: Campaign, trigger: Trigger, revision_id: int | None, now: datetime
) -> tuple[object, ...]:
    event = trigger.event
    # The shop's clock may be a little ahead of ours, which must not hold a message back.
    starts_at, ends_at = campaign.offer_after(min(trigger.at, now))
    waits = Outcome.QUEUED, "", max(starts_at, now)
    return (
        *(campaign.pk, trigger.contact_id, revision_id),
        in_holdout(campaign.holdout_seed, trigger.contact_id, campaign.holdout_percent),
        *(waits if now < ends_at else (Outcome.SKIPPED, Reason.OFFER_ENDED, None)),
        *(now, trigger.at, starts_at, ends_at),
        *((event.pk, event.values, event.link or None) if event else (None, None, None)),
    )
