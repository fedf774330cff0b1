"""Dates as files have them. 01/02/2024 is read only when the order is known."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta

from django.utils import timezone

from optouts.common.refusals import Refusal
from spreadsheets.vocabulary import fold

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
# The file may come from a time zone that is already in tomorrow.
LEEWAY = timedelta(days=1)

_NUMERIC = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)(?!\d),?\s*(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)[Tt,]?\s*(.*)")
_DAY_MONTH = re.compile(r"(\d{1,2})(?:st|nd|rd|th)?[-. ]+(\D+?)[-., ]+(\d{4}|\d\d)(?!\d),?\s*(.*)")
_MONTH_DAY = re.compile(r"(\D+?)[. ]+(\d{1,2})(?:st|nd|rd|th)?,? (\d{4})(?!\d),?\s*(.*)")
_CLOCK = re.compile(
    r"(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt)?\s*([+-]\d\d(?::?\d\d)?)?", re.I
)
# How each month's name starts, in the languages that write it in Latin letters.
_MONTHS = [
    ("jan", "ene"),
    ("feb", "fev"),
    ("mar", "mrz"),
    ("apr", "abr", "avr"),
    ("may", "mai", "mei"),
    ("jun", "juin"),
    ("jul", "juil"),
    ("aug", "ago", "agu", "aou"),
    ("sep", "set"),
    ("oct", "out", "okt"),
    ("nov",),
    ("dec", "dic", "dez", "des"),
]


def order_shown_by(cells: Iterable[str]) -> str:
    """The order that a column's own dates prove, as 25/01/2024 does, or ""."""
    pairs = [(int(m[1]), int(m[3])) for cell in cells if (m := _NUMERIC.fullmatch(cell))]
    shown = {DAY_FIRST for first, _ in pairs if first > 12}
    shown |= {MONTH_FIRST for _, second in pairs if second > 12}
    return shown.pop() if len(shown) == 1 else ""


def read(cell: str, order: str, now: datetime) -> datetime:
    """A moment that is not after now. One with no offset is in the workspace's time zone."""
    try:
        moment = _parse(cell[:60], order)
        if timezone.is_naive(moment):
            moment = moment.replace(tzinfo=timezone.get_default_timezone())
        moment = moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise Refusal(f"“{cell[:40]}” is not a date. Write it like 2024-01-31.") from None
    if moment < EARLIEST:
        raise Refusal(f"The date “{cell[:40]}” is too long ago to be right.")
    if moment > now + LEEWAY:
        raise Refusal(f"The date “{cell[:40]}” is in the future.")
    return min(moment, now)


def read_latest(cell: str, order: str, now: datetime) -> datetime:
    """As `read`, but a day alone means its end, so that no START on that day outranks it."""
    moment = read(cell, order, now).astimezone(timezone.get_default_timezone())
    if ":" not in cell and moment.time() == time.min:
        moment = datetime.combine(moment, time.max, moment.tzinfo)
    return min(moment.astimezone(UTC), now)


def _parse(text: str, order: str) -> datetime:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):  # A spreadsheet's count of days.
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(float(text) * 86400))
    if re.fullmatch(r"1\d{9}(\d{3})?", text):  # Seconds or milliseconds since 1970.
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if match := _YEAR_FIRST.fullmatch(text):
        return _moment(match[1], int(match[2]), int(match[3]), match[4])
    if match := _NUMERIC.fullmatch(text):
        first, second = int(match[1]), int(match[3])
        order = order or (DAY_FIRST if match[2] == "." else order_shown_by([text]))
        if not order and first != second and max(first, second) <= 12:
            raise Refusal(
                f"“{text}” could have the day or the month first."
                " Write it like 2024-01-31, or choose the order (--date-order)."
            )
        day, month = (second, first) if order == MONTH_FIRST else (first, second)
        return _moment(match[4], month, day, match[5])
    if match := _DAY_MONTH.fullmatch(text):
        return _moment(match[3], _month(match[2]), int(match[1]), match[4])
    if match := _MONTH_DAY.fullmatch(text):
        return _moment(match[3], _month(match[1]), int(match[2]), match[4])
    return datetime.fromisoformat(text)


def _month(name: str) -> int:
    word = fold(name).removeprefix("de ")
    return next((number for number, starts in enumerate(_MONTHS, 1) if word.startswith(starts)), 0)


def _moment(year: str, month: int, day: int, clock: str) -> datetime:
    date = f"{year if len(year) == 4 else '20' + year}-{month:02}-{day:02}"
    if not clock:
        return datetime.fromisoformat(date)
    if not (match := _CLOCK.fullmatch(clock)):
        raise ValueError(clock)
    hour = int(match[1])
    if match[4]:
        hour = hour % 12 + (12 if match[4].lower() == "pm" else 0)
    offset = match[6] or ("Z" if match[5] else "")
    return datetime.fromisoformat(f"{date}T{hour:02}:{match[2]}{match[3] or ''}{offset}")
