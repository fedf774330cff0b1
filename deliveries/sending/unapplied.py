"""The people whose word we hold but have not acted on. It may be STOP, so their sends wait."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from django.db.models import QuerySet

from core.prepared import Prepared
from deliveries.models import Move, SetAside, Webhook
from deliveries.models.inbox import ANYONE
from deliveries.rules.gate import Wait
from deliveries.rules.outcomes import Reason
from optouts.keyring import digest
from optouts.ledger import aliases, locking
from optouts.models import Consent, Notice
from whatsapp.phones import is_user_id

LONGEST_BACKLOG = timedelta(seconds=10)
# Past this many, finding out who is free costs more than waiting for the inbox does.
MOST_LOOKED_UP = 2000
MOST_PASSED_OVER = 200
SET_ASIDE_WAIT = timedelta(minutes=5)

_notices = Prepared(lambda: Notice.objects.values_list("address", flat=True)[:MOST_LOOKED_UP])
_held = Prepared(lambda: SetAside.objects.holding().values_list("holds", flat=True))
_urgent = Prepared(
    lambda: Webhook.objects.urgent().values_list("senders", flat=True)[:MOST_LOOKED_UP]
)


@dataclass(frozen=True, slots=True)
class Unapplied:
    waiting: Collection[str] = ()
    set_aside: Collection[str] = ()

    @classmethod
    def read(cls, now: datetime) -> Self | None:
        """None if nobody may be claimed.

        A STOP moves from a body to a notice or an event set aside, and into the ledger. Reading
        them in that order, before the gate does, means that none slips between two looks.
        """
        waiting = _in_bodies(now)
        if waiting is None:
            return None
        notices = _notices()
        set_aside = " ".join(_held()).split()
        if len(notices) == MOST_LOOKED_UP or ANYONE in set_aside:
            return None
        return cls(waiting.union(notices), set(set_aside))

    @property
    def spare(self) -> int:
        """How many more than it wants a claim should look at, to get past those who wait."""
        return min(len(self.waiting), MOST_PASSED_OVER)

    def among(self, addresses: Collection[str | None]) -> set[str]:
        return _known_as(self.waiting, set(filter(None, addresses)))

    def waits(self, addresses: Collection[str | None], now: datetime) -> dict[str, Wait]:
        """What is set aside lasts until an admin has looked, so its sends leave the queue."""
        held = _known_as(self.set_aside, set(filter(None, addresses)))
        return dict.fromkeys(held, Wait(Reason.REVIEW, now + SET_ASIDE_WAIT))


def needs_an_admin() -> bool:
    return ANYONE in _held()


@Prepared
def _oldest_arrival() -> QuerySet[Webhook, datetime]:
    others = Webhook.objects.waiting().exclude(is_part=True, urgent=True)
    return others.values_list("received_at", flat=True)[:1]


def _in_bodies(now: datetime) -> set[str] | None:
    # A status that has waited long may be the one that calls off a retry.
    if any(oldest < now - LONGEST_BACKLOG for oldest in _oldest_arrival()):
        return None
    senders = _urgent()
    if len(senders) == MOST_LOOKED_UP or ANYONE in senders:
        return None
    text = "\n".join(senders)
    # A status that still waits may be all that tells whose phone a user id is.
    no_phone = [one for line in text.split("\n") if line[:1] != "+" for one in line.split()]
    if len(no_phone) > MOST_LOOKED_UP or any(map(is_user_id, aliases.resolve(no_phone).values())):
        return None
    return set(text.split())


def _known_as(named: Collection[str], addresses: set[str]) -> set[str]:
    """Which of these people go by one of the names, or did before a change of number."""
    if not (named and addresses):
        return set()
    keys = {address: digest(address) for address in addresses}
    owners = locking.owners_around(keys.values())
    rows = Consent.objects.filter(key__in={*owners, *owners.values()})
    known = dict(rows.values_list("key", "address")) | {key: one for one, key in keys.items()}
    found = {key for key, address in known.items() if address in named}
    if erased := {key for key, address in known.items() if not address}:
        found |= erased.intersection(map(digest, named))
    for move in Move.objects.filter(new__in=set(known.values())):
        if _moved_from(named, move, set()):
            found.add(digest(move.new))
    people = {owners.get(key, key) for key in found}
    return {address for address, key in keys.items() if owners.get(key, key) in people}


def _moved_from(named: Collection[str], move: Move, seen: set[int]) -> bool:
    seen.add(move.pk)
    former = aliases.addresses_of(move.old)
    earlier = Move.objects.filter(new__in=former).exclude(pk__in=seen)
    return any(one in named for one in former) or any(_moved_from(named, m, seen) for m in earlier)
