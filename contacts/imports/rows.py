"""Turns a row of cells into a person's details, or into the reason why it cannot be one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from contacts import details
from contacts.details import Details, OptIn, OptOut
from contacts.imports.plans import REPEATABLE, Plan
from core.refusals import Refusal
from optouts import consent_dates
from optouts.models import Scope
from spreadsheets import Row, Unreadable
from spreadsheets.cells import split_list
from spreadsheets.columns import answers
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.columns.consent_columns import ConsentColumns
from spreadsheets.columns.headers import NAME_PARTS, Role
from spreadsheets.columns.phone_columns import PhoneColumns, label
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
            header,
            plan.columns(Role.PHONE),
            self.single.get(Role.CALLING_CODE),
            plan.columns(Role.IGNORE),
        )
        self.fields = plan.field_keys(header)
        self.name_parts = [self.single[role] for role in NAME_PARTS if role in self.single]
        self.tag_columns = plan.columns(Role.TAGS)
        self.tags = tuple(plan.tags)
        self.consent = ConsentColumns(header, plan.roles)
        asking = plan.columns(Role.CONSENT) or self.consent.questions
        self.origin = plan.consent or next(
            (f"{label(header, index)} in {filename}" for index in asking), ""
        )

    def read(self, row: Row) -> Reading:
        answer, column = self.consent.read(row.cells)
        try:
            if row.fault:
                raise Refusal(row.fault)
            person = self._person(row.cells)
            self._add_consent(person, row.cells, answer)
        except (Refusal, PhoneError, Unreadable) as error:
            return Reading(row, None, str(error), self._stops(row, answer))

        warnings = self._doubts(row.cells, answer, column)
        try:
            person.language = details.clean_language(self._cell(row.cells, Role.LANGUAGE))
        except Refusal as refusal:
            warnings.append(str(refusal))
        return Reading(row, person, " ".join(warnings))

    def _doubts(self, cells: list[str], answer: ConsentAnswer, column: int) -> list[str]:
        if answer <= ConsentAnswer.YES:
            return []
        doubts, name = [], label(self.header, column)
        if answer is ConsentAnswer.UNCLEAR:
            doubts.append(
                f"“{cells[column][:40]}” in {name} is not clearly yes, no or unsubscribed,"
                " so no opt-in is recorded."
            )
        elif column in self.consent.questions:
            doubts += [
                f"{label(self.header, yes.column)} and {name} disagree, so no opt-in is recorded."
                for yes in self.consent.each(cells)
                if yes.answer is ConsentAnswer.YES
            ][:1]
        if answer is ConsentAnswer.OPTED_OUT and (doubt := self._stop_time(cells).doubt):
            doubts.append(doubt)
        return doubts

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
        for text in self.phones.without_landlines(cells, self.plan.region or None):
            try:
                found[phones.parse(text, self._region(text, cells))] = text
            except (PhoneError, Unreadable) as error:
                errors.append(f"{error} {self.phones.whose_country(cells, text)}".strip())
        if len(found) > 1:
            raise Refusal(
                f"The phone columns have different numbers: {' and '.join(found.values())}."
                " Keep one, or choose the column to use (--phone-column)."
            )
        if not found:
            raise Refusal(errors[0] if errors else "There is no phone number.")
        return next(iter(found))

    def _region(self, text: str, cells: list[str]) -> str | None:
        return self.phones.region(cells, self.plan.region or None, text)

    def _add_consent(self, person: Details, cells: list[str], answer: ConsentAnswer) -> None:
        if answer is ConsentAnswer.YES or (answer < ConsentAnswer.YES and self.plan.consent):
            person.opt_in = self._opt_in(cells)
        elif answer is ConsentAnswer.NO:
            person.withdraws = True
        elif answer is ConsentAnswer.OPTED_OUT:
            person.opt_out = self._opt_out(cells)
            # Our own export of someone who stopped only marketing has their opt-in too.
            if person.opt_out.scope == Scope.MARKETING and self._cell(cells, Role.CONSENT_SOURCE):
                person.opt_in = self._opt_in(cells)
        else:
            person.unsure = answer > ConsentAnswer.YES

    def _opt_in(self, cells: list[str]) -> OptIn:
        date = self._cell(cells, Role.CONSENT_AT)
        origin = self._cell(cells, Role.CONSENT_SOURCE) or self.origin
        wording = self._cell(cells, Role.CONSENT_WORDING) or self.plan.consent_wording
        at = consent_dates.read(date, self.plan.date_order, self.now) if date else None
        return OptIn(origin, wording, at)

    def _opt_out(self, cells: list[str]) -> OptOut:
        """Nothing unclear weakens an opt-out: it then covers everything, from now."""
        is_marketing = self._cell(cells, Role.OPT_OUT_SCOPE).lower() == Scope.MARKETING
        return OptOut(Scope.MARKETING if is_marketing else Scope.ALL, self._stop_time(cells).at)

    def _stop_time(self, cells: list[str]) -> consent_dates.StopTime:
        return consent_dates.of_stop(self.consent.stop_date(cells), self.plan.date_order, self.now)

    def _stops(self, row: Row, answer: ConsentAnswer) -> list[Details]:
        if (
            row.fault
            and (self.consent.questions or self.consent.statuses)
            and any(map(answers.says_stop, row.cells))
        ):
            answer = ConsentAnswer.OPTED_OUT  # The word may have slipped out of its column.
        if answer is not ConsentAnswer.OPTED_OUT and (answer is not ConsentAnswer.NO or row.fault):
            return []
        opt_out = self._opt_out(row.cells) if answer is ConsentAnswer.OPTED_OUT else None
        stops = []
        for text in self.phones.typed(row.cells):
            with suppress(PhoneError, Unreadable):
                address = phones.address(text, self._region(text, row.cells))
                stops.append(Details(address, withdraws=opt_out is None, opt_out=opt_out))
        return stops
