"""How many first sends WhatsApp will withhold, judged by how earlier campaigns fared.

A person's chance is their group's rate times their country's factor. The interval comes from
how far that rule missed each earlier campaign when it was fitted without that campaign.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import ceil, exp, floor, hypot, log, sqrt
from typing import NamedTuple

LATELY = timedelta(days=30)
EXEMPT = "exempt"
IN_WINDOW = "in_window"

FEWEST_SENDS = 300
MOST_CAMPAIGNS = 12
# A huge campaign is still one day's luck, so none counts for more than this many people.
HEAVIEST_CAMPAIGN = 2000
# A small group leans on the average, as if it also had this many average people.
GROUP_BALLAST = 20
# A country starts as average, as if this many of its messages had been withheld as expected.
COUNTRY_BALLAST = 10
# Counted as one more miss, so that a few campaigns that happened to agree do not look certain.
ASSUMED_MISS = 0.3
LEAST_UNLIKELY = 0.3

# The interval is meant to hold nine times in ten. Student's t, by the number of misses seen.
_T = (2.92, 2.92, 2.35, 2.13, 2.02, 1.94, 1.89, 1.86, 1.83, 1.81, 1.80, 1.78, 1.77)
_Z = 1.645


class Cell(NamedTuple):
    """People whom the model cannot tell apart."""

    group: str
    country: str = ""


class Count(NamedTuple):
    tried: int
    withheld: int


class Interval(NamedTuple):
    low: int
    mid: int
    high: int


Tally = Mapping[Cell, Count]


def withheld_lately(last_withheld_at: datetime | None, now: datetime) -> bool:
    return last_withheld_at is not None and now < last_withheld_at + LATELY


def cell_of(tier: str, country: str, *, lately: bool, in_window: bool, exempt: bool) -> Cell:
    if exempt:
        return Cell(EXEMPT)
    if in_window:
        return Cell(IN_WINDOW)
    return Cell(f"{tier}+withheld" if lately else str(tier), country)


@dataclass(frozen=True)
class Model:
    average: float
    rates: dict[str, float]
    countries: dict[str, float]
    campaigns: int = 0
    sends: int = 0
    # How far a whole campaign may stray from its forecast, as the log of a ratio.
    margin: float = 0

    def chance(self, cell: Cell) -> float:
        rate = self.rates.get(cell.group, _prior(cell.group, self.average))
        return min(rate * self.countries.get(cell.country, 1), 1)

    @property
    def unlikely_from(self) -> float:
        return max(LEAST_UNLIKELY, 2 * self.average)

    def is_unlikely(self, cell: Cell) -> bool:
        return self.chance(cell) >= self.unlikely_from

    def expect(self, people: Mapping[Cell, int], scale: float = 1) -> Interval:
        """Each of these people stands for `scale` people, where they are a sample."""
        mid = variance = 0.0
        for cell, count in people.items():
            chance = self.chance(cell)
            mid += scale * count * chance
            variance += scale * count * (chance * (1 - chance) + (scale - 1) * chance**2)
        luck = _Z * sqrt(variance)
        low = mid - hypot(mid * (1 - exp(-self.margin)), luck)
        high = mid + hypot(mid * (exp(self.margin) - 1), luck)
        everyone = round(scale * sum(people.values()))
        return Interval(max(floor(low), 0), round(mid), min(ceil(high), everyone))


def fit(newest_first: Sequence[Tally]) -> Model | None:
    """The model, from one tally a campaign. None means that there is too little history."""
    history = list(newest_first[:MOST_CAMPAIGNS])
    sends = sum(total(tally).tried for tally in history)
    if sends < FEWEST_SENDS:
        return None
    return replace(_rates(history), campaigns=len(history), sends=sends, margin=_margin(history))


def total(tally: Tally) -> Count:
    return Count(sum(c.tried for c in tally.values()), sum(c.withheld for c in tally.values()))


def people_of(tally: Tally) -> dict[Cell, int]:
    return {cell: count.tried for cell, count in tally.items()}


def _prior(group: str, average: float) -> float:
    return 0 if group in (EXEMPT, IN_WINDOW) else average


def _rates(history: Sequence[Tally]) -> Model:
    tried: dict[Cell, float] = defaultdict(float)
    withheld: dict[Cell, float] = defaultdict(float)
    for tally in history:
        weight = HEAVIEST_CAMPAIGN / max(total(tally).tried, HEAVIEST_CAMPAIGN)
        for cell, count in tally.items():
            tried[cell] += weight * count.tried
            withheld[cell] += weight * count.withheld

    capped = [cell for cell in tried if cell.group not in (EXEMPT, IN_WINDOW)]
    # The half keeps "none withheld so far" from reading as "none ever will be".
    average = (sum(withheld[c] for c in capped) + 0.5) / (sum(tried[c] for c in capped) + 1)
    rates = {}
    for group in {cell.group for cell in tried}:
        cells = [cell for cell in tried if cell.group == group]
        seen = sum(withheld[cell] for cell in cells) + GROUP_BALLAST * _prior(group, average)
        rates[group] = seen / (sum(tried[cell] for cell in cells) + GROUP_BALLAST)

    actual: dict[str, float] = defaultdict(lambda: COUNTRY_BALLAST)
    expected: dict[str, float] = defaultdict(lambda: COUNTRY_BALLAST)
    for cell in capped:
        if cell.country:
            actual[cell.country] += withheld[cell]
            expected[cell.country] += tried[cell] * rates[cell.group]
    return Model(average, rates, {code: actual[code] / expected[code] for code in actual})


def _margin(history: list[Tally]) -> float:
    squares = []
    for index, tally in enumerate(history if len(history) > 1 else []):
        model = _rates(history[:index] + history[index + 1 :])
        expected = sum(count.tried * model.chance(cell) for cell, count in tally.items())
        actual = total(tally).withheld
        if max(actual, expected) >= 5:
            # Part of a miss is the luck of single people, which `expect` adds for itself.
            squares.append(
                log((actual + 1) / (expected + 1)) ** 2 - 1 / (max(actual, expected) + 1)
            )
    variance = (max(sum(squares), 0) + ASSUMED_MISS**2) / (len(squares) + 1)
    # Rates that rest on a handful of withheld messages are themselves unsure.
    variance += 1 / (sum(total(tally).withheld for tally in history) + 1)
    return _T[len(squares)] * sqrt(variance)
