"""Plays a launch forward against Meta's daily limit, to see who gets a place in time."""

from collections import Counter, defaultdict
from datetime import datetime, tzinfo
from heapq import heapify, heappop, heappush

from deliveries.rules import gate
from deliveries.rules.facts import Offer, Person
from deliveries.rules.gate import Wait
from deliveries.rules.outcomes import Reason
from deliveries.sending import allowance
from deliveries.sending.allowance import DAY

# People who are alike: their zone, and what they first wait for.
Alike = tuple[tzinfo, Reason | None]


class LimitQueue:
    """Takes every message to arrive. One that is withheld gives its place to someone else."""

    def __init__(self, limit: int, offer: Offer, start: datetime) -> None:
        self._limit, self._offer, self._start = limit, offer, start
        self._counted = allowance.last_counted(start)
        self._due: defaultdict[datetime, Counter[Alike]] = defaultdict(Counter)

    def add(self, contact_id: int, person: Person, wait: Wait | None, weight: int = 1) -> None:
        at = wait.until if wait else self._start
        if person.window_open(at):
            return
        if contact_id in self._counted and at < self._counted[contact_id] + DAY:
            self._counted[contact_id] = at  # They keep the place that they have, for a day more.
        else:
            self._due[at][person.zone, wait.reason if wait else None] += weight

    def play(self) -> tuple[int, Counter[Reason | None]]:
        """How many wait for the limit alone, and who is left at the end, by their first wait."""
        taken = sorted(self._counted.values())[-self._limit :]
        places = [(self._start, self._limit - len(taken)), *((at + DAY, 1) for at in taken)]
        times = list(self._due)
        heapify(places)
        heapify(times)
        delayed = 0
        while times and times[0] < self._offer.ends_at:
            now = heappop(times)
            for (zone, reason), people in self._due.pop(now).items():
                if not (left := _take(places, people, now)):
                    continue
                wait = gate.wait(self._offer, Person(zone), now, limit_frees_at=places[0][0])
                until = wait.until if wait else places[0][0]
                if until not in self._due:
                    heappush(times, until)
                self._due[until][zone, reason or Reason.MESSAGING_LIMIT] += left
                delayed += 0 if reason else left
        unsent: Counter[Reason | None] = Counter()
        for groups in self._due.values():
            for (_, reason), people in groups.items():
                unsent[reason] += people
        return delayed, unsent


def _take(places: list[tuple[datetime, int]], people: int, now: datetime) -> int:
    """Give out the places that are free now, and say how many people got none."""
    while people and places[0][0] <= now:
        free_at, free = heappop(places)
        if given := min(free, people):
            heappush(places, (now + DAY, given))
        if free > given:
            heappush(places, (free_at, free - given))
        people -= given
    return people
