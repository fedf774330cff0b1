"""Applies stored webhooks: small ones in batches, and a large one in parts.

A body is counted as failed before it is tried. If its worker dies, its events are tried one by
one, and any that keeps killing workers is set aside.
"""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from campaigns.models import Number
from core import clock, jobs
from core.bulk import is_deadlock, try_lock, wait_for_lock
from core.prepared import Prepared
from deliveries.inbox import effects, parts, senders
from deliveries.inbox.intake import LARGEST_READ
from deliveries.models import SetAside, Webhook

MOST_BODIES = 500
MOST_BYTES = 300_000
# A person's message costs this many times as much to apply as a status of its length.
URGENT_WEIGHT = 8
LONGEST_ALONE = 0.1
# One message costs nearly as much as twenty, and nothing goes to its writer while it waits.
MESSAGES_GATHER = timedelta(seconds=0.3)
LEFT_TO_OTHERS = timedelta(seconds=1.5)
# Parts come last, so as to keep nobody waiting.
KINDS = (Q(urgent=True, is_part=False), Q(urgent=False, is_part=False), Q(is_part=True))
# One worker at a time, so that one person's events are never applied side by side.
_INBOX_LOCK = 0x5265_7072


def apply_batch(now: datetime | None = None) -> bool:
    """True if there were bodies waiting, even if another worker has them."""
    if not has_batch(1):
        return False
    with transaction.atomic():
        if not try_lock(_INBOX_LOCK):
            return True
        together, alone = _next_bodies()
        batch = Webhook.objects.filter(pk__in=together)
        batch.update(failures=1, leased_until=clock.now() + jobs.LEASE)
    try:
        _apply(together, now)
    except OperationalError as error:
        if is_deadlock(error):
            batch.update(failures=0, leased_until=None)
        raise

    if alone:
        rest = Webhook.objects.waiting().filter(pk__in=alone).order_by("-urgent", "pk")
        until, step = time.monotonic() + LONGEST_ALONE, partial(_take_alone, now=now)
        while jobs.run_step(rest, step, _set_aside) and time.monotonic() < until:
            pass
    return True


def has_batch(size: int) -> bool:
    return bool(_waiting(nth=size))


@Prepared
def _waiting(*, nth: int) -> QuerySet[Webhook, tuple[datetime, datetime | None]]:
    return Webhook.objects.waiting().values_list("received_at", "leased_until")[nth - 1 : nth]


def is_pressing() -> bool:
    """Whether a whole batch is waiting, or a person's message has waited its moment."""
    return has_batch(MOST_BODIES) or _is_message_due()


def _is_message_due() -> bool:
    return _personal.exists(clock.now() - MESSAGES_GATHER)


@Prepared
def _personal(by: datetime) -> QuerySet[Webhook]:
    return Webhook.objects.waiting().filter(Q(urgent=True) | Q(is_part=True), received_at__lte=by)


def is_neglected() -> bool:
    """Whether no other worker is at it, though statuses have waited or a message is waiting."""
    if not (oldest := _waiting(nth=1)):
        return False
    [(received_at, leased_until)] = oldest
    lately = clock.now() - LEFT_TO_OTHERS
    if leased_until and leased_until - jobs.LEASE > lately:
        return False
    return received_at < lately or _is_message_due()


def _next_bodies() -> tuple[list[int], list[int]]:
    """A batch, and the large or suspect ones."""
    together: list[int] = []
    alone: list[int] = []
    room = MOST_BYTES
    for kind in KINDS:
        for pk, size, urgent, is_part, failures in _free(clock.now(), kind=kind, most=MOST_BODIES):
            if failures or (size > LARGEST_READ and not is_part):
                alone.append(pk)
                continue
            together.append(pk)
            room -= size * (URGENT_WEIGHT if urgent else 1)
            if room <= 0 or len(together) == MOST_BODIES:
                return together, alone
    return together, alone


@Prepared
def _free(now: datetime, *, kind: Q, most: int) -> QuerySet[Webhook, Any]:
    free = Webhook.objects.waiting().filter(Q(leased_until=None) | Q(leased_until__lte=now), kind)
    return free.values_list("pk", Length("body"), "urgent", "is_part", "failures")[:most]


def _apply(ids: list[int], now: datetime | None) -> None:
    if not ids:
        return
    waiting = Webhook.objects.waiting().filter(pk__in=ids)
    bodies = effects.read_bodies(waiting)
    with transaction.atomic():
        wait_for_lock(_INBOX_LOCK)
        # If our lease ran out, another worker may have applied some.
        left = set(waiting.values_list("pk", flat=True))
        bodies = {body: arrivals for body, arrivals in bodies.items() if body.pk in left}
        effects.apply_bodies(bodies, now or clock.now())


def _take_alone(body: Webhook, now: datetime | None) -> None:
    events = effects.read(body, Number.objects.in_bulk())
    if not events or (body.is_part and len(events) == 1):
        _apply([body.pk], now)
        return
    pieces = parts.cut(body, events)
    with transaction.atomic():
        wait_for_lock(_INBOX_LOCK)
        row = Webhook.objects.waiting().filter(pk=body.pk)
        # Read again, since a STOP may have made it urgent meanwhile.
        if (urgent := row.values_list("urgent", flat=True).first()) is None:
            return
        for piece in pieces:
            piece.urgent |= urgent
            # The lease has counted one failure. After a real one, each event goes by itself.
            piece.failures = int(body.failures > 1 and len(pieces) == len(events))
        Webhook.objects.bulk_create(pieces)
        row.delete()


@transaction.atomic
def _set_aside(body: Webhook) -> None:
    holds, excerpt = body.senders if body.urgent else "", ""
    if body.is_part:
        with suppress(ValueError, TypeError, KeyError):
            events = parts.events_in(body)
            holds, excerpt = senders.named_in(events), effects.excerpt(events[0])
    if Webhook.objects.waiting().filter(pk=body.pk).update(done_at=clock.now()):
        SetAside.objects.create(
            webhook=body,
            reason="Its workers kept dying, hanging or failing.",
            excerpt=excerpt,
            received_at=body.received_at,
            holds=holds,
        )
