"""Opt-out lists: reading another tool's, and writing ours so that it reads back unchanged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from core.bulk import chunks, read_rows
from optouts import ledger
from optouts.ledger.events import Change
from optouts.ledger.locking import CHUNK
from optouts.list_rows import BOTH, METAS, OURS, ListOptOut, ListRow
from optouts.models import Consent, Scope, Source

LIFTED = (
    "This opt-out was imported before and has been lifted since, so they are not blocked again."
    " If they have asked again, give the row a date."
)


class RowNote(NamedTuple):
    row: int
    reason: str


@dataclass
class ListReport:
    """Added, already, left alone and rejected add up to rows."""

    rows: int = 0
    added: int = 0
    already: int = 0
    left_alone: list[RowNote] = field(default_factory=list)
    rejected: list[RowNote] = field(default_factory=list)
    warnings: list[RowNote] = field(default_factory=list)
    # Kept only by a dry run: the opt-outs that would change something, and their addresses.
    new: list[ListOptOut] = field(default_factory=list)
    foreseen: set[str] = field(default_factory=set)


def preview(readings: Iterable[ListRow]) -> ListReport:
    """What `record` would make of these rows. It asks the ledger, and takes the writing back."""
    report = ListReport()
    for some in chunks(readings, CHUNK):
        with transaction.atomic():
            record(report, some, "", "", dry_run=True)
            transaction.set_rollback(True)
    return report


def record(
    report: ListReport, readings: list[ListRow], filename: str, actor: str, *, dry_run: bool = False
) -> dict[str, Change]:
    """Record these rows' opt-outs, and count them in the report. A second run adds nothing."""
    changes = ledger.record(
        ledger.LedgerEntry(
            address,
            kind,
            Source.IMPORT,
            stop.scope,
            datetime.fromisoformat(stop.at) if stop.at else None,
            filename,
            actor=actor,
        )
        for reading in readings
        if (stop := reading.stop)
        for address in stop.addresses
        for kind in stop.kinds
    )
    changed = {address for address, change in changes.items() if change.changed} - report.foreseen
    if dry_run:
        report.foreseen |= changed
    report.rows += len(readings)
    for reading in readings:
        problems = reading.problems
        kind = report.left_alone if reading.is_left_alone else report.rejected
        if stop := reading.stop:
            kind, is_new = report.warnings, not changed.isdisjoint(stop.addresses)
            changed.difference_update(stop.addresses)
            report.added += is_new
            report.already += not is_new
            report.new += [stop] * (is_new and dry_run)
            if not stop.at and not all(changes[one].after.scope for one in stop.addresses):
                problems = [*problems, LIFTED]
        if problems:
            kind.append(RowNote(reading.row, " ".join(problems)))
    return changes


def export(consents: QuerySet[Consent]) -> Iterator[Sequence[object]]:
    """Rows under `list_rows.HEADER`. Erased people are left out: we hold only their hash."""
    fields = ["address", "own", "meta", "source", "campaign", "stopped_at"]
    rows = read_rows(consents.exclude(address=""), fields, CHUNK)
    for address, own, meta, source, campaign, stopped_at in rows:
        kind = BOTH if own and meta else OURS if own else METAS
        yield address, own or Scope.MARKETING.value, kind, source, campaign or None, stopped_at
