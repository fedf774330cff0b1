"""Opt-out lists: reading another tool's, and writing ours so that it reads back unchanged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

import spreadsheets
from core import audit
from core.bulk import chunks
from core.refusals import Refusal
from optouts import ledger
from optouts.ledger.locking import CHUNK
from optouts.list_rows import BOTH, METAS, OURS, Choices, Reader, Reading, Stop
from optouts.models import Consent, Kind, Source


class Problem(NamedTuple):
    row: int
    reason: str


@dataclass
class Report:
    """Added, already, left alone and rejected add up to rows."""

    rows: int = 0
    added: int = 0
    already: int = 0
    left_alone: list[Problem] = field(default_factory=list)
    rejected: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Kept only by a dry run: every opt-out in the file, and those that would change something.
    stops: list[Stop] = field(default_factory=list)
    new: list[Stop] = field(default_factory=list)


def import_file(
    file: IO[bytes],
    filename: str,
    actor: audit.Actor,
    choices: Choices,
    *,
    dry_run: bool = False,
    most_rows: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Record a file's opt-outs. Each chunk commits by itself, and a second run adds nothing."""
    job = _Import(filename, actor, dry_run)
    try:
        with spreadsheets.read(file, encoding=choices.encoding, every_mobile=True) as table:
            if most_rows and table.layout.rows > most_rows:
                raise Refusal(
                    f"The file has more than {most_rows:,} rows. Split it, or run"
                    " “reprise optouts import” on the server, which takes any size of list."
                )
            reader = Reader(table, choices)
            job.report.notes = reader.notes
            for readings in chunks(map(reader.read, table.rows()), CHUNK):
                job.take(readings)
                progress(job.report.rows, table.layout.rows)
    except spreadsheets.Unreadable as error:
        raise Refusal(str(error)) from None
    return job.finish()


def import_stops(stops: Iterable[Stop], filename: str, actor: audit.Actor) -> Report:
    """Record exactly what a dry run showed."""
    job = _Import(filename, actor, dry_run=False)
    for readings in chunks((Reading(stop.row, stop) for stop in stops), CHUNK):
        job.take(readings)
    return job.finish()


def export(consents: QuerySet[Consent]) -> Iterator[Sequence[object]]:
    """Rows under `list_rows.HEADER`. Erased people are left out: we hold only their hash."""
    rows, after = consents.exclude(address="").order_by("pk"), 0
    while page := list(rows.filter(pk__gt=after)[:CHUNK]):
        for row in page:
            kind = BOTH if row.own and row.meta else OURS if row.own else METAS
            yield (
                row.address,
                str(row.scope),
                kind,
                row.source,
                row.campaign or None,
                row.stopped_at,
            )
        after = page[-1].pk


class _Import:
    def __init__(self, filename: str, actor: audit.Actor, dry_run: bool) -> None:
        self.filename, self.actor, self.dry_run = filename, actor, dry_run
        self.report = Report()
        self._foreseen: set[str] = set()

    def take(self, readings: list[Reading]) -> None:
        report, stops = self.report, [reading.stop for reading in readings if reading.stop]
        report.rows += len(readings)
        for reading in readings:
            unused = report.left_alone if reading.is_left_alone else report.rejected
            if reading.problems:
                problem = Problem(reading.row, " ".join(reading.problems))
                (report.warnings if reading.stop else unused).append(problem)
        changed = self._record(stops)
        for stop in stops:
            is_new = not changed.isdisjoint(stop.addresses)
            changed.difference_update(stop.addresses)
            report.added += is_new
            report.already += not is_new
            if self.dry_run:
                report.stops.append(stop)
                report.new += [stop] * is_new

    def finish(self) -> Report:
        if not self.dry_run:
            counts = f"{self.report.added:,} added of {self.report.rows:,} rows"
            audit.log(self.actor, Consent, f"Imported opt-outs: {counts}.")
        return self.report

    def _record(self, stops: list[Stop]) -> set[str]:
        """The addresses whose standing changes."""
        entries = [
            ledger.Entry(
                address,
                Kind(kind),
                Source.IMPORT,
                stop.scope,
                datetime.fromisoformat(stop.at) if stop.at else None,
                self.filename,
                actor=str(self.actor),
            )
            for stop in stops
            for address in stop.addresses
            for kind in stop.kinds
        ]
        # A dry run asks the ledger itself, and takes the writing back.
        with transaction.atomic():
            changes = ledger.record(entries)
            transaction.set_rollback(self.dry_run)
        changed = {address for address, change in changes.items() if change.changed}
        if self.dry_run:
            changed -= self._foreseen
            self._foreseen |= changed
        return changed
