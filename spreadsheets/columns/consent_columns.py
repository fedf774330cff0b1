"""Which columns are about consent, going by header and values together, and what a row answers.

In doubt, a column can keep someone from being opted in, and can never opt anyone in.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spreadsheets import dates
from spreadsheets.cells import split_list
from spreadsheets.columns import answers, consent_headers, headers
from spreadsheets.columns import consent_words as known
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.columns.consent_headers import Sense, Topic
from spreadsheets.columns.headers import Role
from spreadsheets.columns.phone_columns import label
from spreadsheets.records import Row

QUESTIONS = (Role.CONSENT, Role.OPT_OUT, Role.MAYBE_CONSENT)
_DETAILS = (Role.CONSENT_AT, Role.CONSENT_WORDING, Role.CONSENT_SOURCE, Role.OPT_OUT_AT)


class ColumnAnswer(NamedTuple):
    answer: ConsentAnswer
    column: int


class Note(NamedTuple):
    column: str
    reason: str


def guess(header: Sequence[str], sample: Sequence[Row]) -> list[Role]:
    """Each column's role. The phone is left as a field: `phone_columns` has the say on that."""
    roles: list[Role] = [
        Role.FIELD if role is Role.PHONE else role for role in map(headers.role, header)
    ]
    if is_our_export(header):
        return roles
    return [
        _by_values(name, roles[index], [row.cells[index] for row in sample if row.cells[index]])
        for index, name in enumerate(header)
    ]


def chosen_role(name: str) -> Role:
    """For a column that someone has chosen: a yes under "SMS opt-out" must not opt anyone in."""
    return Role.CONSENT if consent_headers.read(name).sense is Sense.AGREES else Role.OPT_OUT


def date_order(roles: Sequence[Role], rows: Iterable[Row]) -> str:
    dated = (Role.CONSENT_AT, Role.OPT_OUT_AT, Role.OPT_OUT, Role.UPDATES_AT, *headers.ENGAGEMENT)
    columns = [index for index, role in enumerate(roles) if role in dated]
    return dates.order_shown_by(row.cells[index] for row in rows for index in columns)


class ConsentColumns:
    def __init__(self, header: Sequence[str], roles: Sequence[Role]) -> None:
        self.header, self.roles = header, roles
        self.questions = self._columns(*QUESTIONS)
        self.meanings = {index: consent_headers.read(header[index]) for index in self.questions}
        self.stop_dates = self._columns(Role.OPT_OUT_AT)
        # The guess saw only the first rows, and the first "unsubscribed" may be further down.
        fields = [] if is_our_export(header) else self._columns(Role.FIELD, Role.TAGS)
        self.statuses = [index for index in fields if headers.names_status(header[index])]
        self.remarks = [
            index
            for index in fields
            if roles[index] is Role.TAGS
            or headers.is_one_of(header[index], known.REMARKS)
            or (
                headers.mentions(header[index], known.STATUS)
                and headers.mentions(header[index], known.THINGS)
                and not headers.mentions(header[index], known.OTHER_CHANNEL)
            )
        ]
        self._places = {i for i in self.statuses if headers.is_one_of(header[i], known.PLACE)}

    def read(self, cells: Sequence[str]) -> ColumnAnswer:
        """The most cautious of the row's answers, and its column."""
        return max(self.each(cells), default=ColumnAnswer(ConsentAnswer.BLANK, 0))

    def each(self, cells: Sequence[str]) -> list[ColumnAnswer]:
        said = [ColumnAnswer(self._answer(index, cells[index]), index) for index in self.questions]
        for index in self.stop_dates:
            cell = cells[index]
            if _is_dated(cell) or answers.read(cell, asks_opt_out=True) is ConsentAnswer.OPTED_OUT:
                said.append(ColumnAnswer(ConsentAnswer.OPTED_OUT, index))
        for index in self.statuses:
            if not (index in self._places and answers.is_also_a_place(cells[index])):
                said.append(ColumnAnswer(answers.read_status(cells[index]), index))
        for index in self.remarks:
            if cells[index] and any(map(answers.surely_says_stop, split_list(cells[index]))):
                said.append(ColumnAnswer(ConsentAnswer.OPTED_OUT, index))
        return said

    def stop_date(self, cells: Sequence[str]) -> str:
        """When the row opted out, which some tools write under "Unsubscribed" itself."""
        flags = [i for i in self._columns(Role.OPT_OUT) if answers.has_date(cells[i])]
        found = (cells[index] for index in self.stop_dates + flags)
        return next(filter(_is_dated, found), "")

    def about_something_else(self) -> list[int]:
        """The fields that ask permission for another channel or purpose."""
        return [
            index
            for index in self._columns(Role.FIELD)
            if not self.header[index].startswith(headers.FIELD_PREFIX)
            and consent_headers.read(self.header[index]).topic is Topic.OTHER
            and not headers.mentions(self.header[index], known.DATE | known.NOT_ANSWER)
        ]

    def notes(self) -> list[Note]:
        """The columns that someone should look at before they rely on a contact import."""
        reasons = {}
        for index in self._columns(Role.MAYBE_CONSENT):
            topic, sense = self.meanings[index]
            reasons[index] = (
                "may be about permission to message. It opts nobody in, and those with a"
                f" {'no' if sense is Sense.AGREES else 'yes'} in it"
                f" {'lose any' if topic is Topic.LIKELY else 'gain no'} opt-in."
                " If it is consent to WhatsApp messages, choose it (--consent-column)."
                " If it is not, make it a plain field (--field-column)."
            )
        for index in self.about_something_else():
            reasons[index] = (
                "is kept as a field, and not read as consent to WhatsApp messages."
                " If it is that, choose it (--consent-column)."
            )
        return [
            Note(self.header[index], f"{label(self.header, index)} {reason}")
            for index, reason in reasons.items()
        ]

    def _columns(self, *roles: Role) -> list[int]:
        return [index for index, role in enumerate(self.roles) if role in roles]

    def _answer(self, index: int, cell: str) -> ConsentAnswer:
        role, (topic, sense) = self.roles[index], self.meanings[index]
        if role is Role.CONSENT:
            return answers.read(cell)
        if sense is Sense.EITHER and answers.is_yes_or_no(cell):
            return ConsentAnswer.UNCLEAR
        if role is Role.OPT_OUT:
            return answers.read(cell, asks_opt_out=True)
        if answers.says_stop(cell):
            return ConsentAnswer.OPTED_OUT
        answer = answers.read(cell, asks_opt_out=sense is Sense.REFUSES)
        if answer is ConsentAnswer.YES:
            return ConsentAnswer.NOT_OUT
        if answer >= ConsentAnswer.NO:
            return ConsentAnswer.NO if topic is Topic.LIKELY else ConsentAnswer.NONE
        return answer


def _by_values(name: str, role: Role, values: list[str]) -> Role:
    if name.startswith(headers.FIELD_PREFIX) or name in Role.__members__.values():
        return role
    if role is not Role.FIELD and role not in _DETAILS:
        return role
    topic, sense = consent_headers.read(name)
    understood = [value for value in values if answers.is_understood(value)]
    is_count = any(map(answers.is_count, values))
    are_answers = bool(understood) and len(understood) * 2 >= len(values) and not is_count
    if role in _DETAILS and not are_answers:
        return role
    if topic is Topic.CERTAIN:
        # The "on" of "Opted in on WhatsApp" suggests a date, and a "Stop" may be a bus stop.
        if headers.mentions(name, known.NOT_ANSWER) and role is Role.FIELD:
            return Role.MAYBE_CONSENT if are_answers and sense is Sense.AGREES else role
        may_be_dated = sense is Sense.REFUSES and not headers.mentions(name, known.DATE)
        is_dated = may_be_dated and all(map(answers.has_date, values))
        return chosen_role(name) if (understood and not is_count) or is_dated else role
    if consent_headers.is_about_something_else(name) or headers.mentions(name, known.THINGS):
        return Role.FIELD
    if any(map(answers.speaks_for_itself, values)):
        if not name or headers.is_one_of(name, known.STATUS) or headers.names_phone(name):
            return Role.CONSENT
        if are_answers:
            return Role.MAYBE_CONSENT
    if topic is Topic.LIKELY:
        is_detail = headers.mentions(name, known.NOT_ANSWER) and not are_answers
        return Role.FIELD if is_detail or is_count else Role.MAYBE_CONSENT
    if topic is Topic.POSSIBLE and not headers.names_status(name):
        is_unseen = not values and headers.mentions(name, known.CONSENT)
        return Role.MAYBE_CONSENT if are_answers or is_unseen else Role.FIELD
    is_unnamed = not name and not all(map(str.isdigit, values))
    return Role.MAYBE_CONSENT if are_answers and (is_unnamed or topic is Topic.POSSIBLE) else role


def _is_dated(cell: str) -> bool:
    """Databases write "0000-00-00" for no date."""
    return any(map(str.isdigit, cell.replace("0", "")))


def is_our_export(header: Sequence[str]) -> bool:
    """Its own columns say all about consent, and its tags and fields may be older than they."""
    return {"consent", "engagement", "opt_out_scope"} <= set(header)
