"""Which rows are opt-outs: all of a plain list, and those of a contact list who said no."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings

from core import clock
from core.refusals import Refusal
from optouts import consent_dates, ledger, typed
from optouts.ledger.rules import Standing
from optouts.models import EntryKind, Scope
from spreadsheets import BadFile, Row, Table
from spreadsheets.columns import answers, consent_columns, phone_columns
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.columns.consent_columns import ConsentColumns
from spreadsheets.columns.consent_headers import Topic
from spreadsheets.columns.headers import NAME_PARTS, Role
from spreadsheets.columns.phone_columns import label
from whatsapp import phones

# Our own export.
HEADER = ["phone", "scope", "kind", "source", "campaign", "opt_out_at"]
# The values of `kind`: whose opt-out it is, and so what lifts it.
OURS, METAS, BOTH = "ours", "meta", "both"
_KINDS = {METAS: [EntryKind.META_STOP], BOTH: [EntryKind.META_STOP, EntryKind.OPT_OUT]}


@dataclass(frozen=True)
class Choices:
    """What someone may say about a file, where it does not speak for itself."""

    region: str = ""
    phone_column: str = ""
    consent_column: str = ""
    date_order: str = ""
    everyone: bool = False
    encoding: str = ""


class ListOptOut(NamedTuple):
    """One row's opt-out."""

    row: int
    name: str
    addresses: list[str]
    kinds: list[EntryKind]
    scope: str
    at: str  # ISO 8601, or empty for now.


@dataclass
class ListRow:
    row: int
    stop: ListOptOut | None = None
    is_left_alone: bool = False
    # Why there is no stop. Otherwise warnings, if any.
    problems: list[str] = field(default_factory=list)


class ListReader:
    """Nothing unclear weakens an opt-out: it then covers all campaigns, from now."""

    def __init__(self, table: Table, choices: Choices, deciding: list[int] | None = None) -> None:
        header, sample = table.header, table.sample()
        self.header, self.now = header, clock.now()
        self.region = typed.region(choices.region) or settings.DEFAULT_REGION
        # A lone column is the one, even if it holds user ids.
        chosen = choices.phone_column or ("A" if len(header) == 1 else "")
        self.phones = phone_columns.find(header, sample, chosen, self.region)
        roles = consent_columns.guess(header, sample)
        for index in self.phones.phones:
            roles[index] = Role.PHONE
        if choices.consent_column:
            index = phone_columns.index_of(header, choices.consent_column)
            roles[index] = consent_columns.chosen_role(header[index])
        self.consent = ConsentColumns(header, roles)
        self.date_order = choices.date_order or consent_columns.date_order(roles, sample)
        self.names = [i for i, role in enumerate(roles) if role in (Role.NAME, *NAME_PARTS)]
        self.scopes = [
            index
            for index, name in enumerate(header)
            if name.lower() == "scope" or roles[index] is Role.OPT_OUT_SCOPE
        ]
        is_ours = [name.lower() for name in header[: len(HEADER)]] == HEADER
        self.kind = HEADER.index("kind") if is_ours else None
        if deciding is None:
            deciding = _deciding(table, sample, self.consent, choices)
        self.deciding = deciding
        self.notes = table.layout.notes + self._notes()

    def read(self, row: Row) -> ListRow:
        if self.deciding and (reason := self._why_not(row)):
            return ListRow(row.number, None, not row.fault, [reason])
        try:
            addresses, warnings = self._addresses(row)
        except Refusal as refusal:
            return ListRow(row.number, problems=[str(refusal)])
        cells = [""] * len(row.cells) if row.fault else row.cells
        is_marketing = {cells[i].lower() for i in self.scopes} == {Scope.MARKETING}
        at, doubt = consent_dates.of_stop(self.consent.stop_date(cells), self.date_order, self.now)
        stop = ListOptOut(
            row.number,
            " ".join(cells[index] for index in self.names).strip()[:100],
            addresses,
            _KINDS.get(cells[self.kind] if self.kind else OURS, [EntryKind.OPT_OUT]),
            Scope.MARKETING if is_marketing else Scope.ALL,
            at.isoformat() if at else "",
        )
        return ListRow(row.number, stop, problems=[*warnings, doubt] if doubt else warnings)

    def _why_not(self, row: Row) -> str:
        if row.fault:
            # The word may have slipped out of its column.
            return "" if any(map(answers.says_stop, row.cells)) else row.fault
        answer, column = self.consent.read(row.cells)
        cell = row.cells[column]
        if answer >= ConsentAnswer.NO and not answers.was_never_asked(cell):
            return ""
        if answer is ConsentAnswer.UNCLEAR:
            # Under "Unsubscribed", a word that we do not know more likely says how than that not.
            if self.consent.roles[column] is Role.OPT_OUT and not answers.is_yes_or_no(cell):
                return ""
            return (
                f"“{cell[:40]}” in {label(self.header, column)} is no opt-out, so it is left alone."
            )
        return "The row says that this person has not opted out, so it is left alone."

    def _addresses(self, row: Row) -> tuple[list[str], list[str]]:
        """Every number of the row, and warnings about any that may be the wrong person's."""
        found, errors, warnings = [], [], []
        for text in self.phones.typed(row.cells):
            try:
                is_whole = typed.has_country(text)
                region = None if is_whole else self.phones.region(row.cells, self.region)
                found.append(typed.address(text, region))
                if not is_whole and (fault := _why_invalid(text, region)):
                    # It may be the local number of someone in another country.
                    known = ledger.standings(sorted(typed.readings(text) - {found[-1]}))
                    meant = [
                        found[-1],
                        *(a for a, standing in known.items() if standing != Standing()),
                    ]
                    found += meant[1:]
                    country = self.phones.whose_country(row.cells, text)
                    said = (fault, country, f"It blocks {' and '.join(meant)}.")
                    warnings.append(" ".join(filter(None, said)))
            except (Refusal, BadFile) as error:
                errors.append(str(error))
        if not found:
            raise Refusal(row.fault or next(iter(errors), "There is no phone number."))
        return list(dict.fromkeys(found)), warnings

    def _notes(self) -> list[str]:
        if self.deciding:
            names = " and ".join(label(self.header, index) for index in self.deciding)
            return [
                f"Only those who said no are opted out, going by {names}."
                " If everyone in the file opted out, say so (--everyone)."
            ]
        return [
            f"{label(self.header, index)} is not about WhatsApp marketing, so everyone in the file"
            " counts as opted out. If it tells who did, choose it (--consent-column)."
            for index in self.consent.about_something_else()
        ]


def _deciding(
    table: Table, sample: list[Row], consent: ConsentColumns, choices: Choices
) -> list[int]:
    """The columns that tell who said no. With none, the file is a plain list."""
    if choices.everyone:
        return []
    if choices.consent_column:
        return [phone_columns.index_of(table.header, choices.consent_column)]
    if asking := [index for index in consent.questions if _asks(consent, index, sample)]:
        return asking
    for index in consent.questions:
        if any(answers.is_yes_or_no(row.cells[index]) for row in sample):
            raise Refusal(
                f"{label(table.header, index)} may tell who opted out, or may not. If a no in it"
                " is an opt-out, choose it (--consent-column). Otherwise say that everyone in the"
                " file opted out (--everyone)."
            )
    # A list of opt-outs has statuses, reasons and dates too. A contact list has people who are
    # active, or mostly people for whom these are blank.
    telling = consent.questions + consent.statuses + consent.stop_dates
    stopped, blank = Counter[int](), 0
    for row in table.rows() if telling else ():
        answer, column = consent.read(row.cells)
        if answer in (ConsentAnswer.NOT_OUT, ConsentAnswer.YES):
            return [column]
        if answer >= ConsentAnswer.NO and column in telling:
            stopped[column] += 1
        else:
            blank += not any(row.cells[index] for index in telling)
    return list(stopped) if blank * 2 > table.layout.rows else []


def _asks(consent: ConsentColumns, index: int, sample: list[Row]) -> bool:
    """Whether its header is a question. "Opt-out keyword" only looks like one."""
    if consent.meanings[index].topic not in (Topic.LIKELY, Topic.CERTAIN):
        return False
    cells = [row.cells[index] for row in sample if row.cells[index]]
    return (
        not cells
        or consent.roles[index] is not Role.OPT_OUT
        or any(
            answers.read(cell, asks_opt_out=True) is not ConsentAnswer.UNCLEAR
            or answers.is_yes_or_no(cell)
            for cell in cells
        )
    )


def _why_invalid(text: str, region: str | None) -> str:
    try:
        phones.parse(text, region)
    except phones.PhoneError as error:
        return str(error)
    return ""
