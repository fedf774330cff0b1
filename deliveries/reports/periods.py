"""Stretches of whole days in the workspace's zone, cut into the steps of a chart."""

import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import Q
from django.utils import dateformat

from core.times import day_start

MOST_BARS = 31


@dataclass(frozen=True)
class Days:
    """From the start of `first` to the end of `last`."""

    first: date
    last: date

    @classmethod
    def until(cls, last: date, count: int) -> "Days":
        return cls(last - timedelta(days=count - 1), last)

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    def __str__(self) -> str:
        last = dateformat.format(self.last, "j M")
        if self.first == self.last:
            return last
        same_month = self.first.replace(day=1) == self.last.replace(day=1)
        first = "j" if same_month else "j M" if self.first.year == self.last.year else "j M Y"
        return f"{dateformat.format(self.first, first)} to {last}"

    @property
    def start(self) -> datetime:
        return day_start(self.first)

    @property
    def end(self) -> datetime:
        return day_start(self.last + timedelta(days=1))

    @property
    def before(self) -> "Days":
        """As many days again, just before these."""
        return Days.until(self.first - timedelta(days=1), len(self))

    @property
    def bars(self) -> list["Days"]:
        """Days, or as few weeks at a time as fit in a chart."""
        weeks = math.ceil(len(self) / MOST_BARS / 7)
        return self.steps(1 if len(self) <= MOST_BARS else 7 * weeks)

    def steps(self, size: int) -> list["Days"]:
        starts = (self.first + timedelta(days=n) for n in range(0, len(self), size))
        return [Days(day, min(day + timedelta(days=size - 1), self.last)) for day in starts]

    def holds(self, field: str) -> Q:
        return Q(**{f"{field}__gte": self.start, f"{field}__lt": self.end})
