"""Reading and writing consent. Every address here is canonical: see `whatsapp.phones`."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from core import clock
from core.bulk import chunks, insert_rows
from core.prepared import Prepared
from core.refusals import Refusal
from core.text import storable
from optouts.keyring import by_digest, digest
from optouts.ledger import locking, repeats
from optouts.ledger.rules import CLOCK_SKEW, PastEvent, Standing
from optouts.models import Consent, ConsentEvent, EntryKind, OptInScope, Scope, Source
from optouts.models.choices import UNDONE_BY
from optouts.models.ledger import EventQuerySet

LONGEST_TEXT = 4096
COLUMNS = [
    *("key", "address", "kind", "scope", "source", "origin", "wording", "actor", "campaign"),
    *("at", "dated", "recorded_at", "fingerprint"),
]


class LedgerEntry(NamedTuple):
    """Something to record. With no `at`, it counts from now and the proof says "date unknown"."""

    address: str
    kind: EntryKind
    source: str
    scope: str = ""
    at: datetime | None = None
    origin: str = ""
    wording: str = ""
    actor: str = ""
    campaign: str = ""
    # Off for a copy of an undated event, whose `at` is only when that was recorded.
    dated: bool = True


class SavedEvent(NamedTuple):
    """The event that an entry became, or that it repeats."""

    kind: str
    fingerprint: str
    is_new: bool


class Change(NamedTuple):
    before: Standing
    after: Standing
    events: tuple[SavedEvent, ...] = ()

    @property
    def changed(self) -> bool:
        return self.before != self.after


def standings(addresses: Iterable[str]) -> dict[str, Standing]:
    """Where each address stands. Every alias has a row of its own, so one read is enough."""
    found = dict.fromkeys(addresses, Standing())
    for chunk in chunks(found, 5 * locking.CHUNK):
        by_key = by_digest(chunk)
        for row in _standings(by_key):
            found[by_key[row[0]]] = locking.standing_of(*row[1:])
    return found


@Prepared
def _standings(keys: Collection[str]) -> QuerySet[Consent, Any]:
    return Consent.objects.filter(key__in=keys).values_list("key", *locking.STANDING)


def standing(address: str) -> Standing:
    return standings([address])[address]


def history(address: str) -> EventQuerySet:
    """The person's events under all their addresses, oldest first."""
    return ConsentEvent.objects.filter(key__in=locking.keys_of(address)).order_by("at", "pk")


def opt_out(
    address: str,
    *,
    scope: str,
    source: str,
    at: datetime | None = None,
    wording: str = "",
    actor: str = "",
    campaign: str = "",
) -> bool:
    """Record an opt-out of ours, and say whether it changed anything."""
    at = at or clock.now()
    entry = LedgerEntry(address, EntryKind.OPT_OUT, source, scope, at, "", wording, actor, campaign)
    return _one(entry)


def meta_preference(address: str, *, stopped: bool, at: datetime, wording: str = "") -> bool:
    kind = EntryKind.META_STOP if stopped else EntryKind.META_RESUME
    return _one(LedgerEntry(address, kind, Source.META, at=at, wording=wording))


def opt_in(
    address: str,
    *,
    source: str,
    origin: str = "",
    wording: str = "",
    at: datetime | None = None,
    actor: str = "",
    scope: OptInScope = OptInScope.ALL,
) -> bool:
    """Record that someone agreed, at `origin`. This never lifts an opt-out."""
    proof = (at, origin, wording, actor)
    return _one(LedgerEntry(address, EntryKind.OPT_IN, source, scope.in_ledger, *proof))


def start(
    address: str,
    *,
    source: str,
    origin: str,
    wording: str,
    at: datetime,
    actor: str = "",
    scope: OptInScope = OptInScope.ALL,
) -> bool:
    """Record a fresh opt-in by the person, which lifts any opt-out of ours dated before it.

    One to updates lifts it for updates alone.
    """
    if not (origin.strip() and wording.strip()):
        raise Refusal("An opt-in that may lift an opt-out must give its source and its wording.")
    if at > clock.now() + CLOCK_SKEW:
        raise Refusal("An opt-in cannot be dated in the future.")
    proof = (at, origin, wording, actor)
    return _one(LedgerEntry(address, EntryKind.START, source, scope.in_ledger, *proof))


def lift(address: str, *, reason: str, actor: str, own: bool = True, meta: bool = False) -> bool:
    """An admin lifts our opt-out, Meta's or both. It gives nobody an opt-in that they lack."""
    if not storable(reason).strip():
        raise Refusal("Write down why this opt-out is being lifted.")
    with transaction.atomic():
        now, current = clock.now(), standing(address)
        wanted = {EntryKind.LIFT: own and current.own, EntryKind.META_LIFT: meta and current.meta}
        changes = record(
            LedgerEntry(address, kind, Source.STAFF, at=now, wording=reason, actor=actor)
            for kind in wanted
            if wanted[kind]
        )
    return any(change.changed for change in changes.values())


def record(entries: Iterable[LedgerEntry]) -> dict[str, Change]:
    """Append many entries, leaving out repeats, and say what became of each address."""
    changes: dict[str, Change] = {}
    # In the order of the locks, and with a person's refusals last so that they win a tie.
    ordered = sorted(map(_checked, entries), key=lambda e: (digest(e.address), e.kind in UNDONE_BY))
    now = clock.now()
    for chunk in chunks(ordered, locking.CHUNK):
        for address, change in _record(chunk, now).items():
            first = changes.get(address) or Change(change.before, change.before)
            changes[address] = Change(first.before, change.after, first.events + change.events)
    return changes


def recall(addresses: Iterable[str]) -> None:
    """Call this for new contacts: segments can then see the block on one who was once erased."""
    for chunk in chunks(addresses, locking.CHUNK):
        by_key = by_digest(chunk)
        for key in Consent.objects.filter(key__in=by_key, address="").values_list("key", flat=True):
            Consent.objects.filter(key=key).update(address=by_key[key], is_alias=False)


def _one(entry: LedgerEntry) -> bool:
    return record([entry])[entry.address].changed


def _checked(entry: LedgerEntry) -> LedgerEntry:
    if not entry.address:
        raise Refusal("Consent cannot be recorded without a phone number or user id.")
    if entry.kind == EntryKind.OPT_OUT and entry.scope not in (Scope.ALL, Scope.MARKETING):
        raise Refusal("An opt-out's scope is “all” or “marketing”.")
    if entry.kind == EntryKind.START and entry.source == Source.IMPORT:
        raise Refusal("An import never lifts an opt-out.")
    return entry._replace(scope=Scope.MARKETING) if entry.kind == EntryKind.META_STOP else entry


def _record(entries: Sequence[LedgerEntry], now: datetime) -> dict[str, Change]:
    with locking.locked(entry.address for entry in entries) as held:
        # Stamped under the lock, so that no event seems to have been recorded before it happened.
        recorded_at = clock.now()
        rows = held.by_address
        before = {a: locking.standing_in(r) for a, r in rows.items()}
        said = repeats.earlier_events([key for key, one in held.persons.items() if one.events])
        hashed, new = cache(digest), []
        recorded: dict[str, list[SavedEvent]] = {address: [] for address in rows}
        for entry in entries:
            row = rows[entry.address]
            person, at = held.persons[row.key], entry.at or now
            events, earlier = person.events, [old for one in person.rows for old in said[one.key]]
            content = hashed(repr((*map(str, entry[1:4]), entry.origin, entry.wording)))[:16]
            fingerprint = content + hashed(at.astimezone(UTC).isoformat())[:16]
            while any(old.voided_by and old.fingerprint == fingerprint for old in earlier):
                fingerprint = content + hashed(fingerprint)[:16]  # It is being imported afresh.
            this = repeats.EventSummary(
                row.key, fingerprint, *entry[1:4], entry.origin, entry.wording
            )
            original = repeats.original(this, earlier, person, dated=bool(entry.at))
            if not row.address and _comes_back(entry, bool(original)):
                row.address, row.is_alias = entry.address, False
            fingerprint = (original or this).fingerprint
            recorded[entry.address].append(SavedEvent(entry.kind, fingerprint, not original))
            if original:
                continue
            said[row.key].append(this)
            arrival = max((event.arrival for event in events), default=0) + 1
            campaign = _text(entry.campaign, 255)
            dated = entry.dated and entry.at is not None
            cause = (entry.source, campaign)
            event = PastEvent(arrival, entry.kind, entry.scope, at, recorded_at, *cause, dated)
            events.append(event)
            # What an erased person does is kept without their words.
            details = (_text(entry.origin), _text(entry.wording)) if row.address else ("", "")
            what = (entry.kind, entry.scope, entry.source, *details, _text(entry.actor, 255))
            when = (at, dated, recorded_at)
            new.append((row.key, row.address, *what, campaign, *when, fingerprint))
        insert_rows(ConsentEvent, COLUMNS, new)
    return {
        address: Change(before[address], locking.standing_in(row), tuple(recorded[address]))
        for address, row in rows.items()
    }


def _comes_back(entry: LedgerEntry, is_repeat: bool) -> bool:
    """An erased address is written down again only by a new contact or the person's own START."""
    return entry.kind == EntryKind.OPT_IN or (entry.kind == EntryKind.START and not is_repeat)


def _text(text: str, longest: int = LONGEST_TEXT) -> str:
    return storable(text[:longest]) if text else ""
