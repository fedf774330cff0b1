"""Turns phonenumbers' lists of time zones into today's names, the likeliest first."""

from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

# Any fixed day will do: it only has to put zones in order from west to east.
_SOME_DAY = datetime(2026, 1, 15, tzinfo=UTC)


@cache
def arrange(names: tuple[str, ...], country: str) -> tuple[str, ...]:
    countries = _countries()
    modern = (name if name in countries else _renames().get(name, "") for name in names)
    known = list(dict.fromkeys(name for name in modern if name in countries))
    if not known:
        return ()
    own = [name for name in known if countries[name] == country]
    middle = _middle(own or known)
    return (middle, *(name for name in known if name != middle))


@cache
def of_country(country: str) -> tuple[str, ...]:
    return tuple(name for name, code in _countries().items() if code == country)


def _middle(names: list[str]) -> str:
    ordered = sorted(names, key=_standard_offset)
    pair = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    # Of two, take the one that IANA lists first: Madrid, not the Canaries.
    return min(pair, key=list(_countries()).index)


def _standard_offset(name: str) -> timedelta:
    local = _SOME_DAY.astimezone(ZoneInfo(name))
    return (local.utcoffset() or timedelta()) - (local.dst() or timedelta())


@cache
def _countries() -> dict[str, str]:
    """Each current zone's country, in IANA's order."""
    return {row[2]: row[0] for row in _rows("zone.tab")}


@cache
def _renames() -> dict[str, str]:
    return {row[2]: row[1] for row in _rows("tzdata.zi") if row[0] == "L"}


def _rows(filename: str) -> list[list[str]]:
    lines = files("tzdata.zoneinfo").joinpath(filename).read_text("utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]
