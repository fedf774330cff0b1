"""Finds the attempt that each status speaks of."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, cast

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from campaigns.models import Number
from core.bulk import chunks
from core.prepared import Prepared
from deliveries.models import Attempt, Stray
from deliveries.rules.statuses import from_status, status_time
from deliveries.sending import callbacks, outside
from deliveries.sending.arrivals import Arrival
from deliveries.sending.jobs import AttemptRef
from deliveries.sending.settling import AttemptUpdate, settle
from whatsapp.errors import Action, explain
from whatsapp.events import Preference, Status, StatusName

# Only a send's response can explain a stray, and that is recorded long before this.
STRAYS_WATCHED_FOR = timedelta(minutes=10)


class _Known(NamedTuple):
    pk: int
    delivery_id: int | None
    contact_id: int | None
    number_id: int
    message_id: str
    started_at: datetime


def match(arrivals: Sequence[Arrival[Status]]) -> tuple[list[AttemptUpdate], list[Arrival[Status]]]:
    """Updates for the statuses that are ours, and the rest."""
    by_message = {
        a.message_id: a for a in _find("message_id", {a.event.message_id for a in arrivals} - {""})
    }
    tagged = {
        callbacks.attempt_id(a.event.callback)
        for a in arrivals
        if a.event.message_id not in by_message
    }
    by_tag = {callbacks.tag(a.pk, a.started_at): a for a in _find("pk", tagged - {None})}

    updates, strays = [], []
    for arrival in arrivals:
        status = arrival.event
        known = by_message.get(status.message_id) or by_tag.get(status.callback)
        if known is None or all(number.pk != known.number_id for number in arrival.numbers):
            strays.append(arrival)
            continue
        receipt = from_status(
            status.status,
            status_time(status.at, known.started_at, arrival.received_at),
            message_id=known.message_id or status.message_id,
            code=status.error_code,
            detail=status.error_detail,
            free=status.free,
        )
        updates.append(AttemptUpdate(AttemptRef(*known[:3]), receipt, status.user_id))
    return updates, strays


def keep(strays: Sequence[Arrival[Status]]) -> None:
    Stray.objects.bulk_create(
        Stray(
            message_id=stray.event.message_id,
            numbers=",".join(str(number.pk) for number in stray.numbers),
            status=stray.event.status,
            at=stray.event.at,
            user_id=stray.event.user_id,
            error_code=stray.event.error_code,
            error_detail=stray.event.error_detail,
            free=stray.event.free,
            received_at=stray.received_at,
        )
        for stray in strays
        if stray.event.message_id
    )


def stops_among(strays: Sequence[Arrival[Status]]) -> list[Arrival[Preference]]:
    """Meta may refuse another app's message for an opt-out, which holds for ours as well."""
    stops = []
    for stray in strays:
        status = stray.event
        is_stop = status.error_code and explain(status.error_code).action is Action.OPT_OUT
        if is_stop and (status.phone or status.user_id):
            stop = Preference(status.number_id, status.at, status.phone, status.user_id, True)
            stops.append(Arrival(stop, stray.numbers, stray.received_at))
    return stops


def adopt_strays(now: datetime, message_ids: Collection[str] | None = None) -> bool:
    """Apply the strays with these ids, or else any recent ones that now have an attempt."""
    strays = _explained(now - STRAYS_WATCHED_FOR) if message_ids is None else _strays(message_ids)
    if not strays:
        return False
    numbers = Number.objects.in_bulk()
    with transaction.atomic():
        updates, _ = match([_as_arrival(stray, numbers) for stray in strays])
        settle(updates, now)
        if any(number.watch_outside for number in numbers.values()):
            outside.disown({stray.message_id for stray in strays})
        Stray.objects.filter(pk__in=[stray.pk for stray in strays]).delete()
    return True


@Prepared
def _explained(since: datetime) -> QuerySet[Stray]:
    ours = Attempt.objects.filter(message_id=OuterRef("message_id"))
    return Stray.objects.filter(Exists(ours), received_at__gt=since)[:500]


@Prepared
def _strays(message_ids: Collection[str]) -> QuerySet[Stray]:
    return Stray.objects.filter(message_id__in=message_ids)


def _find(field: str, values: Collection[object]) -> list[_Known]:
    return [_Known(*row) for some in chunks(values, 5000) for row in _attempts(some, field=field)]


@Prepared
def _attempts(values: Collection[object], *, field: str) -> QuerySet[Attempt, Any]:
    return Attempt.objects.filter(**{f"{field}__in": values}).values_list(*_Known._fields)


def _as_arrival(stray: Stray, numbers: dict[int, Number]) -> Arrival[Status]:
    status = Status(
        number_id="",
        message_id=stray.message_id,
        status=cast(StatusName, stray.status),
        at=stray.at,
        user_id=stray.user_id,
        error_code=stray.error_code,
        error_detail=stray.error_detail,
        free=stray.free,
    )
    signed_for = [numbers[pk] for pk in map(int, stray.numbers.split(",")) if pk in numbers]
    return Arrival(status, signed_for, stray.received_at)
