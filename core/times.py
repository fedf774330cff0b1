"""Times as people type them, on a page, in a command or to the API."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

from core.refusals import Refusal

YEARS = range(1970, 2201)
SECONDS_IN = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
LONGEST_DURATION = timedelta(days=365)
_AMOUNT = r"([0-9]{1,9}) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?) ?"


def parse_time(typed: str | date, *, end_of_day: bool = False, years: range = YEARS) -> datetime:
    """ISO 8601. With no offset, it is in the workspace's time zone.

    A date alone is the start of that day, or with `end_of_day` its last second.
    """
    value = _from_text(typed) if isinstance(typed, str) else typed
    if value.year not in years:
        raise Refusal(f"The year {value.year} cannot be meant. Check the date.")
    if not isinstance(value, datetime):
        return day_end(value) if end_of_day else day_start(value)
    if value.tzinfo is None:
        zone = timezone.get_default_timezone()
        if zone.utcoffset(value.replace(fold=0)) != zone.utcoffset(value.replace(fold=1)):
            raise Refusal(
                f"{value:%Y-%m-%d %H:%M} comes twice or not at all in {zone}, as the clocks"
                " change then. Choose another time, or add its offset from UTC."
            )
        value = value.replace(tzinfo=zone)
    return value.astimezone(UTC)


def parse_duration(typed: str | timedelta) -> timedelta:
    """Like "30m", "2h", "3d" or "1 day 12 hours". Only 0 needs no unit."""
    if isinstance(typed, timedelta):
        return typed
    text = " ".join(typed.lower().split())
    if len(text) > 40 or not re.fullmatch(f"0|(?:{_AMOUNT})+", text):
        raise Refusal(f"{typed[:40]!r} is not a length of time. Give it as 30m, 2h or 3d.")
    seconds = sum(int(count) * SECONDS_IN[unit[0]] for count, unit in re.findall(_AMOUNT, text))
    if seconds > LONGEST_DURATION.total_seconds():
        raise Refusal(f"{typed} is too long. The most is {short_duration(LONGEST_DURATION)}.")
    return timedelta(seconds=seconds)


def short_duration(length: timedelta) -> str:
    """As `parse_duration` reads it, in the largest unit that is exact."""
    seconds = int(length.total_seconds())
    unit = next(unit for unit in SECONDS_IN if seconds % SECONDS_IN[unit] == 0)
    return f"{seconds // SECONDS_IN[unit]}{unit}" if seconds else "0"


def day_start(day: date) -> datetime:
    """Where the clocks skip midnight, this is the moment when they jump."""
    return datetime.combine(day, time.min, timezone.get_default_timezone()).astimezone(UTC)


def day_end(day: date) -> datetime:
    return day_start(day + timedelta(days=1)) - timedelta(seconds=1)


def _from_text(text: str) -> date:
    for kind in (date, datetime):
        with suppress(ValueError):
            return kind.fromisoformat(text.strip().upper())
    raise Refusal(
        f"{text[:40]!r} is not a time. Give a date and time as in ISO 8601, or a date alone:"
        " 2027-01-08T18:00, 2027-01-08T18:00+05:30 or 2027-01-08."
    )
