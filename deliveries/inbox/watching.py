"""Notes the statuses of messages that another app sent from a watched number.

Any order and any repetition gives the same rows. A status that has only overtaken our own send's
answer looks the same, so its row names that send, and is deleted if the answer claims it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q

from campaigns.models import Number
from contacts.models import Contact
from core.bulk import update_rows
from deliveries.models import Attempt, OutsideMessage
from deliveries.models.outside import UNANSWERED
from deliveries.sending import outcomes, people
from deliveries.sending.arrivals import Arrival
from optouts.keyring import digest
from optouts.ledger import aliases
from whatsapp import phones
from whatsapp.errors import Action, explain
from whatsapp.events import Status

# How far from a send its first status may be dated, by Meta's clock.
SAME_SEND = timedelta(minutes=10)
FOLDED = ["person", "marketing", "sent_at", "delivered_at", "withheld_at", "suspect", "tagged"]


class Sighting(NamedTuple):
    status: Status
    number: Number
    at: datetime
    address: str
    contact_id: int | None


def sightings(strays: Sequence[Arrival[Status]]) -> list[Sighting]:
    """The statuses that are watched, out of those that match no attempt."""
    watched = [
        (stray.event, number, min(stray.event.at or stray.received_at, stray.received_at))
        for stray in strays
        if stray.event.message_id and (stray.event.phone or stray.event.user_id)
        if (number := next((one for one in stray.numbers if one.watch_outside), None))
    ]
    if not watched:
        return []
    addresses = _addresses([status for status, *_ in watched])
    ids = dict(Contact.objects.filter(phone__in=addresses).values_list("phone", "pk"))
    return [
        Sighting(*one, address, ids.get(address))
        for one, address in zip(watched, addresses, strict=True)
    ]


def note(seen: Sequence[Sighting], now: datetime) -> None:
    if not seen:
        return
    contacts = people.locked(one.contact_id for one in seen)
    # In this order, so that an answer which is recorded between the two is found by one of them.
    unanswered = _unanswered(seen)
    answered = Attempt.objects.filter(message_id__in={one.status.message_id for one in seen})
    ours = set(answered.values_list("message_id", flat=True))
    seen = [one for one in seen if one.status.message_id not in ours]

    keys = [digest(one.status.message_id) for one in seen]
    rows = {row.message: row for row in OutsideMessage.objects.filter(message__in=keys)}
    known, before = list(rows.values()), {key: _effect(row) for key, row in rows.items()}
    for key, one in zip(keys, seen, strict=True):
        row = rows.setdefault(key, OutsideMessage(message=key, sent_at=one.at))
        _fold(row, one, unanswered[one.address])
    update_rows(known, FOLDED)
    OutsideMessage.objects.bulk_create(row for row in rows.values() if row.pk is None)

    affected: dict[int, Contact] = {}
    for key, one in zip(keys, seen, strict=True):
        if contact := contacts.get(one.contact_id or 0):
            if one.status.status == "read":
                people.advance(contact, one.at, "last_read_at", "last_engaged_at")
            if _effect(rows[key]) != before.get(key):
                people.advance(contact, one.at, "last_outside_at")
                affected[contact.pk] = contact
    update_rows(contacts.values(), ["last_read_at", "last_engaged_at", "last_outside_at"])
    outcomes.wake(affected, now)
    outcomes.replan_retries(dict.fromkeys(affected, frozenset()), affected, now)


def _addresses(statuses: Collection[Status]) -> list[str]:
    given = [(status.phone or status.user_id, status.user_id) for status in statuses]
    resolved = aliases.resolve(address for address, _ in given)
    return [
        people.address_of(address, user_id) if phones.long_forms(address) else resolved[address]
        for address, user_id in given
    ]


def _unanswered(seen: Sequence[Sighting]) -> defaultdict[str, list[Attempt]]:
    """Our sends to each of these people that have no message id."""
    addresses = {one.contact_id: one.address for one in seen if one.contact_id}
    to_them = Q(contact__in=addresses) | Q(delivery=None, address__in={one.address for one in seen})
    found = defaultdict(list)
    for attempt in Attempt.objects.filter(to_them, state__in=UNANSWERED).order_by("pk"):
        found[addresses.get(attempt.contact_id or 0, attempt.address)].append(attempt)
    return found


def _fold(row: OutsideMessage, seen: Sighting, unanswered: Sequence[Attempt]) -> None:
    status, at = seen.status, seen.at
    if status.phone or not row.person:
        row.person = digest(seen.address)
    row.sent_at = min(row.sent_at, at)
    row.marketing |= status.marketing
    row.tagged |= bool(status.callback)
    if status.status in ("delivered", "read"):
        row.delivered_at = min(row.delivered_at or at, at)
    elif (
        explain(status.error_code, legacy=seen.number.legacy_limit_codes).action is Action.WITHHOLD
    ):
        row.marketing, row.withheld_at = True, min(row.withheld_at or at, at)
    for attempt in unanswered:
        if attempt.number_id == seen.number.pk and abs(attempt.started_at - at) < SAME_SEND:
            row.suspect = attempt


def _effect(row: OutsideMessage) -> tuple[datetime, bool] | None:
    """What the gate makes of it: from when it counts, and whether toward the cap."""
    if not row.marketing:
        return None
    if row.delivered_at:
        return row.sent_at, True
    return (row.withheld_at, False) if row.withheld_at else None
