"""Amounts and dates in fields, respelled once so that a database can compare them.

A field keeps the text that messages show. Only those that are not plain already get a second
spelling: `₹2,400.00` is `2400.00`, and `25/01/2024 10:30` is `2024-01-25`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from spreadsheets import BadFile, amounts, dates

NUMBER = r"^-?([0-9]{1,100}(\.[0-9]{0,100})?|\.[0-9]{1,100})\Z"
DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
LONGEST = 60

_PLAIN = re.compile(f"{NUMBER}|{DATE}")
_DIGIT = re.compile(r"\d")
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?")
# Spares the slow date parser every address and order number.
_DATE_LIKE = re.compile(
    r"(?:[^\W\d]+\.?,? )?"
    r"(?:\d{1,4}([-/.])\d\d?\1\d{1,4}(?!\d)"
    r"|\d\d?[^\W\d]{0,2}[-/. ]*(?:de |of )?[^\W\d]{3,}[-/., ]+(?:de )?\d\d"
    r"|[^\W\d]{3,}[-. ]+\d\d?\D.*\d{4})"
)


def of_fields(
    fields: Mapping[str, object], orders: Mapping[str, str], earlier: Mapping[str, str]
) -> dict[str, str]:
    """With no order for it, 01/02/2024 keeps the day that it was earlier read as."""
    found = {}
    for key, value in fields.items():
        text = str(value)
        if len(text) > LONGEST or not _DIGIT.search(text) or _PLAIN.match(text):
            continue
        if plain := of_text(text, orders.get(key, "")):
            found[key] = plain
        elif earlier.get(key) in (of_text(text, dates.DAY_FIRST), of_text(text, dates.MONTH_FIRST)):
            found[key] = earlier[key]
    return found


def of_text(text: str, order: str = "") -> str:
    """A plain number or day, or "" if the text is neither."""
    if _DATE_LIKE.match(text):
        return _day(_CLOCK.sub("12:00", text), order)
    amount = amounts.read(text)
    return "" if amount is None else f"{amount:f}"


def date_orders(people: Iterable[Mapping[str, object]], default: str = "") -> dict[str, str]:
    """For each field, whether these people's dates show that the day or the month comes first."""
    columns = defaultdict(list)
    for fields in people:
        for key, value in fields.items():
            columns[key].append(str(value))
    return {key: dates.order_shown_by(set(cells)) or default for key, cells in columns.items()}


@lru_cache(maxsize=20_000)
def _day(text: str, order: str) -> str:
    try:
        return dates.read(text, order).date().isoformat()
    except BadFile:
        return ""
