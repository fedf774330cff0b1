"""The one way to write consent: lock some people, change them, and save where they now stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from core import clock
from core.bulk import Snapshot, insert_rows
from core.outbox.publishing import noting_endpoints
from core.prepared import Prepared
from optouts.keyring import by_digest, digest
from optouts.ledger import announcing
from optouts.ledger.rules import PastEvent, Standing, fold, stops_in_force
from optouts.models import Alias, Consent, ConsentEvent, Notice, Scope

CHUNK = 1000
WIDTH = {"": 0, Scope.MARKETING: 1, Scope.ALL: 2}
STANDING = ["opted_in", "own", "meta", "left_at", "updates"]
STATE = ["address", "is_alias", *STANDING, "stopped_at", "source", "campaign", "changed_at"]


@dataclass(eq=False)
class LockedPerson:
    """Every address of one person, and every event under any of them."""

    key: str
    rows: list[Consent] = field(default_factory=list)
    events: list[PastEvent] = field(default_factory=list)

    @property
    def has_phone(self) -> bool:
        return any(row.address.startswith("+") for row in self.rows)


@dataclass
class LockedPeople:
    """Those under the lock. The maps go by the key of an address, but for the last."""

    rows: dict[str, Consent]
    persons: dict[str, LockedPerson]
    aliases: dict[str, Alias]
    # The row of each address that was asked for.
    by_address: dict[str, Consent]

    def merge(self, into: LockedPerson, other: LockedPerson) -> None:
        if into is not other:
            into.rows += other.rows
            into.events += other.events
            self.persons.update({row.key: into for row in other.rows})


@Prepared
def aliases_around(keys: Collection[str]) -> QuerySet[Alias]:
    """The alias rows of everyone whom these keys belong to."""
    persons = Alias.objects.filter(key__in=keys).values("person")
    # With an OR in place of this union, PostgreSQL reads every alias.
    return Alias.objects.filter(person__in=keys).union(Alias.objects.filter(person__in=persons))


def owners_around(keys: Collection[str]) -> dict[str, str]:
    """From the key of each of those aliases to its person's."""
    return {alias.key: alias.person for alias in aliases_around(keys)}


def keys_of(address: str) -> set[str]:
    owners = owners_around([key := digest(address)])
    return {key, *owners, *owners.values()}


@lru_cache(maxsize=64)  # Nearly everyone has one of a few.
def standing_of(
    opted_in: bool, own: str, meta: bool, left_at: datetime | None, updates: bool
) -> Standing:
    return Standing(opted_in, Scope(own) if own else None, meta, left_at, updates)


def standing_in(row: Consent) -> Standing:
    return standing_of(row.opted_in, row.own, row.meta, row.left_at, row.updates)


def event_of(row: ConsentEvent) -> PastEvent:
    return PastEvent(row.pk, *(getattr(row, name) for name in PastEvent._fields[1:]))


@contextmanager
def locked(addresses: Iterable[str]) -> Iterator[LockedPeople]:
    """Hold these people, under all their addresses, and fold their events again on leaving."""
    with transaction.atomic():
        people = _lock(by_digest(addresses))
        snapshot = Snapshot(people.rows.values(), STATE)
        yield people
        notices, news = _fold(people, clock.now())
        snapshot.save()
        insert_rows(Notice, ["address", "scope"], sorted(notices))
        announcing.announce(news)


def _lock(addresses: dict[str, str]) -> LockedPeople:
    insert_rows(Consent, ["key", "address"], sorted(addresses.items()))
    rows: dict[str, Consent] = {}
    tried: set[str] = set()
    # An alias can be learned while we wait for a lock, so look again until none is new.
    while True:
        aliases = aliases_around(addresses)
        keys = {*addresses, *(key for alias in aliases for key in (alias.key, alias.person))}
        if keys <= tried:
            break
        rows.update({row.key: row for row in _locked_rows(keys - tried)})
        tried |= keys
        if not connection.features.has_select_for_update:
            break  # SQLite has one writer at a time.

    owners = {alias.key: alias.person for alias in aliases}
    members = defaultdict(list)
    for key, row in rows.items():
        members[owners.get(key, key)].append(row)
    everyone = [LockedPerson(key, theirs) for key, theirs in members.items()]
    persons = {row.key: person for person in everyone for row in person.rows}
    for key, *values in _events(rows):
        persons[key].events.append(PastEvent(*values))
    asked_for = {address: rows[key] for key, address in addresses.items()}
    return LockedPeople(rows, persons, {alias.key: alias for alias in aliases}, asked_for)


@Prepared
def _locked_rows(keys: Collection[str]) -> QuerySet[Consent]:
    return noting_endpoints(
        Consent.objects.filter(key__in=keys).order_by("key").select_for_update()
    )


@Prepared
def _events(keys: Collection[str]) -> QuerySet[ConsentEvent, Any]:
    events = ConsentEvent.objects.not_voided().filter(key__in=keys)
    return events.values_list("key", "pk", *PastEvent._fields[1:])


def _fold(
    people: LockedPeople, now: datetime
) -> tuple[list[tuple[str, str]], list[tuple[str, Consent]]]:
    """Set each row from its person's events. Gives the notices and the news that follow."""
    notices, news = [], []
    for person in set(people.persons.values()):
        standing = fold(person.events)
        stop = stops_in_force(person.events)[0] if standing.scope else None
        for row in person.rows:
            was, scope = standing_in(row), row.scope
            row.opted_in, row.own, row.meta = standing.opted_in, standing.own or "", standing.meta
            row.left_at, row.updates = standing.left_at, standing.updates
            row.stopped_at = stop.since if stop else None
            row.source, row.campaign = (stop.source, stop.campaign) if stop else ("", "")
            if was != standing:
                row.changed_at = now
            if WIDTH[row.scope] > WIDTH[scope] and row.address and not row.is_alias:
                notices.append((row.address, row.scope))
                news.append((announcing.OPTED_OUT, row))
            elif standing.label == "opted_in" != was.label and row.address and not row.is_alias:
                news.append((announcing.OPTED_IN, row))
    return notices, news
