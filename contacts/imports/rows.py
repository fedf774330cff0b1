"""Turns a row of cells into a person's details, or into the reason why it cannot be one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from contacts import details
from contacts.details import Details, OptIn, OptOut
from contacts.imports import answers
from contacts.imports.answers import Answer
from contacts.imports.plans import NAME_PARTS, REPEATABLE, Plan
from optouts import consent_dates
from optouts.common.refusals import Refusal
from optouts.models import Scope
from spreadsheets import Row, Unreadable
from spreadsheets.cells import split_list
from spreadsheets.headers import Role, names_status
from spreadsheets.phone_columns import PhoneColumns, label
from whatsapp import phones
from whatsapp.phones import PhoneError


@dataclass
class Reading:
    row: Row
    person: Details | None = None
    # Why the row is rejected, if there is no person. Otherwise a warning, if any.
    problem: str = ""
    # A rejected row's opt-out or "no" still counts, for any plausible number in it.
    stops: list[Details] = field(default_factory=list)


class Reader:
    def __init__(self, plan: Plan, header: Sequence[str], filename: str, now: datetime) -> None:
        self.plan, self.header, self.now = plan, header, now
        self.single = {role: i for i, role in enumerate(plan.roles) if role not in REPEATABLE}
        self.phones = PhoneColumns(
            header, plan.columns(Role.PHONE), self.single.get(Role.CALLING_CODE)
        )
        self.fields = plan.field_keys(header)
        self.name_parts = [self.single[role] for role in NAME_PARTS if role in self.single]
        self.tag_columns = plan.columns(Role.TAGS)
        self.tags = tuple(plan.tags)
        self.questions = plan.columns(Role.CONSENT, Role.OPT_OUT)
        # The guess saw only the first rows, and the first "unsubscribed" may be further down.
        self.statuses = [index for index in plan.columns(Role.FIELD) if names_status(header[index])]
        asking = plan.columns(Role.CONSENT) or self.questions
        self.origin = plan.consent or next(
            (f"{label(header, index)} in {filename}" for index in asking), ""
        )

    def read(self, row: Row) -> Reading:
        answer, column = self._answer(row.cells)
        try:
            if row.fault:
                raise Refusal(row.fault)
            person = self._person(row.cells)
            self._add_consent(person, row.cells, answer)
        except (Refusal, PhoneError, Unreadable) as error:
            return Reading(row, None, str(error), self._stops(row, answer))

        warnings = []
        if answer is Answer.UNCLEAR:
            warnings.append(
                f"“{row.cells[column][:40]}” in {label(self.header, column)} is not yes, no or"
                " unsubscribed, so no opt-in is recorded."
            )
        try:
            person.language = details.clean_language(self._cell(row.cells, Role.LANGUAGE))
        except Refusal as refusal:
            warnings.append(str(refusal))
        return Reading(row, person, " ".join(warnings))

    def _cell(self, cells: list[str], role: Role) -> str:
        return cells[self.single[role]] if role in self.single else ""

    def _person(self, cells: list[str]) -> Details:
        parts = (cells[index] for index in self.name_parts)
        listed = [tag for index in self.tag_columns for tag in split_list(cells[index])]
        return Details(
            phone=self._phone(cells),
            name=details.clean_name(self._cell(cells, Role.NAME) or " ".join(filter(None, parts))),
            fields={
                key: details.check_length(key, cells[index])
                for index, key in self.fields.items()
                if cells[index]
            },
            tags=details.clean_tags([*self.tags, *listed]) if listed else self.tags,
            time_zone=details.clean_time_zone(self._cell(cells, Role.TIME_ZONE)),
        )

    def _phone(self, cells: list[str]) -> str:
        found, errors = {}, []
        for text in self.phones.typed(cells):
            try:
                found[phones.parse(text, self._region(text, cells))] = text
            except (PhoneError, Unreadable) as error:
                errors.append(error)
        if len(found) > 1:
            raise Refusal(
                f"The phone columns have different numbers: {' and '.join(found.values())}."
                " Keep one, or choose the column to use (--phone-column)."
            )
        if not found:
            raise errors[0] if errors else Refusal("There is no phone number.")
        return next(iter(found))

    def _region(self, text: str, cells: list[str]) -> str | None:
        return None if text.startswith("+") else self.phones.region(cells, self.plan.region or None)

    def _answer(self, cells: list[str]) -> tuple[Answer, int]:
        """The most cautious of the row's answers, and its column."""
        if (stopped := self._cell(cells, Role.OPT_OUT_AT)) and _has_digit(stopped):
            return Answer.OPTED_OUT, self.single[Role.OPT_OUT_AT]
        for index in self.statuses:
            if answers.surely_says_stop(cells[index]):
                return Answer.OPTED_OUT, index
        said = (
            (answers.read(cells[i], asks_opt_out=self.plan.roles[i] is Role.OPT_OUT), i)
            for i in self.questions
        )
        return max(said, default=(Answer.BLANK, 0))

    def _add_consent(self, person: Details, cells: list[str], answer: Answer) -> None:
        if answer is Answer.YES or (answer is Answer.BLANK and self.plan.consent):
            person.opt_in = self._opt_in(cells)
        elif answer is Answer.NO:
            person.withdraws = True
        elif answer is Answer.OPTED_OUT:
            person.opt_out = self._opt_out(cells)
            # Our own export of someone who stopped only marketing has their opt-in too.
            if person.opt_out.scope == Scope.MARKETING and self._cell(cells, Role.CONSENT_SOURCE):
                person.opt_in = self._opt_in(cells)

    def _opt_in(self, cells: list[str]) -> OptIn:
        date = self._cell(cells, Role.CONSENT_AT)
        origin = self._cell(cells, Role.CONSENT_SOURCE) or self.origin
        wording = self._cell(cells, Role.CONSENT_WORDING) or self.plan.consent_wording
        at = consent_dates.read(date, self.plan.date_order, self.now) if date else None
        return OptIn(origin, wording, at)

    def _opt_out(self, cells: list[str]) -> OptOut:
        """Nothing unclear weakens an opt-out: it then covers everything, from now."""
        is_marketing = self._cell(cells, Role.OPT_OUT_SCOPE).lower() == Scope.MARKETING
        scope = Scope.MARKETING if is_marketing else Scope.ALL
        if date := self._cell(cells, Role.OPT_OUT_AT):
            with suppress(Unreadable):
                return OptOut(
                    scope, consent_dates.read_latest(date, self.plan.date_order, self.now)
                )
        return OptOut(scope)

    def _stops(self, row: Row, answer: Answer) -> list[Details]:
        if row.fault and self.questions and any(map(answers.says_stop, row.cells)):
            answer = Answer.OPTED_OUT  # The word may have slipped out of its column.
        if answer is not Answer.OPTED_OUT and (answer is not Answer.NO or row.fault):
            return []
        opt_out = self._opt_out(row.cells) if answer is Answer.OPTED_OUT else None
        stops = []
        for text in self.phones.typed(row.cells):
            with suppress(PhoneError, Unreadable):
                address = phones.address(text, self._region(text, row.cells))
                stops.append(Details(address, withdraws=opt_out is None, opt_out=opt_out))
        return stops


def _has_digit(text: str) -> bool:
    """Databases write "0000-00-00" for no date."""
    return any(digit in text for digit in "123456789")
