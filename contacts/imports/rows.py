"""Turns a row of cells into a person's details, or into the reason why it cannot be one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from contacts import details
from contacts.details import Details
from contacts.imports.consent import ConsentReader
from contacts.imports.plans import REPEATABLE, Plan
from core.refusals import Refusal
from optouts import consent_dates
from optouts.ledger.rules import CLOCK_SKEW
from spreadsheets import BadFile, Row
from spreadsheets.cells import split_list
from spreadsheets.columns.engagement_columns import says_never
from spreadsheets.columns.headers import ENGAGEMENT, NAME_PARTS, Role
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
        self.consent = ConsentReader(plan, header, filename, now)
        self.engagement = {index: plan.roles[index] for index in plan.columns(*ENGAGEMENT)}

    def read(self, row: Row) -> Reading:
        try:
            if row.fault:
                raise Refusal(row.fault)
            person = self._person(row.cells)
            warnings = self.consent.add(person, row.cells)
        except (Refusal, PhoneError, BadFile) as error:
            return Reading(row, None, str(error), self._stops(row))

        try:
            person.language = details.clean_language(self._cell(row.cells, Role.LANGUAGE))
        except Refusal as refusal:
            warnings.append(str(refusal))
        if self.engagement:
            warnings += self._add_engagement(person, row.cells)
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
        for text in self.phones.without_landlines(cells, self.plan.region or None):
            try:
                found[phones.parse(text, self._region(text, cells))] = text
            except (PhoneError, BadFile) as error:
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

    def _add_engagement(self, person: Details, cells: list[str]) -> list[str]:
        """Put the row's dates on the person, and say which of them do not count."""
        dates, warnings = [], []
        for index, role in self.engagement.items():
            if says_never(cells[index]):
                continue
            try:
                at = consent_dates.read(cells[index], self.plan.date_order, self.now, CLOCK_SKEW)
            except BadFile as error:
                warnings.append(f"{label(self.header, index)} is left out. {error}")
            else:
                dates += [(role.value, at), (Role.LAST_ACTIVE.value, at)]
        person.engagement = details.latest(dates)
        return warnings

    def _stops(self, row: Row) -> list[Details]:
        stops = []
        for text in self.phones.typed(row.cells):
            with suppress(PhoneError, BadFile):
                person = Details(phones.address(text, self._region(text, row.cells)))
                self.consent.add_to_rejected(person, row.cells, slipped=bool(row.fault))
                stops += person.refusals()
        return stops
