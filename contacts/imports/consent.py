"""What a row says about consent: to marketing, and to updates."""

from collections.abc import Sequence
from datetime import datetime

from contacts.details import NO_UPDATES, UNSURE_OF_UPDATES, Details, OptIn, OptOut, Updates
from contacts.imports.plans import Plan
from optouts import consent_dates
from optouts.models import OptInScope, Scope
from spreadsheets.columns import answers
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.columns.consent_columns import ColumnAnswer, ConsentColumns, is_our_export
from spreadsheets.columns.headers import Role
from spreadsheets.columns.phone_columns import label
from spreadsheets.columns.updates_columns import UpdatesColumns, is_about_marketing_alone

YES, NO, OPTED_OUT = ConsentAnswer.YES, ConsentAnswer.NO, ConsentAnswer.OPTED_OUT
NOTHING = ColumnAnswer(ConsentAnswer.BLANK, 0)


class ConsentReader:
    def __init__(self, plan: Plan, header: Sequence[str], filename: str, now: datetime) -> None:
        self.plan, self.header, self.filename, self.now = plan, header, filename, now
        self.places = {role: index for index, role in enumerate(plan.roles)}
        self.columns = ConsentColumns(header, plan.roles)
        self.updates = UpdatesColumns(header, plan.roles)
        self.is_our_export = is_our_export(header)
        self.covers_all = plan.consent_scope == OptInScope.ALL
        self.about_marketing = {
            index for index in self.columns.questions if is_about_marketing_alone(header[index])
        }
        asking = plan.columns(Role.CONSENT) or self.columns.questions
        self.origin = plan.consent or next(map(self._column_in_file, asking), "")
        # Beside another opt-in, the file's dates, sources and wording are the proof of that one.
        self.shares_proof = (
            self.is_our_export
            or not self.covers_all
            or not (plan.consent or Role.CONSENT in plan.roles)
        )

    def add(self, person: Details, cells: list[str]) -> list[str]:
        """Put the row's consent on the person, and say what is in doubt."""
        said, of_updates = self.columns.read(cells), self._of_updates(cells)
        answer = said.answer
        if answer > YES or of_updates.answer > YES:
            self._add_refusals(person, cells, answer, of_updates.answer)
        if answer is YES or (answer < YES and self.plan.consent):
            if self.covers_all:
                person.opt_in = self._opt_in(cells, self.origin)
            elif not person.updates:
                person.updates = Updates(self._opt_in(cells, self.origin))
        elif answer is OPTED_OUT and self._agreed_before_stopping(cells, of_updates.answer):
            person.opt_in = self._opt_in(cells, self.origin)
        if not person.updates:
            if of_updates.answer is YES:
                person.updates = Updates(self._opt_in_to_updates(cells, of_updates.column))
            elif self.plan.consent and not self.covers_all:  # Their no was to marketing alone.
                person.updates = Updates(self._opt_in(cells, self.origin))
        doubts = self._doubts(cells, said) if answer > YES else []
        if of_updates.answer is ConsentAnswer.UNCLEAR:
            doubts.append(self._unclear(cells, of_updates.column))
        return doubts

    def add_to_rejected(self, person: Details, cells: list[str], *, slipped: bool) -> None:
        """Only a refusal counts. In a row that has `slipped`, it may be in any column."""
        answer, of_updates = self.columns.read(cells).answer, self._of_updates(cells).answer
        if slipped:
            asks = self.columns.questions or self.columns.statuses
            if answer is OPTED_OUT or (asks and any(map(answers.says_stop, cells))):
                self._add_refusals(person, cells, OPTED_OUT, NOTHING.answer)
        else:
            self._add_refusals(person, cells, answer, of_updates)

    def _of_updates(self, cells: list[str]) -> ColumnAnswer:
        if not self.updates.questions:
            return NOTHING
        said = self.updates.read(cells)
        # There, "false" is what everyone has but those who agreed to updates only.
        return NOTHING if self.is_our_export and said.answer is not YES else said

    def _add_refusals(
        self, person: Details, cells: list[str], answer: ConsentAnswer, of_updates: ConsentAnswer
    ) -> None:
        wants_updates = of_updates is YES
        if answer is OPTED_OUT:
            person.opt_out = self._opt_out(cells, wants_updates)
            if person.opt_out.scope == Scope.ALL or not wants_updates:
                person.updates = UNSURE_OF_UPDATES
        elif answer > YES:
            person.withdraws, person.unsure = answer is NO, answer is not NO
            if not (wants_updates or self._refuses_marketing_alone(cells)):
                person.updates = NO_UPDATES if answer is NO else UNSURE_OF_UPDATES
        if of_updates > YES and person.updates != NO_UPDATES:
            person.updates = NO_UPDATES if of_updates >= NO else UNSURE_OF_UPDATES

    def _refuses_marketing_alone(self, cells: list[str]) -> bool:
        refusals = (said for said in self.columns.each(cells) if said.answer > YES)
        return all(said.column in self.about_marketing for said in refusals)

    def _agreed_before_stopping(self, cells: list[str], of_updates: ConsentAnswer) -> bool:
        """Our own export of someone who stopped only marketing has their opt-in too."""
        has_proof = self._stops_marketing(cells) and self._cell(cells, Role.CONSENT_SOURCE)
        return bool(has_proof) and self.covers_all and of_updates is not YES

    def _opt_in(self, cells: list[str], origin: str) -> OptIn:
        return OptIn(
            self._cell(cells, Role.CONSENT_SOURCE) or origin,
            self._cell(cells, Role.CONSENT_WORDING) or self.plan.consent_wording,
            self._date(self._cell(cells, Role.CONSENT_AT)),
        )

    def _opt_in_to_updates(self, cells: list[str], column: int) -> OptIn:
        origin, at = self._column_in_file(column), self._date(self._cell(cells, Role.UPDATES_AT))
        if not self.shares_proof:
            return OptIn(origin, at=at)
        shared = self._opt_in(cells, self.plan.consent or origin)
        return OptIn(shared.origin, shared.wording, at or shared.at)

    def _opt_out(self, cells: list[str], wants_updates: bool) -> OptOut:
        """Nothing unclear weakens an opt-out: it then covers everything, from now."""
        is_marketing = self._stops_marketing(cells) or (
            wants_updates and self._refuses_marketing_alone(cells)
        )
        return OptOut(Scope.MARKETING if is_marketing else Scope.ALL, self._stop_time(cells).at)

    def _stops_marketing(self, cells: list[str]) -> bool:
        return self._cell(cells, Role.OPT_OUT_SCOPE).lower() == Scope.MARKETING

    def _doubts(self, cells: list[str], said: ColumnAnswer) -> list[str]:
        doubts, name = [], label(self.header, said.column)
        if said.answer is ConsentAnswer.UNCLEAR:
            doubts.append(self._unclear(cells, said.column))
        elif said.column in self.columns.questions:
            doubts += [
                f"{label(self.header, yes.column)} and {name} disagree, so no opt-in is recorded."
                for yes in self.columns.each(cells)
                if yes.answer is YES
            ][:1]
        if said.answer is OPTED_OUT and (doubt := self._stop_time(cells).doubt):
            doubts.append(doubt)
        return doubts

    def _unclear(self, cells: list[str], column: int) -> str:
        return (
            f"“{cells[column][:40]}” in {label(self.header, column)} is not clearly yes, no or"
            " unsubscribed, so no opt-in is recorded."
        )

    def _stop_time(self, cells: list[str]) -> consent_dates.StopTime:
        return consent_dates.of_stop(self.columns.stop_date(cells), self.plan.date_order, self.now)

    def _date(self, cell: str) -> datetime | None:
        return consent_dates.read(cell, self.plan.date_order, self.now) if cell else None

    def _cell(self, cells: list[str], role: Role) -> str:
        return cells[self.places[role]] if role in self.places else ""

    def _column_in_file(self, column: int) -> str:
        return f"{label(self.header, column)} in {self.filename}"
