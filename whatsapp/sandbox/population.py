"""Simulated people: what Meta does with a message to each, and what they do with it.

Every draw depends on the seed, the phone and the day, never on the order of requests. Nothing here
needs the server, so a retry policy can be tried on `FakePeople` directly.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import NamedTuple

from whatsapp import phones
from whatsapp.sandbox import cap_durations

WITHHELD, STOPPED, EXPERIMENT, UNDELIVERABLE = 131049, 131050, 130472, 131026
HOUR, DAY = 3600, 86_400
# Someone whose cap has just lifted has room for a while, before others can fill it again.
ROOM_AFTER_CAP = 3 * DAY
# Statuses are stamped in whole seconds, so a punctual retry can look a moment early.
LEEWAY = 60

REPLIES = (
    "Is this available in blue?",
    "Thanks!",
    "How long does delivery take?",
    "Yes please",
    "Can I use the code in your shop too?",
    "What sizes do you have?",
)


@dataclass(frozen=True)
class Population:
    """Shares from 0 to 1. With the defaults everyone gets every message, and does nothing."""

    capped: float = 0  # Of first marketing sends, outside exempt countries.
    lift: cap_durations.Duration = field(default_factory=lambda: cap_durations.daily(1 / 3))
    penalty: timedelta = timedelta(hours=24)  # The lock-out for retrying within a day.
    us_pause: bool = False
    dead: float = 0
    experiment: float = 0
    offline: float = 0  # Away for up to 40 days.
    usernames: float = 0  # Their messages carry a user id and no phone.
    reads: float = 0  # Of delivered messages.
    replies: float = 0  # Of read marketing messages, as are the next two.
    stops: float = 0  # They type STOP.
    meta_stops: float = 0  # They use WhatsApp's own switch.


PERFECT = Population()
REALISTIC = Population(
    capped=0.07,
    us_pause=True,
    dead=0.01,
    experiment=0.005,
    offline=0.01,
    usernames=0.02,
    reads=0.65,
    replies=0.06,
    stops=0.004,
    meta_stops=0.002,
)


@dataclass(slots=True)
class Memory:
    """What has happened to one person. Times are Unix seconds."""

    capped_until: float = 0
    withheld_at: float = 0
    locked_until: float = 0
    stopped: bool = False
    wrote_at: dict[str, float] = field(default_factory=dict)  # By business number.


class Reaction(NamedTuple):
    """Seconds from the send until each step, or None if it never comes."""

    delivered: float | None = 0
    read: float | None = None
    answered: float | None = None
    text: str = ""  # If they answer with no text, they use WhatsApp's switch.


class FakePeople:
    def __init__(self, population: Population = PERFECT, seed: int | str = 0) -> None:
        self.population = population
        self.seed = seed
        self.memories: dict[str, Memory] = {}

    def send(
        self,
        phone: str,
        now: datetime,
        *,
        marketing: bool = True,
        number_id: str = "",
        exempt_sender: bool = False,
    ) -> int | None:
        """The code that a template sent now fails with, or None if it goes through."""
        shares = self.population
        if self._among(shares.dead, phone, "dead"):
            return UNDELIVERABLE
        if not marketing:
            return None
        if self.has_stopped(phone):
            return STOPPED
        if self.window_is_open(phone, now, number_id):
            return None
        if shares.us_pause and phone.startswith("+1") and phones.country(phone) == "US":
            return WITHHELD
        if self._among(shares.experiment, phone, "experiment"):
            return EXPERIMENT
        if not exempt_sender and self._withholds(phone, now.timestamp()):
            return WITHHELD
        return None

    def react(self, phone: str, now: datetime, *, marketing: bool = True) -> Reaction:
        """What the person does with a message that went through."""
        shares, day = self.population, int(now.timestamp() // DAY)
        if self._among(shares.offline, phone, "offline"):
            return Reaction(delivered=40 * DAY * self._draw(phone, "returns", day))
        if not shares.reads or self._draw(phone, "reads", day) >= self.read_chance(phone):
            return Reaction()
        read = 2 + 8 * HOUR * self._draw(phone, "when", day) ** 6  # Most look within minutes.
        answer = self._draw(phone, "answers", day) if marketing else 1
        if answer < shares.meta_stops:
            return Reaction(0, read, read + 5)
        if answer < shares.meta_stops + shares.stops:
            return Reaction(0, read, read + 5, "STOP")
        if answer < shares.meta_stops + shares.stops + shares.replies:
            text = REPLIES[int(self._draw(phone, "says", day) * len(REPLIES))]
            return Reaction(0, read, read + 20, text)
        return Reaction(0, read)

    def write(self, phone: str, now: datetime, number_id: str = "") -> None:
        """The person writes to the business, which opens their window."""
        self.memory(phone).wrote_at[number_id] = now.timestamp()

    def window_is_open(self, phone: str, now: datetime, number_id: str = "") -> bool:
        memory = self.memories.get(phone)
        return memory is not None and now.timestamp() - memory.wrote_at.get(number_id, 0) < DAY

    def cap(self, phone: str, until: datetime) -> None:
        self.memory(phone).capped_until = until.timestamp()

    def has_stopped(self, phone: str) -> bool:
        return phone in self.memories and self.memories[phone].stopped

    def has_username(self, phone: str) -> bool:
        return self._among(self.population.usernames, phone, "username")

    def read_chance(self, phone: str) -> float:
        return _spread(self.population.reads, self._draw(phone, "interest"))

    def cap_chance(self, phone: str) -> float:
        """Meta's cap adapts to how much a person reads, so the same people meet it often."""
        if not self.population.capped or phones.is_limit_exempt(phones.country(phone)):
            return 0
        return _spread(self.population.capped, 1 - self._draw(phone, "interest"))

    def memory(self, phone: str) -> Memory:
        return self.memories.setdefault(phone, Memory())

    def _withholds(self, phone: str, now: float) -> bool:
        memory = self.memories.get(phone)
        penalty = self.population.penalty.total_seconds()
        if memory and penalty and now - memory.withheld_at < DAY - LEEWAY:
            memory.locked_until = now + penalty
        if memory and now < max(memory.capped_until, memory.locked_until - LEEWAY):
            memory.withheld_at = now
            return True
        if not self.population.capped or (memory and now < memory.capped_until + ROOM_AFTER_CAP):
            return False
        day = int(now // DAY)
        if self._draw(phone, "capped", day) >= self.cap_chance(phone):
            return False
        memory = self.memory(phone)
        lasts = self.population.lift(self._draw(phone, "lifts", day))
        memory.capped_until, memory.withheld_at = now + lasts.total_seconds(), now
        return True

    def _among(self, share: float, phone: str, trait: str) -> bool:
        return share > 0 and self._draw(phone, trait) < share

    def _draw(self, phone: str, topic: str, day: int = 0) -> float:
        digest = blake2b(f"{self.seed} {phone} {topic} {day}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48


def _spread(mean: float, rank: float) -> float:
    """A chance that grows with the person's rank, and averages `mean` over everyone."""
    return float(rank ** (1 / mean - 1)) if mean else 0
