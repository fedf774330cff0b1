"""Dates as files have them. 01/02/2024 is read only when the order is known."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache

from babel.dates import get_month_names
from dateutil import parser, tz

from spreadsheets.columns.vocabulary import fold
from spreadsheets.limits import BadFile

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
# What each makes of 01/02/2024.
ORDERS = [
    ("", "Whatever the file's other dates show"),
    (DAY_FIRST, "1 February"),
    (MONTH_FIRST, "January 2"),
]

_LANGUAGES = ("en", "es", "pt", "id", "fr", "de", "it", "tr", "ru")
_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([-/. ])(\d{1,2})\2(?:\d{4}|\d\d)(?![\d:])")
# The parser would make up whatever is missing from "12", "May 2024" or "10:30".
_PART = re.compile(r"(?<![\d:])\d+(?![\d:])|[^\W\d]{3,}")
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:|$)")
_NO_YEAR = datetime.fromisoformat("0004-01-01")
# The parser reads "GMT+0530" as POSIX does, which is west of Greenwich.
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)", re.I)
# JavaScript names the zone too: "GMT+0530 (India Standard Time)".
_AFTER_OFFSET = re.compile(r"(?<=[+-]\d{4}) \(.*\)$")
SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")


def order_shown_by(cells: Iterable[str]) -> str:
    """The order that a column's own dates prove, as 25/01/2024 does, or ""."""
    pairs = [(int(m[1]), int(m[3])) for cell in cells if (m := _NUMERIC.search(cell[:60]))]
    shown = {DAY_FIRST for first, _ in pairs if first > 12}
    shown |= {MONTH_FIRST for _, second in pairs if second > 12}
    return shown.pop() if len(shown) == 1 else ""


@lru_cache(maxsize=4096)
def read(cell: str, order: str = "") -> datetime:
    """The moment, naive unless the cell gives an offset. Raises `BadFile` rather than guess."""
    if re.fullmatch(r"\d{5}(\.\d+)?", cell):  # A spreadsheet's count of days.
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86400))
    if re.fullmatch(r"1\d{9}(\d{3}){0,2}(\.\d+)?", cell):  # Seconds since 1970, or parts of one.
        return datetime.fromtimestamp(int(cell[:10]), UTC)
    if _ISO.match(cell):  # The parser is far slower.
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
    text = _BEFORE_OFFSET.sub("", _AFTER_OFFSET.sub("", cell[:120]))
    day_first = _is_day_first(text, order)
    moment: datetime
    try:
        moment = _parser().parse(text, default=_NO_YEAR, dayfirst=day_first, tzinfos=_zone)
        moment.utcoffset()
    except (ValueError, ArithmeticError):
        moment = _NO_YEAR
    is_whole = len(_PART.findall(text)) >= 3 or re.match(r"\d{8}", text)
    if moment.year <= _NO_YEAR.year or not is_whole:
        raise BadFile(f"“{cell[:40]}” is not a date. Write it like 2024-01-31.")
    return moment


def _is_day_first(text: str, order: str) -> bool:
    if not (match := _NUMERIC.search(text)):
        return False
    first, second = int(match[1]), int(match[3])
    order = order or (DAY_FIRST if match[2] == "." else order_shown_by([text]))
    if not order and first != second and max(first, second) <= 12:
        raise BadFile(
            f"“{text}” could have the day or the month first."
            " Write it like 2024-01-31, or choose the order (--date-order)."
        )
    if (month := first if order == MONTH_FIRST else second) > 12:
        raise BadFile(f"“{text}” is not a date: it has {month} where the month should be.")
    return order != MONTH_FIRST


def _zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
    """A bare "IST" or "CST" is several zones, so it counts for nothing."""
    return None if offset is None else tz.tzoffset(None, offset)


class _Words(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "de", "del", "er", "um", "à", "às"]

    def month(self, name: str) -> int | None:
        return None if name.isdigit() else _months().get(fold(name))


@cache
def _months() -> dict[str, int]:
    return {"mrz": 3, "agt": 8, "setiembre": 9} | {
        spelling: number
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
        for spelling in (fold(name), fold(name)[:4])
    }


@cache
def _parser() -> parser.parser:
    return parser.parser(_Words())
