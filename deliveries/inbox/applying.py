"""Applies stored webhooks in batches. A batch's effects and its removal are one transaction."""

import logging
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Value
from django.db.models.functions import Coalesce, Greatest, Length
from django.utils import timezone

from campaigns.models import Number
from campaigns.numbers import connections
from core.bulk import try_lock
from deliveries.inbox import number_changes, personal
from deliveries.models import SetAside, Webhook
from deliveries.sending import matching, people
from deliveries.sending.arrivals import Arrival
from deliveries.sending.settling import settle
from whatsapp import phones, webhooks
from whatsapp.events import AccountChange, Event, Personal, Status, TemplateChange, Unreadable

logger = logging.getLogger(__name__)

MOST_BODIES = 500
# A person's message costs some twenty queries, where a status costs a share of a few.
MOST_URGENT_BODIES = 20
MOST_BYTES = 1_000_000
_INBOX_LOCK = 0x5265_7072


def apply_batch(now: datetime | None = None) -> bool:
    """True if there were bodies waiting, even if another worker has them."""
    if not Webhook.objects.waiting().exists():
        return False
    with transaction.atomic():
        # One worker at a time, so that one person's events are never applied side by side.
        if try_lock(_INBOX_LOCK) and (bodies := _next_bodies()):
            _apply_bodies(bodies, now or timezone.now())
    return True


def is_pressing() -> bool:
    """Whether a person's message is waiting, or a whole batch. Anything less may gather."""
    return (
        Webhook.objects.urgent().exists() or Webhook.objects.waiting()[MOST_BODIES - 1 :].exists()
    )


def _next_bodies() -> list[Webhook]:
    waiting = Webhook.objects.waiting()
    sizes = dict(Webhook.objects.urgent().values_list("pk", Length("body"))[:MOST_URGENT_BODIES])
    if len(sizes) < MOST_URGENT_BODIES:
        sizes |= dict(waiting.values_list("pk", Length("body"))[:MOST_BODIES])
    chosen, room = [], MOST_BYTES
    for pk, size in sizes.items():
        chosen.append(pk)
        if (room := room - size) <= 0:
            break
    return list(waiting.filter(pk__in=chosen))


def _apply_bodies(bodies: Sequence[Webhook], now: datetime) -> None:
    ours = Number.objects.in_bulk()
    arrivals = [(body, arrival) for body in bodies for arrival in _read(body, ours)]
    faults = [(body, a.event) for body, a in arrivals if isinstance(a.event, Unreadable)]
    if _fault_in([arrival for _, arrival in arrivals], now):
        # One bad event must not cost the others, so they go again one by one.
        faults += [(body, fault) for body, a in arrivals if (fault := _fault_in([a], now))]

    SetAside.objects.bulk_create(
        SetAside(webhook=body, reason=f.reason, excerpt=f.excerpt, received_at=body.received_at)
        for body, f in faults
    )
    kept = {body.pk for body, _ in faults}
    Webhook.objects.filter(pk__in=kept).update(done_at=now)
    Webhook.objects.filter(pk__in={body.pk for body in bodies} - kept).delete()
    _note_received(bodies)


def _read(body: Webhook, ours: dict[int, Number]) -> Iterator[Arrival[Event]]:
    signed_for = [ours[pk] for pk in map(int, body.numbers.split(",")) if pk in ours]
    legacy = any(number.legacy_limit_codes for number in signed_for)
    raw = bytes(body.body)
    for event in webhooks.parse(body.provider, raw, event_name=body.event_name, legacy=legacy):
        if isinstance(event, Unreadable):
            yield Arrival(event, signed_for, body.received_at)
        elif meant := [number for number in signed_for if _is_about(event, number)]:
            yield Arrival(event, meant, body.received_at)
        elif any(_is_about(event, number) for number in ours.values()):
            reason = "It is for a number whose secret did not sign it."
            yield Arrival(Unreadable(reason, _excerpt(event)), signed_for, body.received_at)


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
        return Unreadable(
            f"Applying it raised {type(error).__name__}.", _excerpt(arrivals[0].event)
        )
    return None


def _apply(arrivals: Sequence[Arrival[Any]], now: datetime) -> None:
    updates, strays = matching.match([a for a in arrivals if isinstance(a.event, Status)])
    from_people = [a for a in arrivals if isinstance(a.event, Personal)]
    if from_people:
        # Everyone at once and in order. Two rounds of locks could deadlock with another worker.
        people.locked(
            {update.ref.contact_id for update in updates} | personal.contact_ids(from_people)
        )
    settle(updates, now)
    matching.keep(strays)
    number_changes.finish({update.alias for update in updates} - {""})
    personal.apply([*from_people, *matching.stops_among(strays)], now)
    for arrival in arrivals:
        if isinstance(arrival.event, TemplateChange | AccountChange):
            connections.apply_change(arrival.event, arrival.numbers)


def _excerpt(event: Event) -> str:
    return phones.mask(repr(event))[:500]


def _note_received(bodies: Sequence[Webhook]) -> None:
    for signed_for, received_at in sorted(
        {body.numbers: body.received_at for body in bodies}.items()
    ):
        heard_at = Greatest(Coalesce("heard_at", Value(received_at)), Value(received_at))
        Number.objects.filter(pk__in=signed_for.split(",")).update(
            heard_at=heard_at, unheard=0, unheard_since=None
        )
