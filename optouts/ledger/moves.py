"""What becomes of a person's consent when they change number."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from optouts import ledger
from optouts.keyring import digest
from optouts.ledger import LedgerEntry, aliases, locking
from optouts.ledger.rules import PastEvent, proof_of_opt_in, stops_in_force, undoes
from optouts.models import ConsentEvent, EntryKind, Review, Source
from optouts.models.choices import UNDONE_BY

WORDING = "Carried over when they changed their number."
# These come from whoever has the phone at the time. The rest come from the business's records.
FROM_THE_PHONE = (Source.KEYWORD, Source.BUTTON, Source.META)


def leave(address: str, at: datetime) -> None:
    """End the opt-in here. Only one that is dated after the move starts it again."""
    ledger.record([LedgerEntry(address, EntryKind.MOVED, Source.META, at=at)])


def carry(old: str, new: str, at: datetime) -> None:
    """Copy the consent of the person who left `old` at that time. Doing it twice adds nothing."""
    rows = {row.pk: row for row in ledger.history(old).not_voided()}
    theirs = _theirs([locking.event_of(row) for row in rows.values()], at)
    ledger.record([*_answers(theirs, rows, new, at), *_stops(theirs, new, at)])
    waiting = Review.objects.filter(key__in=locking.keys_of(old), closed_at=None, at__lte=at)
    waiting.update(address=aliases.resolve([new])[new], key=digest(new))


def _theirs(events: list[PastEvent], at: datetime) -> list[PastEvent]:
    """The events of the person who moved, without the move and without the next owner's."""
    move = next((e for e in events if e.kind == EntryKind.MOVED and e.at == at), None)
    if move is None:
        return []
    taken_at = min((event.at for event in events if undoes(event, move)), default=None)

    def is_theirs(event: PastEvent) -> bool:
        if event.kind == EntryKind.MOVED:
            return event.at < at
        if event.at <= at:
            return True
        if event.arrival < move.arrival:  # Recorded while we still took the number for theirs.
            return event.kind != EntryKind.OPT_IN or not undoes(event, move)
        # The shop may go on knowing them by the old number, and a "no" for it is then theirs.
        is_no = event.kind in (EntryKind.OPT_OUT, EntryKind.WITHDRAW)
        is_from_shop = event.source not in FROM_THE_PHONE
        return is_no and is_from_shop and (taken_at is None or event.at < taken_at)

    return list(filter(is_theirs, events))


def _answers(
    events: list[PastEvent], rows: dict[int, ConsentEvent], new: str, at: datetime
) -> Iterator[LedgerEntry]:
    """Each kind of opt-in with its proof, and any withdrawal. None lifts an opt-out at `new`."""
    for event in events:
        if event.kind == EntryKind.WITHDRAW:
            yield LedgerEntry(
                new, EntryKind.WITHDRAW, event.source, event.scope, event.at, wording=WORDING
            )
    without_full = [e for e in events if e.is_about_updates or e.kind in UNDONE_BY]
    for agreed in dict.fromkeys(map(proof_of_opt_in, (events, without_full))):
        if agreed:
            yield _opt_in(rows[agreed.arrival], new, at)


def _opt_in(row: ConsentEvent, new: str, at: datetime) -> LedgerEntry:
    proof = (min(row.at, at), row.origin, row.wording, row.actor)
    entry = LedgerEntry(new, EntryKind.OPT_IN, row.source, row.scope, *proof, dated=row.dated)
    if ledger.history(new).filter(kind=EntryKind.MOVED, at__lte=at).exists():
        # Someone left this number before, perhaps they themselves, and only a later date counts.
        entry = entry._replace(at=at + timedelta(microseconds=1), dated=True)
    return entry


def _stops(events: list[PastEvent], new: str, at: datetime) -> Iterator[LedgerEntry]:
    # Dated no earlier than the move, so that an older START at the new number does not lift it.
    for stop in stops_in_force(events):
        source, when = (stop.source, stop.at) if stop.at > at else (Source.META, at)
        yield LedgerEntry(new, EntryKind(stop.kind), source, stop.scope, when, wording=WORDING)
