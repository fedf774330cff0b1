"""What the events in some bodies do. The effects and the bodies' removal are one transaction."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Value
from django.db.models.functions import Coalesce, Greatest

from campaigns.models import Number
from campaigns.numbers import connections
from core.outbox.publishing import noting_endpoints
from core.prepared import Prepared
from deliveries.inbox import number_changes, parts, personal, senders, watching
from deliveries.inbox.erased import without_erased
from deliveries.models import SetAside, Webhook
from deliveries.sending import matching, people
from deliveries.sending.arrivals import Arrival
from deliveries.sending.settling import settle
from whatsapp import phones
from whatsapp.events import AccountChange, Event, Personal, Status, TemplateChange, Unreadable

logger = logging.getLogger(__name__)

_numbers = Prepared(lambda: noting_endpoints(Number.objects.all()))


def read_bodies(bodies: Iterable[Webhook]) -> dict[Webhook, list[Arrival[Event]]]:
    """The slow part of applying them that needs no lock."""
    ours = {number.pk: number for number in _numbers()}
    return {body: list(_arrivals(body, ours)) for body in bodies}


def apply_bodies(bodies: Mapping[Webhook, list[Arrival[Event]]], now: datetime) -> None:
    arrivals = [(body, arrival) for body, its in bodies.items() for arrival in its]
    faults = [(body, a.event, "") for body, a in arrivals if isinstance(a.event, Unreadable)]
    if _fault_in([arrival for _, arrival in arrivals], now):
        # One bad event must not cost the others, so they go again one by one.
        faults += [
            (body, fault, senders.named_in([a.event]))
            for body, a in arrivals
            if (fault := _fault_in([a], now))
        ]

    SetAside.objects.bulk_create(
        SetAside(
            webhook=body,
            reason=fault.reason,
            excerpt=fault.excerpt,
            received_at=body.received_at,
            holds=holds,
        )
        for body, fault, holds in faults
    )
    if kept := {body.pk for body, *_ in faults}:
        Webhook.objects.filter(pk__in=kept).update(done_at=now)
    Webhook.objects.filter(pk__in={body.pk for body in bodies} - kept).delete()
    _note_received(bodies)


def read(body: Webhook, ours: dict[int, Number]) -> list[Event]:
    legacy = any(number.legacy_limit_codes for number in _signed_for(body, ours))
    return parts.events_in(body, legacy=legacy)


def _signed_for(body: Webhook, ours: dict[int, Number]) -> list[Number]:
    return [ours[pk] for pk in map(int, body.numbers.split(",")) if pk in ours]


def _arrivals(body: Webhook, ours: dict[int, Number]) -> Iterator[Arrival[Event]]:
    signed_for = _signed_for(body, ours)
    for event in read(body, ours):
        if isinstance(event, Unreadable):
            yield Arrival(event, signed_for, body.received_at)
        elif meant := [number for number in signed_for if _is_about(event, number)]:
            yield Arrival(event, meant, body.received_at)
        elif any(_is_about(event, number) for number in ours.values()):
            reason = "It is for a number whose secret did not sign it."
            yield Arrival(Unreadable(reason, excerpt(event)), signed_for, body.received_at)


def _is_about(event: Event, number: Number) -> bool:
    if isinstance(event, TemplateChange | AccountChange):
        return event.account_id == number.account_id
    return isinstance(event, Unreadable) or event.number_id in ("", number.phone_number_id)


def _fault_in(arrivals: Sequence[Arrival[Event]], now: datetime) -> Unreadable | None:
    """Apply these events, all or none. Gives what went wrong, if anything did."""
    try:
        with transaction.atomic():
            _apply(arrivals, now)
    except (OperationalError, InterfaceError):
        raise  # The database's trouble, not the event's: the whole batch comes round again.
    except Exception as error:
        logger.exception("Could not apply a webhook's events")
        return Unreadable(f"Applying it raised {type(error).__name__}.", excerpt(arrivals[0].event))
    return None


def _apply(arrivals: Sequence[Arrival[Any]], now: datetime) -> None:
    updates, strays = matching.match([a for a in arrivals if isinstance(a.event, Status)])
    from_people = [a for a in arrivals if isinstance(a.event, Personal)]
    outside = watching.sightings(strays)
    if from_people or outside:
        # Everyone at once and in order. Two rounds of locks could deadlock with another worker.
        people.locked(
            {update.ref.contact_id for update in updates}
            | personal.contact_ids(from_people)
            | {one.contact_id for one in outside}
        )
    settle(updates, now)
    matching.keep(strays)
    watching.note(outside, now)
    number_changes.finish({update.alias for update in updates} - {""})
    if (stops := matching.stops_among(strays)) or from_people:
        personal.apply([*without_erased(from_people), *stops], now)
    for arrival in arrivals:
        if isinstance(arrival.event, TemplateChange | AccountChange):
            connections.apply_change(arrival.event, arrival.numbers)


def excerpt(event: Event) -> str:
    return phones.mask(repr(event))[:500]


def _note_received(bodies: Iterable[Webhook]) -> None:
    for signed_for, received_at in sorted(
        {body.numbers: body.received_at for body in bodies}.items()
    ):
        heard_at = Greatest(Coalesce("heard_at", Value(received_at)), Value(received_at))
        Number.objects.filter(pk__in=signed_for.split(",")).update(
            heard_at=heard_at, unheard=0, unheard_since=None
        )
