"""Takes in the shop's events, and acts on them in the same transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from campaigns.models import Campaign, Event
from campaigns.models.campaign import TRIGGERED, ending_after
from contacts import entries
from contacts.details import Details
from contacts.models import Contact
from contacts.upsert import upsert
from core import clock
from core.bulk import insert_rows
from deliveries.models import EventResult
from deliveries.sending import people
from deliveries.triggers import cancelling, starting
from optouts.ledger import aliases
from optouts.models import Source

Result = EventResult.Result
KEPT_FOR = timedelta(days=30)
TICK = timedelta(microseconds=1)


@dataclass(frozen=True, slots=True)
class Reported:
    key: str
    name: str
    address: str
    values: Mapping[str, str] = field(default_factory=dict)
    link: str = ""
    at: datetime | None = None
    contact: Details | None = None  # To save first.


class ReceivedEvent(NamedTuple):
    event: Event  # For a repeat, the first with that key.
    is_new: bool


@transaction.atomic
def record(
    reported: Sequence[Reported], *, actor: str = "", as_entry: bool = False
) -> list[ReceivedEvent]:
    """Up to about a thousand events, with an answer for each, in order.

    `as_entry` lets the saving of their contacts count as entering an audience.
    """
    phones = aliases.resolve({one.address for one in reported})
    # From here on, another request about any of these people waits, and then sees what we did.
    contacts = _locked(list(phones.values()))
    events = Event.objects.in_bulk([one.key for one in reported], field_name="key")
    fresh: dict[str, Reported] = {}
    for one in reported:
        if one.key not in events:
            fresh.setdefault(one.key, one)
    if saving := [one.contact for one in fresh.values() if one.contact]:
        with entries.watching([person.phone for person in saving] if as_entry else []):
            upsert(saving, source=Source.API, actor=actor)
        contacts = _locked(list(phones.values()))

    now = clock.now()
    _insert(list(fresh.values()), phones, contacts, now)
    events |= Event.objects.in_bulk(fresh, field_name="key")
    # A key is not ours if a request about someone else has just taken it.
    new = {key: events[key] for key in fresh if events[key].received_at == now}
    _act_on(sorted(new.values(), key=lambda event: event.at), list(contacts.values()), now)
    return [ReceivedEvent(events[one.key], new.pop(one.key, None) is not None) for one in reported]


def expired(now: datetime) -> QuerySet[Event]:
    """Those that could no longer start or cancel anything, and are too old to be sent again."""
    live = Campaign.objects.filter(TRIGGERED, ending_after(now))
    reaches = [
        one.offer_after(now)[1] - now for one in live.exclude(state=Campaign.State.CANCELLED)
    ]
    before = now - max([KEPT_FOR, *reaches])
    return Event.objects.filter(received_at__lt=before)


def _locked(phones: Sequence[str]) -> dict[str | None, Contact]:
    found = people.locked(Contact.objects.filter(phone__in=phones).values_list("pk", flat=True))
    return {contact.phone: contact for contact in found.values()}


def _insert(
    fresh: Sequence[Reported],
    phones: Mapping[str, str],
    contacts: Mapping[str | None, Contact],
    now: datetime,
) -> None:
    rows = []
    for from_last, one in enumerate(reversed(fresh)):
        contact = contacts.get(phone := phones[one.address])
        at = one.at or now - TICK * from_last  # With no time, they happened in the order given.
        rows.append(
            (one.key, one.name, phone, contact and contact.pk, one.values, one.link, at, now)
        )
    # In one order, since an insert waits for another writer's insert of the same key.
    rows.sort(key=lambda row: row[0])
    fields = ["key", "name", "address", "contact", "values", "link", "at", "received_at"]
    insert_rows(Event, fields, rows)


def _act_on(events: Sequence[Event], contacts: Sequence[Contact], now: datetime) -> None:
    if not (names := {event.name for event in events}):
        return
    listening = Campaign.objects.filter(Q(on_event__in=names) | Q(cancel_on__in=names))
    campaigns = list(listening.exclude(state=Campaign.State.CANCELLED).select_related("template"))
    insert_rows(
        EventResult,
        ["event", "campaign", "result", "delivery"],
        (row for campaign in campaigns for row in _start(campaign, events, now)),
    )
    cancelling.apply(campaigns, contacts, since=events[0].at, new=events)


def _start(
    campaign: Campaign, events: Sequence[Event], now: datetime
) -> Iterator[tuple[int, int, str, int | None]]:
    triggers = {}
    for event in (event for event in events if event.name == campaign.on_event):
        if not campaign.is_listening(now):
            yield event.pk, campaign.pk, Result.NOT_RUNNING, None
        elif event.contact_id is None:
            yield event.pk, campaign.pk, Result.NOT_A_CONTACT, None
        else:
            triggers[event.pk] = starting.Trigger(event.contact_id, event.at, event)
    if not triggers:
        return
    asked_about = campaign.audience(now).filter(pk__in={t.contact_id for t in triggers.values()})
    members = set(asked_about.values_list("pk", flat=True))
    made = starting.start(campaign, [t for t in triggers.values() if t.contact_id in members], now)
    for pk, trigger in triggers.items():
        if pk in made:
            yield pk, campaign.pk, Result.STARTED, made[pk]
        else:
            is_member = trigger.contact_id in members
            yield pk, campaign.pk, Result.TOO_SOON if is_member else Result.NOT_IN_AUDIENCE, None
