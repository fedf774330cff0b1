"""An order ends what waits because of an earlier cart, whichever of the two we heard of first."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db.models import Q

from campaigns.models import Campaign, Event
from contacts import purchases
from contacts.models import Contact
from core.bulk import insert_rows, update_rows
from deliveries.models import Conversion, Delivery, EventResult
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.runs import stops
from deliveries.sending.transitions import save_outcomes
from spreadsheets import amounts

Result = EventResult.Result
Effects = dict[int, tuple[str, int | None]]  # An event's result and delivery, by campaign id.


def apply(
    campaigns: Collection[Campaign],
    contacts: Collection[Contact],
    *,
    since: datetime,
    new: Collection[Event] = (),
) -> None:
    """Apply these locked people's cancelling events from `since` on. To do so again is harmless."""
    by_id = {campaign.pk: campaign for campaign in campaigns if campaign.cancel_on}
    names = {campaign.cancel_on for campaign in by_id.values()}
    by_phone = {contact.phone: contact for contact in contacts}
    ids = {phone: contact.pk for phone, contact in by_phone.items()}
    # By person alone, or SQLite may read every event of that name.
    later = Event.objects.filter(address__in=ids, at__gte=since) if names else []
    events = {event for event in [*later, *new] if event.name in names}
    if not events:
        return
    theirs = _deliveries({ids.get(event.address) for event in events}, by_id, since)
    keys = [event.key for event in events]
    counted = set(Conversion.objects.filter(key__in=keys).values_list("key", flat=True))

    effects: dict[Event, Effects] = {}
    changed: set[Delivery] = set()
    conversions, buyers = [], set()
    for event in sorted(events, key=lambda event: (event.at, event.pk)):
        earlier = [d for d in theirs[ids.get(event.address)] if _cancels(event, d)]
        changed.update(earlier)
        effects[event] = _end(earlier, event.at)
        amount = None if event.key in counted else _amount(event)
        if amount is not None and (credited := _credited(earlier, event.at)):
            credited.converted_at = min(credited.converted_at or event.at, event.at)
            conversions.append((event.key, credited.campaign_id, credited.pk, amount, event.at))
            purchases.add(buyer := by_phone[event.address], 1, amount, event.at)
            buyers.add(buyer)
            effects[event][credited.campaign_id] = Result.CONVERTED, credited.pk
    save_outcomes(changed, *stops.FIELDS, "cancel_event_at", "converted_at")
    insert_rows(Conversion, ["key", "campaign", "delivery", "amount", "at"], conversions)
    update_rows(buyers, purchases.FIELDS)
    for campaign in by_id.values():
        _note(campaign, effects, set(new))


def _deliveries(
    contact_ids: Collection[int | None], campaigns: dict[int, Campaign], since: datetime
) -> defaultdict[int | None, list[Delivery]]:
    found = Delivery.objects.filter(
        Q(cancel_event_at=None) | Q(offer_ends_at__gt=since),
        contact__in=filter(None, contact_ids),
        triggered_at__isnull=False,
    )
    theirs: defaultdict[int | None, list[Delivery]] = defaultdict(list)
    for delivery in found.defer("event_values"):
        if campaign := campaigns.get(delivery.campaign_id):
            delivery.campaign = campaign
            theirs[delivery.contact_id].append(delivery)
    return theirs


def _cancels(event: Event, delivery: Delivery) -> bool:
    """On a tie it does, since a reminder after an order is the worse mistake."""
    at = delivery.triggered_at
    return delivery.campaign.cancel_on == event.name and at is not None and at <= event.at


def _end(deliveries: Sequence[Delivery], at: datetime) -> Effects:
    effects: Effects = {}
    for delivery in deliveries:
        if delivery.is_waiting or delivery.window_due_at:
            effects[delivery.campaign_id] = Result.CANCELLED, delivery.pk
        delivery.cancel_event_at = min(delivery.cancel_event_at or at, at)
        stops.drop(delivery, Reason.CONVERTED)
    return effects


def _credited(deliveries: Sequence[Delivery], at: datetime) -> Delivery | None:
    """A sale counts once in a series: for the last message that went, else the nearest offer.

    A holdout's two groups must be treated alike, so with one it does not matter what went.
    """
    offers = [one for one in deliveries if at < one.offer_end]
    by_time_alone = any(one.campaign.holdout_percent for one in offers)

    def distance(delivery: Delivery) -> tuple[object, ...]:
        starts_at = delivery.offer_starts_at or at
        went = by_time_alone or delivery.outcome in (Outcome.DELIVERED, Outcome.ACCEPTED)
        return starts_at > at, not went, abs(starts_at - at), delivery.pk

    return min(offers, key=distance, default=None)


def _amount(event: Event) -> Decimal | None:
    """One that cannot be read loses the conversion, but never the cancelling."""
    text = str(event.values.get("amount", "")).strip()
    # A sign may be another currency's, and would make the sales untrue.
    amount = amounts.read(text) if text[:1].isdecimal() and text[-1].isdecimal() else None
    if amount is None:
        return None
    field = Conversion._meta.get_field("amount")
    try:
        field.run_validators(amount := round(amount, field.decimal_places))
    except (ValidationError, ArithmeticError):
        return None
    return amount


def _note(campaign: Campaign, effects: dict[Event, Effects], new: Collection[Event]) -> None:
    """An older event's result changes only where it has now done more."""
    rows = []
    for event, done in effects.items():
        if campaign.pk in done or (event in new and event.name == campaign.cancel_on):
            rows.append(
                (event.pk, campaign.pk, *done.get(campaign.pk, (Result.NOTHING_WAITED, None)))
            )
    older = {row[0] for row in rows} - {event.pk for event in new}
    results = EventResult.objects.filter(event__in=older, campaign=campaign)
    results.exclude(result=Result.CONVERTED).delete()
    insert_rows(EventResult, ["event", "campaign", "result", "delivery"], rows)
