"""Conditions on a contact's imported fields, which mean the same on SQLite and PostgreSQL."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from glob import escape as escape_glob
from typing import Any

from django.db import models
from django.db.models import BooleanField, F, FloatField, Func, Q, TextField, Value
from django.db.models.functions import Cast, Left, Lower, StrIndex
from django.db.models.lookups import Exact, GreaterThan, LessThan, Range

from contacts import plain_values
from contacts.plain_values import DATE, NUMBER

ANY_NUMBER = r"^-?([0-9]+\.?[0-9]*|\.[0-9]+)\Z"
DATE_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*"


class FieldOperator(models.TextChoices):
    IS = "is", "is"
    IS_NOT = "is_not", "is not"
    CONTAINS = "contains", "contains"
    LACKS = "lacks", "does not contain"
    ABOVE = "above", "is more than, or after"
    BELOW = "below", "is less than, or before"
    FILLED = "filled", "is filled in"
    EMPTY = "empty", "is empty"


class FieldText(Func):
    """A field's text. Never NULL, so that a condition's opposite holds for those who lack it.

    Django's own key lookup takes the key "7" for an index, and "true" for JSON on SQLite.
    """

    template = "COALESCE(%(expressions)s::text, '')"
    arg_joiner = " ->> "

    def __init__(self, key: str, column: str = "fields") -> None:
        super().__init__(F(column), Value(key), output_field=TextField())
        self.key = key

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        column, _ = compiler.compile(self.source_expressions[0])
        if self.key.isascii():
            return f"COALESCE(JSON_EXTRACT({column}, %s), '')", [f'$."{self.key}"']
        # Slower, but a path does not find a key that is stored with escapes.
        return f"COALESCE((SELECT value FROM JSON_EACH({column}) WHERE key = %s), '')", [self.key]


class IsNumber(Func):
    output_field = BooleanField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        text, params = compiler.compile(self.source_expressions[0])
        if connection.vendor != "sqlite":
            # `NUMBER` limits the digits itself, which makes PostgreSQL many times slower.
            return f"({text} ~ %s AND LENGTH({text}) < 203)", [*params, ANY_NUMBER, *params]
        # SQLite would run the pattern in Python. To it, only a number equals its own cast.
        return f"(CAST({text} AS NUMERIC) = {text} AND {text} NOT GLOB '*[^0-9.-]*')", params * 3


class Matches(Func):
    """Whether a text fits a regular expression, or a glob that says the same.

    SQLite gets the glob, as it runs a regular expression in Python, several times slower.
    """

    template = "(%(expressions)s)"
    arg_joiner = " ~ "
    output_field = BooleanField()

    def __init__(self, text: Func, regex: str, glob: str) -> None:
        super().__init__(text, Value(regex))
        self.glob = glob

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        text, params = compiler.compile(self.source_expressions[0])
        return f"({text} GLOB %s)", [*params, self.glob]


class IfShaped(Func):
    """A test that holds only for text of the right shape. PostgreSQL must not cast any other."""

    template = "CASE WHEN %(expressions)s ELSE FALSE END"
    arg_joiner = " THEN "
    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        # SQLite casts anything, so the cheap test goes first.
        return IfShaped(*reversed(self.source_expressions)).as_sql(compiler, connection)


@dataclass(frozen=True)
class FieldCondition:
    field: str
    operator: str
    value: str = ""

    def as_filter(self) -> Q:
        text = FieldText(self.field)
        match self.operator:
            case FieldOperator.IS | FieldOperator.IS_NOT:
                test = self._same_day() or self._has(text, whole=True)
            case FieldOperator.CONTAINS | FieldOperator.LACKS:
                test = self._has(text, whole=False)
            case FieldOperator.ABOVE | FieldOperator.BELOW:
                test = _in_either_spelling(self.field, self._compared)
            case _:
                test = Q(Exact(text, ""))
        negated = self.operator in (FieldOperator.IS_NOT, FieldOperator.LACKS, FieldOperator.FILLED)
        return ~test if negated else test

    @property
    def is_about_numbers(self) -> bool:
        return bool(re.match(NUMBER, self.value))

    def unread(self) -> Q:
        """Those whose value is neither more nor less than this one, for want of being read."""
        return ~(
            _in_either_spelling(self.field, self._is_readable) | Q(Exact(FieldText(self.field), ""))
        )

    def _is_readable(self, text: Func) -> Q:
        return Q(IsNumber(text) if self.is_about_numbers else Matches(text, DATE, DATE_GLOB))

    def _has(self, text: Func, *, whole: bool) -> Q:
        wanted = self.value.lower()
        if any(not letter.isascii() and letter != letter.upper() for letter in wanted):
            # A database may know the case of ASCII letters only, so spell out both.
            regex = "".join(_either_case(letter) or re.escape(letter) for letter in self.value)
            glob = "".join(_either_case(letter) or escape_glob(letter) for letter in self.value)
            if whole:
                return Q(Matches(text, f"^{regex}$", glob))
            return Q(Matches(text, regex, f"*{glob}*"))
        if whole:
            return Q(Exact(Lower(text), wanted))
        return Q(GreaterThan(StrIndex(Lower(text), Value(wanted)), 0))

    def _same_day(self) -> Q | None:
        day = "" if ":" in self.value else plain_values.of_text(self.value)
        if not re.match(DATE, day):
            return None
        return _in_either_spelling(self.field, lambda text: Q(Exact(Left(text, len(day)), day)))

    def _compared(self, text: Func) -> Q:
        compare = GreaterThan if self.operator == FieldOperator.ABOVE else LessThan
        if self.is_about_numbers:
            return Q(IfShaped(IsNumber(text), compare(Cast(text, FloatField()), float(self.value))))
        return Q(compare(Left(text, len("2027-01-31")), self.value)) & self._is_readable(text)


def between_days(field: str, first: date | None, last: date) -> Q:
    """Those whose field is a date from the first day to the last, both included."""
    days = [Value((first or date.min).isoformat()), Value(last.isoformat())]
    return _in_either_spelling(
        field,
        lambda text: Q(Range(Left(text, len("2027-01-31")), days), Matches(text, DATE, DATE_GLOB)),
    )


def _in_either_spelling(field: str, test: Callable[[Func], Q]) -> Q:
    """`test` must fail on blank text. Most contacts have nothing respelt, which is quick to see."""
    respelt = ~Q(plain_fields={}) & test(FieldText(field, "plain_fields"))
    return test(FieldText(field)) | respelt


def _either_case(letter: str) -> str:
    cases = {case for case in (letter, letter.lower(), letter.upper()) if len(case) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 else ""
