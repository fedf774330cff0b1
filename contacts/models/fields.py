"""Conditions on a contact's imported fields, which mean the same on SQLite and PostgreSQL."""

import re
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Case, F, Func, Q, Value, When
from django.db.models.functions import Cast, Coalesce, Left, Lower, Replace, StrIndex
from django.db.models.lookups import Exact, GreaterThan, LessThan, Regex

NUMBER = r"^-?[0-9]{1,15}(\.[0-9]{1,15})?$"
DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
TEXT: "models.TextField[str, str]" = models.TextField()
# Each letter nests one call deeper, and SQLite limits the depth.
MOST_LETTERS = 20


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
    """A field's text. Django's own key lookup reads "007" and "true" as JSON on SQLite."""

    arity = 2
    template = "(%(expressions)s)"
    arg_joiner = " ->> "
    output_field = models.TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        path = "JSON_EXTRACT(%(expressions)s))"
        return self.as_sql(compiler, connection, template=path, arg_joiner=", '$.' || JSON_QUOTE(")


@dataclass(frozen=True)
class FieldCondition:
    field: str
    operator: str
    value: str = ""

    def as_filter(self) -> Q:
        # Never NULL, so that the opposite of a condition holds for those who lack the field.
        text = Coalesce(FieldText(F("fields"), Value(self.field)), Value(""), output_field=TEXT)
        match self.operator:
            case Operator.IS | Operator.IS_NOT:
                test = Q(Exact(_folded(text, self.value), self.value.lower()))
            case Operator.CONTAINS | Operator.LACKS:
                test = Q(
                    GreaterThan(StrIndex(_folded(text, self.value), Value(self.value.lower())), 0)
                )
            case Operator.ABOVE | Operator.BELOW:
                test = self._compared(text)
            case _:
                test = Q(Exact(text, ""))
        negated = self.operator in (Operator.IS_NOT, Operator.LACKS, Operator.FILLED)
        return ~test if negated else test

    def _compared(self, text: Func) -> Q:
        compare = GreaterThan if self.operator == Operator.ABOVE else LessThan
        if re.match(NUMBER, self.value):
            shape, test = NUMBER, compare(Cast(text, models.FloatField()), float(self.value))
        else:
            shape, test = DATE, compare(Left(text, 10), self.value)
        # CASE, since only that keeps PostgreSQL from casting text that is no number.
        return Q(Case(When(Regex(text, shape), then=test), default=False))


def _folded(text: Func, wanted: str) -> Func:
    """Lower case, as far as it matters: a database may know the case of ASCII letters only."""
    for letter in sorted({c for c in wanted.lower() if not c.isascii()})[:MOST_LETTERS]:
        if len(capital := letter.upper()) == 1 and capital != letter:
            text = Replace(text, Value(capital), Value(letter), output_field=TEXT)
    return Lower(text)
