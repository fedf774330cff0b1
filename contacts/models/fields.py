"""Conditions on a contact's imported fields, which mean the same on SQLite and PostgreSQL."""

import re
from dataclasses import dataclass
from glob import escape as escape_glob
from typing import Any

from django.db import models
from django.db.models import BooleanField, F, FloatField, Func, Q, TextField, Value
from django.db.models.functions import Cast, Left, Lower, StrIndex
from django.db.models.lookups import Exact, GreaterThan, LessThan, Regex

NUMBER = r"^-?[0-9]{1,15}(\.[0-9]{1,15})?\Z"
DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
DATE_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*"


class Operator(models.TextChoices):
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

    def __init__(self, key: str) -> None:
        super().__init__(F("fields"), Value(key), output_field=TextField())
        self.key = key

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        column, _ = compiler.compile(self.source_expressions[0])
        if self.key.isascii():
            return f"COALESCE(JSON_EXTRACT({column}, %s), '')", [f'$."{self.key}"']
        # Slower, but a path does not find a key that is stored with escapes.
        return f"COALESCE((SELECT value FROM JSON_EACH({column}) WHERE key = %s), '')", [self.key]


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
        # SQLite casts anything, and its patterns run in Python, so the cheap test goes first.
        return IfShaped(*reversed(self.source_expressions)).as_sql(compiler, connection)


@dataclass(frozen=True)
class FieldCondition:
    field: str
    operator: str
    value: str = ""

    def as_filter(self) -> Q:
        text = FieldText(self.field)
        match self.operator:
            case Operator.IS | Operator.IS_NOT:
                test = self._has(text, whole=True)
            case Operator.CONTAINS | Operator.LACKS:
                test = self._has(text, whole=False)
            case Operator.ABOVE | Operator.BELOW:
                test = self._compared(text)
            case _:
                test = Q(Exact(text, ""))
        negated = self.operator in (Operator.IS_NOT, Operator.LACKS, Operator.FILLED)
        return ~test if negated else test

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

    def _compared(self, text: Func) -> Q:
        compare = GreaterThan if self.operator == Operator.ABOVE else LessThan
        if re.match(NUMBER, self.value):
            test = compare(Cast(text, FloatField()), float(self.value))
            return Q(IfShaped(Regex(text, NUMBER), test))
        day = Left(text, len("2027-01-31"))
        return Q(Matches(text, DATE, DATE_GLOB), compare(day, self.value))


def _either_case(letter: str) -> str:
    cases = {case for case in (letter, letter.lower(), letter.upper()) if len(case) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 else ""
