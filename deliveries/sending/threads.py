"""The threads that talk to the provider. They do HTTP only, and never touch the database."""

import gc
import logging
import threading
import time
from collections.abc import Iterable
from functools import cache, lru_cache
from queue import SimpleQueue
from typing import NamedTuple

from core import clock
from deliveries.sending.jobs import SendRequest, SendResult
from whatsapp.client import Client
from whatsapp.results import NoAnswer, NotSent, Result
from whatsapp.transport import POOL_SIZE

logger = logging.getLogger(__name__)

# One for each connection: enough for 1,000 a second, with some waiting for their slot.
THREADS = POOL_SIZE
# A job older than this was gated too long ago to trust, as after the machine was suspended.
STALE_AFTER = 10
# After a stall, sends catch up at this much over the rate and not in a burst.
CATCH_UP = 1.05


class _Order(NamedTuple):
    job: SendRequest
    client: Client
    start: float
    answers: SimpleQueue[SendResult]


class Senders:
    """One drain's sends, from the claim until their answers are collected."""

    def __init__(self) -> None:
        self._answers: SimpleQueue[SendResult] = SimpleQueue()
        self.outstanding = 0

    @property
    def room(self) -> int:
        return THREADS - self.outstanding + self._answers.qsize()

    def warm_up(self) -> None:
        _pool()

    def submit(self, jobs: Iterable[SendRequest]) -> None:
        now, ticks = clock.now(), time.monotonic()
        for job in jobs:
            # The slot is moments away, unless the clock has just been moved.
            delay = min((job.slot - now).total_seconds(), 1)
            _pool().orders.put(_Order(job, _client(job.account), ticks + delay, self._answers))
            self.outstanding += 1

    def collect(self) -> list[SendResult]:
        answers = [self._answers.get() for _ in range(self._answers.qsize())]
        self.outstanding -= len(answers)
        return answers


class _Pool:
    def __init__(self) -> None:
        self.orders: SimpleQueue[_Order] = SimpleQueue()
        self._next_start: dict[str, float] = {}
        self._spacing = threading.Lock()
        # Each batch makes thousands of short-lived objects. Left as it is, the collector stops
        # every thread to walk all of Django again and again, which costs a fifth of the rate.
        gc.freeze()
        gc.set_threshold(20_000)
        # All at once, before the work: starting a thread beside busy ones is very slow.
        for _ in range(THREADS):
            threading.Thread(target=self._serve, name="sender", daemon=True).start()

    def _serve(self) -> None:
        while True:
            order = self.orders.get()
            try:
                result = self._send(order)
            except Exception:
                logger.exception("Attempt %s raised while being sent", order.job.ref.attempt_id)
                result = NoAnswer("The request raised an error.")
            order.answers.put(SendResult(order.job.ref, result))

    def _send(self, order: _Order) -> Result:
        job = order.job
        with self._spacing:
            number = job.account.phone_number_id
            start = max(order.start, time.monotonic(), self._next_start.get(number, 0))
            self._next_start[number] = start + min(job.interval.total_seconds() / CATCH_UP, 0.1)
        if (delay := start - time.monotonic()) > 0:
            time.sleep(delay)
        if time.monotonic() > order.start + STALE_AFTER:
            return NotSent("The worker stalled before the request began.")
        return order.client.send(job.body, marketing_api=job.marketing_api)


# Both last as long as the process, so that each drain finds its threads and connections ready.
_pool = cache(_Pool)
_client = lru_cache(maxsize=64)(Client)
