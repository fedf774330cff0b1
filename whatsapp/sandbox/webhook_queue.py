"""Webhooks that are due, and those that will fall due on the sandbox's clock."""

import heapq
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.sandbox.webhook_bodies import FakeNotice, can_batch, can_carry, write


@dataclass(frozen=True)
class SignedWebhook:
    """A signed body. `kind` and `phone` are those of its first event."""

    provider: str
    body: bytes
    headers: dict[str, str]
    notices: list[FakeNotice]

    @property
    def path(self) -> str:
        return f"/webhooks/{self.provider}/"

    @property
    def kind(self) -> str:
        return self.notices[0].kind

    @property
    def phone(self) -> str:
        return self.notices[0].phone


class WebhookQueue:
    def __init__(
        self, numbers: dict[str, BusinessNumber], on_due: Callable[[FakeNotice], None]
    ) -> None:
        self._numbers = numbers
        self._on_due = on_due
        self._later: list[tuple[float, int, FakeNotice]] = []
        self._order = count()
        self.due: deque[FakeNotice] = deque()
        self.in_flight: dict[int, SignedWebhook] = {}

    @property
    def later(self) -> list[FakeNotice]:
        return [notice for _, _, notice in sorted(self._later)]

    def unanswered(self) -> list[FakeNotice]:
        return [*(notice for each in self.in_flight.values() for notice in each.notices), *self.due]

    def add(self, notice: FakeNotice) -> None:
        heapq.heappush(self._later, (notice.at, next(self._order), notice))

    def advance(self, now: float) -> None:
        """Lets everything happen that should have by now."""
        while self._later and self._later[0][0] <= now:
            notice = heapq.heappop(self._later)[2]
            number = self._numbers.get(notice.number_id)
            if number:
                self._on_due(notice)
                if can_carry(number, notice):
                    self.due.append(notice)

    def pop(self) -> SignedWebhook | None:
        if not self.due:
            return None
        notices = [self.due.popleft()]
        number = self._numbers[notices[0].number_id]
        most = number.batch if can_batch(number, notices[0]) else 1
        while self.due and len(notices) < most and can_batch(number, self.due[0]):
            notices.append(self.due.popleft())
        return SignedWebhook(number.provider, *write(number, notices), notices)
