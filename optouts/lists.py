"""Opt-out lists: reading another tool's, and writing ours so that it reads back unchanged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import IO, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

import spreadsheets
from optouts import ledger, typed
from optouts.common import audit
from optouts.common.bulk import chunks
from optouts.common.refusals import Refusal
from optouts.models import Consent, Kind, Scope, Source
from optouts.people import CHUNK
from optouts.text import words
from spreadsheets import headers, phone_columns, vocabulary
from whatsapp.phones import is_user_id

HEADER = ["phone", "scope", "kind", "source", "campaign", "opt_out_at"]
# The values of `kind`: whose opt-out it is, and so what lifts it.
OURS, METAS, BOTH = "ours", "meta", "both"
NOT_OPTED_OUT = {"no", "n", "false", "0", "subscribed", "opted in"}
SUBSCRIBED = {"subscribed", "opted in"}


class Problem(NamedTuple):
    row: int
    reason: str


@dataclass
class Report:
    """Added, already and rejected add up to rows."""

    rows: int = 0
    added: int = 0
    already: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def rejected(self) -> int:
        return len(self.problems)


def import_file(
    file: IO[bytes],
    filename: str,
    actor: audit.Actor,
    *,
    region: str = "",
    phone_column: str = "",
    most_rows: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Opt out everyone in a file. Each chunk commits by itself, and a second run adds nothing."""
    report, region = Report(), typed.region(region)
    try:
        with spreadsheets.read(file) as table:
            if most_rows and table.layout.rows > most_rows:
                raise Refusal(
                    f"The file has more than {most_rows:,} rows. Split it, or run"
                    " “reprise optouts import” on the server, which takes any size of list."
                )
            # A lone column is the one, even if it holds user ids.
            chosen = phone_column or ("A" if len(table.header) == 1 else "")
            columns = phone_columns.find(table.header, table.sample(), chosen)
            reader = _Reader(table.header, columns, region, filename, str(actor))
            for rows in chunks(table.rows(), CHUNK):
                _import_rows(rows, reader, report)
                progress(report.rows, table.layout.rows)
    except spreadsheets.Unreadable as error:
        raise Refusal(str(error)) from None
    audit.log(actor, Consent, f"Imported opt-outs: {report.added:,} added of {report.rows:,} rows.")
    return report


def export(consents: QuerySet[Consent]) -> Iterator[Sequence[object]]:
    """Rows under HEADER. Erased people are left out: all that we hold of them is a hash."""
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


def _import_rows(rows: list[spreadsheets.Row], reader: "_Reader", report: Report) -> None:
    read = []
    for row in rows:
        report.rows += 1
        try:
            read.append(reader.entries(row))
        except (Refusal, spreadsheets.Unreadable) as error:
            report.problems.append(Problem(row.number, str(error)))
    changes = ledger.record(entry for entries in read for entry in entries)
    new = {address for address, change in changes.items() if change.changed}
    for entries in read:
        addresses = {entry.address for entry in entries}
        report.added += bool(addresses & new)
        report.already += not addresses & new
        new -= addresses


class _Reader:
    """Nothing unclear weakens an opt-out: it then covers all campaigns, from now."""

    def __init__(
        self,
        header: list[str],
        phones: phone_columns.PhoneColumns,
        region: str,
        filename: str,
        actor: str,
    ) -> None:
        self.phones, self.region, self.filename, self.actor = phones, region, filename, actor
        roles, names = [headers.role(name) for name in header], [n.lower() for n in header]
        indexes = range(len(header))
        self.flags = [i for i in indexes if roles[i] is headers.Role.OPT_OUT]
        self.statuses = [i for i in indexes if headers.is_one_of(header[i], vocabulary.STATUS)]
        self.dates = [i for i in indexes if roles[i] is headers.Role.OPT_OUT_AT]
        self.scopes = [
            i for i in indexes if names[i] == "scope" or roles[i] is headers.Role.OPT_OUT_SCOPE
        ]
        self.kind = HEADER.index("kind") if names == HEADER else None

    def entries(self, row: spreadsheets.Row) -> list[ledger.Entry]:
        addresses = self._addresses(row)
        cells = [""] * len(row.cells) if row.fault else row.cells
        if self._is_still_subscribed(cells):
            raise Refusal("The row says that this person has not opted out, so it is left alone.")
        is_marketing = {cells[i].lower() for i in self.scopes} == {Scope.MARKETING}
        scope = Scope.MARKETING if is_marketing else Scope.ALL
        at = _date(cells[self.dates[0]]) if self.dates else None
        whose = cells[self.kind] if self.kind else OURS
        kinds = {METAS: [Kind.META_STOP], BOTH: [Kind.META_STOP, Kind.OPT_OUT]}
        return [
            ledger.Entry(address, kind, Source.IMPORT, scope, at, self.filename, actor=self.actor)
            for address in addresses
            for kind in kinds.get(whose, [Kind.OPT_OUT])
        ]

    def _addresses(self, row: spreadsheets.Row) -> list[str]:
        found, errors = [], []
        for text in self.phones.typed(row.cells):
            try:
                is_whole = text.startswith("+") or is_user_id(text)
                region = None if is_whole else self.phones.region(row.cells, self.region)
                found.append(typed.address(text, region))
            except (Refusal, spreadsheets.Unreadable) as error:
                errors.append(str(error))
        if not found:
            raise Refusal(row.fault or next(iter(errors), "There is no phone number."))
        return found

    def _is_still_subscribed(self, cells: list[str]) -> bool:
        """Some tools export everyone, with a column that tells who has opted out."""
        said = [" ".join(words(cells[i])) in NOT_OPTED_OUT for i in self.flags if cells[i]]
        said += [" ".join(words(cells[i])) in SUBSCRIBED for i in self.statuses if cells[i]]
        return bool(said) and all(said) and not any(cells[i] for i in self.dates)


def _date(text: str) -> datetime | None:
    """Only ISO 8601 is certain. A day alone means its end, after any START on that day."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        if len(text) <= len(str(date.max)):
            moment = datetime.combine(moment, time.max)
        moment = timezone.make_aware(moment) if timezone.is_naive(moment) else moment
        if datetime(1990, 1, 1, tzinfo=UTC) <= moment <= timezone.now():
            return moment
    return None
