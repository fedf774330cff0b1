"""Times and figures in words."""

from datetime import datetime, timedelta, tzinfo
from itertools import pairwise

from django.utils import dateformat, timezone

from core import clock

NOTHING = "–"
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


def when(moment: datetime | None, zone: tzinfo | None = None) -> str:
    """Like "Saturday 18:04 IST" in the days ahead; a date wherever a weekday could mislead."""
    if not moment:
        return NOTHING
    local = timezone.localtime(moment, zone)
    today = timezone.localtime(clock.now(), zone).date()
    if 0 <= (local.date() - today).days < 7:
        day = "l"
    else:
        day = "D j M," if local.year == today.year else "j M Y,"
    return f"{dateformat.format(local, f'{day} H:i')} {_zone_name(local)}"


def stamp(moment: datetime | None, zone: tzinfo | None = None) -> str:
    """Like "9 Jan 2027, 18:04 IST": for records, and for text that is read later."""
    if not moment:
        return NOTHING
    local = timezone.localtime(moment, zone)
    return f"{dateformat.format(local, 'j M Y, H:i')} {_zone_name(local)}"


def zone_name() -> str:
    return _zone_name(timezone.localtime(clock.now()))


def _zone_name(local: datetime) -> str:
    # Many zones have no abbreviation, only an offset such as "-03".
    name = local.tzname() or ""
    return f"UTC{name}" if name.startswith(("+", "-")) else name


def duration(length: timedelta | None) -> str:
    """Like "2 hours 5 minutes": the largest unit, and the next one."""
    if not isinstance(length, timedelta):
        return NOTHING
    seconds = int(length.total_seconds())
    for (unit, size), (lesser, lesser_size) in pairwise(_UNITS):
        if seconds >= size:
            rest = seconds % size // lesser_size
            return counted(seconds // size, unit) + (f" {counted(rest, lesser)}" if rest else "")
    return counted(seconds, "second") if seconds > 0 else "under a second"


def number(count: int | None) -> str:
    return f"{count:,}" if isinstance(count, int | float) else NOTHING


def counted(count: int, noun: str) -> str:
    """Like "1 retry" or "1,200 retries", given "retry,retries". A lone noun takes an s."""
    one, _, many = noun.partition(",")
    return f"{number(count)} {one if count == 1 else many or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person,people")


def percent(part: float | None, whole: float | None = 1) -> str:
    """A share, which is never rounded to none or to all unless it is."""
    if not isinstance(part, int | float) or not whole:
        return NOTHING
    share = 100 * part / whole
    if 0 < share < 0.1:
        return "<0.1%"
    if 99.9 < share < 100:
        return ">99.9%"
    return f"{share:.1f}".removesuffix(".0") + "%"


def width(part: float | None, whole: float | None = 1) -> str:
    """A share as a CSS length."""
    return f"{100 * part / whole:.2f}%" if part and whole else "0%"
