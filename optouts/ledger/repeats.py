"""Telling a new event from one that the ledger has already."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from optouts.ledger.locking import LockedPerson
from optouts.ledger.rules import Standing, fold, withdraws
from optouts.models import ConsentEvent, EntryKind, OptInScope, Scope, Source

# An opt-in from a consent column names the column and then the file.
_COLUMN_IN_FILE = re.compile(r"(“.*?”|[Cc]olumn [A-Z]+) in .+")


class EventSummary(NamedTuple):
    """An event as far as repeats go. Its fingerprint is a hash of what was said, then of when."""

    key: str
    fingerprint: str
    kind: str
    source: str
    scope: str
    origin: str
    wording: str
    arrival: int = 0
    voided_by: int | None = None


def earlier_events(keys: Iterable[str]) -> dict[str, list[EventSummary]]:
    events = ConsentEvent.objects.filter(key__in=keys, voids=None).order_by("pk")
    found = defaultdict(list)
    for key, *values in events.values_list(*EventSummary._fields[:-2], "pk", "voided_by"):
        found[key].append(EventSummary(key, *values))
    return found


def original(
    new: EventSummary, earlier: list[EventSummary], person: LockedPerson, *, dated: bool
) -> EventSummary | None:
    """The event that `new` repeats, if any."""
    for old in earlier:
        if (old.key, old.fingerprint) == (new.key, new.fingerprint):
            return old
    if dated or not earlier:
        return None
    holds = _still_holds(new, fold(person.events))
    # An undone opt-in may be imported afresh, but not over a withdrawal made since.
    noes = (
        e for e in person.events if e.kind == EntryKind.WITHDRAW and withdraws(e.scope, new.scope)
    )
    last_no = max((no.arrival for no in noes), default=0)
    for old in reversed(earlier):
        if old.voided_by and (holds or old.kind != EntryKind.OPT_IN or old.arrival > last_no):
            continue
        is_same = old.fingerprint[:16] == new.fingerprint[:16]
        if new.source != Source.IMPORT:
            if is_same and holds and old.key == new.key:
                return old
        elif is_same or _is_same_row(old, new, holds):
            return old
    return None


def _is_same_row(old: EventSummary, new: EventSummary, holds: bool) -> bool:
    """An old file says nothing new, whatever it is called now."""
    scope = new.scope if old.kind == EntryKind.WITHDRAW and not old.scope else old.scope
    if (old.kind, old.source, scope) != (new.kind, new.source, new.scope):
        return False
    if new.kind != EntryKind.OPT_IN:
        return True
    is_better_proof = holds and new.wording not in ("", old.wording)
    return _without_file(old.origin) == _without_file(new.origin) and not is_better_proof


def _without_file(origin: str) -> str:
    match = _COLUMN_IN_FILE.fullmatch(origin)
    return (match[1] if match else origin).casefold()


def _still_holds(new: EventSummary, current: Standing) -> bool:
    if new.kind == EntryKind.OPT_OUT:
        return current.own in (Scope.ALL, new.scope)
    if new.kind == EntryKind.META_STOP:
        return current.meta
    if new.scope == OptInScope.UPDATES:
        agreed = current.updates
    else:
        marketing = new.kind == EntryKind.OPT_IN or new.scope == Scope.MARKETING
        agreed = current.agrees(marketing=marketing)
    return new.kind == (EntryKind.OPT_IN if agreed else EntryKind.WITHDRAW)
