"""The forecast, tested on campaigns that it has not seen: `make bench ARGS=forecast`.

Simulated shops send campaigns to the sandbox's people. Each is forecast from the earlier ones
alone, by the product's model and by a flat average of the same campaigns.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from random import Random
from statistics import mean, median
from typing import NamedTuple

from contacts.engagement import Tier, tier
from deliveries.rules import forecast
from deliveries.rules.forecast import Cell, Count, Interval, Tally
from whatsapp.phones import is_limit_exempt
from whatsapp.sandbox.population import REALISTIC, WITHHELD, FakePeople

START = datetime(2027, 1, 8, 12, tzinfo=UTC)
GAP = timedelta(days=7)
PREFIXES = {"IN": "+9190000", "BR": "+55419800", "GB": "+4474001"}
COUNTRIES = ["IN"] * 7 + ["BR"] * 2 + ["GB"]


@dataclass
class Customer:
    phone: str
    country: str
    engaged_at: datetime | None = None
    withheld_at: datetime | None = None
    delivered: int = 0

    def tier(self, now: datetime) -> Tier:
        return tier(self.engaged_at, self.delivered, now)

    def cell(self, now: datetime) -> Cell:
        lately = forecast.withheld_lately(self.withheld_at, now)
        exempt = is_limit_exempt(self.country)
        return forecast.cell_of(
            self.tier(now), self.country, lately=lately, in_window=False, exempt=exempt
        )


Audience = Callable[[Customer, datetime], bool]
EVERYONE: list[Audience] = [lambda customer, now: True]
VARIED: list[Audience] = [
    *EVERYONE,
    lambda customer, now: customer.tier(now) == Tier.ENGAGED,
    lambda customer, now: customer.tier(now) != Tier.ENGAGED,
    lambda customer, now: customer.country != "IN",
]


class World(NamedTuple):
    audiences: list[Audience]
    # How much the pressure on people's inboxes differs between campaigns, as a log's deviation.
    swing: float
    # Halfway through, the pressure is multiplied by this for good.
    shift: float = 1


WORLDS = {
    "Varied audiences, steady pressure": World(VARIED, 0),
    "Varied audiences, pressure swings by 25%": World(VARIED, 0.25),
    "Varied audiences, pressure swings by 50%": World(VARIED, 0.5),
    "Varied audiences, pressure doubles halfway": World(VARIED, 0.1, shift=2),
    "One audience, pressure swings by 25%": World(EVERYONE, 0.25),
}


class Trial(NamedTuple):
    actual: int
    expected: Interval
    flat: float


class Score(NamedTuple):
    campaigns: int
    # All the misses, as a share of all that was withheld.
    error: float
    flat_error: float
    coverage: float
    width: float


def trials(world: World, size: int, campaigns: int, seed: int) -> Iterator[Trial]:
    draws, people = Random(seed), FakePeople(REALISTIC, seed)
    countries = draws.choices(COUNTRIES, k=size)
    customers = [Customer(f"{PREFIXES[code]}{n:05}", code) for n, code in enumerate(countries)]
    history: list[Tally] = []
    for number in range(campaigns):
        now, pressure = START + GAP * number, draws.lognormvariate(0, world.swing)
        pressure *= world.shift if number >= campaigns / 2 else 1
        people.population = replace(REALISTIC, capped=min(REALISTIC.capped * pressure, 0.9))
        wanted, share = draws.choice(world.audiences), draws.uniform(0.4, 1)
        audience = [one for one in customers if wanted(one, now) and draws.random() < share]
        if not audience:
            continue
        model, tally = forecast.fit(history), _send(people, audience, now)
        if model:
            past = [forecast.total(earlier) for earlier in history[: forecast.MOST_CAMPAIGNS]]
            rate = sum(count.withheld for count in past) / sum(count.tried for count in past)
            expected = model.expect(forecast.people_of(tally))
            yield Trial(forecast.total(tally).withheld, expected, rate * len(audience))
        history.insert(0, tally)


def _send(people: FakePeople, audience: list[Customer], now: datetime) -> Tally:
    tried: Counter[Cell] = Counter()
    withheld: Counter[Cell] = Counter()
    for customer in audience:
        cell, code = customer.cell(now), people.send(customer.phone, now)
        tried[cell] += 1
        if code == WITHHELD:
            withheld[cell] += 1
            customer.withheld_at = now
        elif code is None:
            customer.delivered += 1
            if people.react(customer.phone, now).read is not None:
                customer.engaged_at = now
    return {cell: Count(tried[cell], withheld[cell]) for cell in tried}


def score(world: World, size: int, campaigns: int, shops: int) -> Score:
    seen = [trial for seed in range(shops) for trial in trials(world, size, campaigns, seed)]
    withheld = sum(trial.actual for trial in seen)
    return Score(
        len(seen),
        sum(abs(trial.actual - trial.expected.mid) for trial in seen) / withheld,
        sum(abs(trial.actual - trial.flat) for trial in seen) / withheld,
        mean(low <= actual <= high for actual, (low, _, high), _ in seen),
        median((high - low) / max(mid, 1) for _, (low, mid, high), _ in seen),
    )


def main(size: int = 4000, campaigns: int = 26, shops: int = 6) -> None:
    print(f"Simulated: {shops} shops of {size:,} people, each with {campaigns} weekly campaigns.\n")
    print("| World | Campaigns | Forecast's error | Flat average's error | In the range | Width |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, world in WORLDS.items():
        count, *shares = score(world, size, campaigns, shops)
        print(f"| {name} | {count} |", " | ".join(f"{share:.0%}" for share in shares), "|")
