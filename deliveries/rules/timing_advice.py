"""Which retry timing a workspace's own retries favour, if they show it beyond chance."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from deliveries.rules.intervals import wilson

FEWEST = 30
MOST, FEW = 0.8, 0.1


class Retries(NamedTuple):
    """Those that went this many whole days after the person was first refused."""

    day: int
    sent: int
    arrived: int
    second: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        return wilson(self.arrived, self.sent) if self.sent >= FEWEST else (0, 1)


class Finding(StrEnum):
    EARLY_IS_ENOUGH = auto()
    LATE_IS_BETTER = auto()
    LATE_IS_USELESS = auto()
    STILL_LIFTING = auto()


class Advice(NamedTuple):
    finding: Finding
    evidence: Retries


def advise(history: Sequence[Retries], soon_ends: int) -> Advice | None:
    """`soon_ends` is the day of this offer's last retry under soon. Spread goes on after it."""
    for day in by_day(history):
        if day.day <= soon_ends and day.bounds[0] >= MOST:
            return Advice(Finding.EARLY_IS_ENOUGH, day)
    early = pooled(soon_ends, (one for one in history if one.day <= soon_ends))
    late = pooled(soon_ends + 1, (one for one in history if one.day > soon_ends))
    if late.bounds[0] > early.bounds[1]:
        return Advice(Finding.LATE_IS_BETTER, late)
    if late.bounds[1] <= FEW:
        return Advice(Finding.LATE_IS_USELESS, late)
    # A second retry that arrives proves that the limit lifted after the first.
    again = pooled(soon_ends, (one for one in history if one.second and one.day >= soon_ends))
    if again.bounds[0] > FEW and again.bounds[1] < MOST:
        return Advice(Finding.STILL_LIFTING, again)
    return None


def by_day(history: Sequence[Retries]) -> list[Retries]:
    days = sorted({one.day for one in history})
    return [pooled(day, (one for one in history if one.day == day)) for day in days]


def pooled(day: int, groups: Iterable[Retries]) -> Retries:
    groups = list(groups)
    return Retries(day, sum(one.sent for one in groups), sum(one.arrived for one in groups))
