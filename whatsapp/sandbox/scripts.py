"""Faults to order: what a test asks for, and the phone numbers that force an outcome."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from whatsapp.errors import TABLE
from whatsapp.sandbox.population import DAY, Reaction
from whatsapp.sandbox.request_log import Request


@dataclass
class Script:
    # Which requests. With none of these, all sends.
    to: str = ""
    requests: Container[int] | int | None = None  # By `Request.n`.
    times: int | None = None  # Only so many of those that match.
    management: bool = False  # Number, template and media calls, instead of sends.

    # The answer.
    error: int | None = None  # Refuse with this code of Meta's.
    status: int | None = None  # The HTTP status; with no `error`, its body has no code.
    subcode: int | None = None
    says: str = ""  # With `status`, the words of a refusal in Kapso's own shape.
    named: str = ""  # And its `code`, such as insufficient_credits.
    retry_after: int | None = None  # Seconds.
    html: bool = False
    reset: bool = False
    hang: bool = False  # Until `Sandbox.release()`.
    delay: float = 0
    held: bool = False  # For pacing. Unless it is to `fail`, nothing follows by itself.
    call: Callable[[Request], object] | None = None  # Runs in a thread, before the answer.
    taken: bool | None = None  # Whether it goes out; by default, unless refused or HTML.

    # What follows.
    fail: int | None = None  # By webhook, with this code.
    statuses: Sequence[str] | None = None  # Exactly these webhooks, in this order.
    reaction: Reaction | None = None
    early: bool = False  # Its webhooks are posted and answered before the response.

    @property
    def takes(self) -> bool:
        if self.taken is not None:
            return self.taken
        return self.error is None and self.status is None and not self.html

    def claims(self, n: int) -> bool:
        wanted = (self.requests,) if isinstance(self.requests, int) else self.requests
        if self.times == 0 or (wanted is not None and n not in wanted):
            return False
        if self.times is not None:
            self.times -= 1
        return True


UNSCRIPTED = Script()

FAILS_LATER, REFUSED = "+919999", "+919998"  # Each followed by an error code in six digits.
CAPPED_FOR_A_DAY = "+919997000001"
CAPPED_FOR_TWO_DAYS = "+919997000002"
OFFLINE = "+919997000003"
READS = "+919997000004"
REPLIES = "+919997000005"
SAYS_STOP = "+919997000006"
STOPS_IN_WHATSAPP = "+919997000007"
ANSWER_IS_LOST = "+919997000008"
NEVER_HEARD_OF = "+919997000009"

# Seconds. The first lifts before the first retry, and the second before the second.
TEST_CAPS = {CAPPED_FOR_A_DAY: 0.9 * DAY, CAPPED_FOR_TWO_DAYS: 2 * DAY}
TEST_NUMBERS = {
    OFFLINE: Script(reaction=Reaction(delivered=None)),
    READS: Script(reaction=Reaction(0, 0)),
    REPLIES: Script(reaction=Reaction(0, 0, 0, "Is this available in blue?")),
    SAYS_STOP: Script(reaction=Reaction(0, 0, 0, "STOP")),
    STOPS_IN_WHATSAPP: Script(reaction=Reaction(0, 0, 0)),
    ANSWER_IS_LOST: Script(reset=True, reaction=Reaction()),
    NEVER_HEARD_OF: Script(reset=True, taken=False),
    **{f"{FAILS_LATER}{code:06}": Script(fail=code) for codes, _ in TABLE for code in codes},
    **{f"{REFUSED}{code:06}": Script(error=code) for codes, _ in TABLE for code in codes},
}


class Scripts:
    """A person's own scripts come before general ones, and among equals the oldest wins."""

    def __init__(self) -> None:
        self._by_phone: defaultdict[str, list[Script]] = defaultdict(list)

    def add(self, script: Script) -> None:
        self._by_phone[script.to].append(script)

    def clear(self) -> None:
        self._by_phone.clear()

    def claim(self, n: int, to: str = "", *, management: bool = False) -> Script:
        for key in (to, ""):
            for script in self._by_phone.get(key, ()):
                if script.management == management and script.claims(n):
                    return script
        return TEST_NUMBERS.get(to, UNSCRIPTED)
