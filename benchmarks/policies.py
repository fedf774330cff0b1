"""Retry policies compared on the sandbox's simulated people: `make bench ARGS=policies`.

"Soon" and "Spread" are the product. The other policies exist here and nowhere else.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from random import Random
from statistics import median
from zoneinfo import ZoneInfo

from deliveries.rules import gate, positions, windows
from deliveries.rules.facts import Limits, Offer, Person
from deliveries.rules.hours import QuietHours
from deliveries.rules.outcomes import Kind, Position, State
from deliveries.rules.positions import AttemptSummary, Overrides
from whatsapp.sandbox import cap_durations
from whatsapp.sandbox.population import REALISTIC, WITHHELD, FakePeople, Population

ZONE = ZoneInfo("Asia/Kolkata")
START = datetime(2027, 1, 8, 18, tzinfo=ZONE)
LIMITS = Limits(quiet_hours=QuietHours(time(21), time(8)))
# Of people, the share who write to the business unprompted on any one day.
WRITE_DAILY = 0.02
DAY, HOUR = timedelta(days=1), timedelta(hours=1)


@dataclass(frozen=True)
class Afresh(Population):
    """Caps with no memory: each later day is open with this chance, whatever came before."""

    open_daily: float = 1 / 3


OFFERS = {"A weekend offer": timedelta(hours=53), "A 7-day offer": timedelta(days=7)}
ASSUMPTIONS = {
    "Within 10 minutes, no penalty": replace(
        REALISTIC, lift=cap_durations.between(0, 1 / 6), penalty=timedelta()
    ),
    "Within a day": replace(REALISTIC, lift=cap_durations.between(1, 24)),
    "One in three each day": replace(REALISTIC, lift=cap_durations.daily(1 / 3)),
    "After 2 to 6 days": replace(REALISTIC, lift=cap_durations.between(48, 144)),
    "Half never, the rest one in two each day": replace(
        REALISTIC, lift=cap_durations.stubborn(0.5, cap_durations.daily(1 / 2))
    ),
    "Drawn afresh each day, one in three open": Afresh(**vars(REALISTIC)),
}
COLUMNS = (
    *("Reached in time", "Requests wasted", "Delivered too late"),
    *("Median hours to arrive", "Locked out"),
)


@dataclass
class Case:
    """One person whose first message was withheld, and what is sent to them after it."""

    people: FakePeople
    phone: str
    offer: Offer
    sent_at: list[datetime] = field(default_factory=list)
    arrived_at: datetime | None = None

    def send(self, at: datetime) -> bool:
        self.sent_at.append(at)
        if isinstance(population := self.people.population, Afresh):
            day = (at - START) // DAY
            draw = Random(f"{self.people.seed} {self.phone} {day}").random()
            self.people.cap(self.phone, at if day and draw < population.open_daily else at + HOUR)
        if self.people.send(self.phone, at) is not None:
            return False
        self.arrived_at = at + timedelta(seconds=self.people.react(self.phone, at).delivered or 0)
        return True

    def writes(self) -> Iterator[datetime]:
        draws, at = Random(f"{self.people.seed} {self.phone}"), START
        while (at := at + timedelta(days=draws.expovariate(WRITE_DAILY))) < self.offer.ends_at:
            yield at


Policy = Callable[[Case], None]


def every(gap: timedelta, times: int) -> Policy:
    def retry(case: Case) -> None:
        for count in range(1, times + 1):
            if case.send(START + gap * count):
                return

    return retry


def daily_until_the_end(case: Case) -> None:
    at = START + DAY
    while at < case.offer.ends_at and not case.send(at):
        at += DAY


def ours(case: Case, *, spread: bool = False, window_sends: bool = False) -> None:
    """The product's own retry plan, gate and window rules, stepped through time."""
    offer = replace(case.offer, spread_from=START if spread else None)
    person = Person(zone=ZONE, last_withheld_at=START)
    tries = [AttemptSummary(Kind.FIRST, State.WITHHELD, START)]
    position = positions.after_attempts(tries, Overrides(), offer, person, START)
    window_at = _window_send_at(case, position) if window_sends else None
    while moments := [at for at in (position.due_at, window_at) if at]:
        now = min(moments)
        kind = Kind.WINDOW if now == window_at else Kind.RETRY
        if kind is Kind.WINDOW:
            window_at = None
            case.people.write(case.phone, now - windows.LULL)
        elif verdict := gate.check(offer, person, now):
            position = positions.turned_back(position, verdict, Overrides(), offer)
            continue
        if case.send(now):
            return
        person.last_withheld_at = now
        tries.append(AttemptSummary(kind, State.WITHHELD, now))
        position = positions.after_attempts(tries, Overrides(), offer, person, now)


def _window_send_at(case: Case, position: Position) -> datetime | None:
    for wrote_at in case.writes() if windows.may_go_in_window(position) else ():
        person, now = Person(zone=ZONE, wrote_at=wrote_at), wrote_at + windows.LULL
        heeded = gate.AUTOMATIC_WINDOW_WAITS
        if isinstance(wait := gate.check(case.offer, person, now, heeded=heeded), gate.Wait):
            now = wait.until
        if person.window_open(now) and not gate.check(case.offer, person, now, heeded=heeded):
            return now
    return None


POLICIES: dict[str, Policy] = {
    "Three at once": every(timedelta(minutes=5), 3),
    "Daily for 7 days": every(DAY, 7),
    "Daily until the end": daily_until_the_end,
    "Soon": ours,
    "Spread": lambda case: ours(case, spread=True),
    "Spread with window sends": lambda case: ours(case, spread=True, window_sends=True),
}


def withheld_at_first(size: int, seed: int) -> list[str]:
    """The same people under every assumption, since those say only how a cap ends."""
    people = FakePeople(REALISTIC, seed)
    phones = (f"+919000{n:06}" for n in range(size))
    return [phone for phone in phones if people.send(phone, START) == WITHHELD]


def play(
    policy: Policy, population: Population, lasts: timedelta, phones: list[str], seed: int
) -> Counter[str]:
    people, offer = FakePeople(population, seed), Offer(START + lasts, LIMITS)
    totals: Counter[str] = Counter()
    waits = []
    for phone in phones:
        people.send(phone, START)
        policy(case := Case(people, phone, offer))
        in_time = case.arrived_at is not None and case.arrived_at < offer.ends_at
        totals["Reached in time"] += in_time
        totals["Requests wasted"] += len(case.sent_at) - in_time
        totals["Delivered too late"] += case.arrived_at is not None and not in_time
        totals["Locked out"] += people.memory(phone).locked_until > 0
        if in_time and case.arrived_at:
            waits.append((case.arrived_at - START) / HOUR)
    totals["Median hours to arrive"] = round(median(waits or [0]))
    return totals


def main(size: int = 25_000, seed: int = 1) -> None:
    phones = withheld_at_first(size, seed)
    print(f"Simulated: {len(phones):,} of {size:,} first messages were withheld (seed {seed}).")
    for offer, lasts in OFFERS.items():
        print(f"\n### {offer} (simulated)\n")
        print("| Caps lift | Policy |", " | ".join(COLUMNS), "|")
        print("|---|---|" + "--:|" * len(COLUMNS))
        for assumption, population in ASSUMPTIONS.items():
            for row, (name, policy) in enumerate(POLICIES.items()):
                totals = play(policy, population, lasts, phones, seed)
                figures = " | ".join(f"{totals[column]:,}" for column in COLUMNS)
                print(f"| {'' if row else assumption} | {name} | {figures} |")
