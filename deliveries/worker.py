"""The workers' loop. django-q's tasks and the `work` command both run this."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection

from core import clock
from core.bulk import is_deadlock
from deliveries.housekeeping import chores, supervision
from deliveries.inbox import applying, attachments
from deliveries.outbox.dispatch import Dispatcher
from deliveries.runs import stops
from deliveries.sending import claim, recording
from deliveries.sending.jobs import SendResult
from deliveries.sending.threads import Senders

logger = logging.getLogger(__name__)

BUSY_TICK = 0.04
IDLE_TICK = 0.25
LONGEST_LULL = 0.15
# Answers and statuses are left to gather, since writing one costs nearly as much as fifty.
ANSWERS_GATHER = 0.2
STATUSES_GATHER = 0.4
# So many take longer than a claim can wait, so a worker that is sending leaves them to another.
SLOW_BATCH = 100
# With so many webhooks waiting, sends give way a moment at a time. Left to run further ahead, they
# would all be held for seconds, order updates too.
FAR_BEHIND = 4000
CHORES_EVERY = 1.0
# Past the client's own timeouts. What is still unanswered by then is left to its lease.
LONGEST_WIND_DOWN = 27.0
# A webhook that is still unanswered by then is sent again.
OUTBOX_WIND_DOWN = 3.0


class Worker:
    def __init__(
        self, on_step: Callable[[], None] = lambda: None, slow_chores: bool = True
    ) -> None:
        self.recorded = 0
        self._on_step, self._slow_chores = on_step, slow_chores
        self._senders = Senders()
        self._outbox, self._outbox_is_open = Dispatcher(), True
        # Kept until written, so that a database restart loses no answer.
        self._answers: list[SendResult] = []
        self._claim_at = self._record_at = self._inbox_at = self._chores_at = 0.0
        self._stopping = False
        self._began = time.monotonic()

    def work(self, patience: float = 0) -> None:
        """Do all that is due, and return when nothing is.

        Once under way, it waits up to `patience` seconds for a database that has gone.
        """
        give_up_at = 0.0
        with self._graceful():
            while not self._stopping:
                try:
                    looks_everywhere = time.monotonic() >= max(self._inbox_at, self._chores_at)
                    if not self._tick():
                        if looks_everywhere:
                            break
                        self._inbox_at = self._chores_at = 0
                    give_up_at = time.monotonic() + patience
                except (OperationalError, InterfaceError) as error:
                    if time.monotonic() >= give_up_at:
                        raise
                    _reconnect_later(error)

    def drain(self, longest: float, longest_idle: float) -> None:
        """Do what falls due for some seconds, outlasting any trouble with the database."""
        began = busy_at = time.monotonic()
        with self._graceful():
            while not self._stopping:
                # Past its time it starts no webhook. It goes on sending while it waits for one.
                self._outbox_is_open &= time.monotonic() < min(
                    began + longest, busy_at + longest_idle
                )
                if not (self._outbox_is_open or self._outbox.outstanding):
                    break
                try:
                    if self._tick():
                        busy_at = time.monotonic()
                    else:
                        time.sleep(IDLE_TICK)
                except (OperationalError, InterfaceError) as error:
                    _reconnect_later(error)
                    busy_at = time.monotonic()

    def _tick(self) -> bool:
        try:
            return self._step()
        except OperationalError as error:
            if not is_deadlock(error):
                raise
            logger.warning("Lost a race for locks; trying again")
            return True

    def _after(self, seconds: float) -> float:
        """The end of a wait. Waits start short, so that a small job is done at once."""
        now = time.monotonic()
        return now + min(seconds, (now - self._began) / 10 + 0.002)

    def _step(self) -> bool:
        self._on_step()
        busy = time.monotonic() >= self._record_at and self._record()
        busy |= (applied := self._apply())
        busy |= supervision.run(stops.follow_ledger)
        busy |= attachments.collect(clock.now())
        if chores_are_due := time.monotonic() >= self._chores_at:
            found = chores.do_some(slow=self._slow_chores and not self._senders.outstanding)
            self._chores_at = 0 if found else time.monotonic() + CHORES_EVERY
            busy |= found
        self._rest()
        # While it has statuses to catch up on, starting sends is best left to another worker.
        is_applier = applied and not self._senders.outstanding
        if not applying.has_batch(applying.MOST_BODIES if is_applier else FAR_BEHIND):
            busy |= self._claim()
        busy |= self._post_webhooks(look=chores_are_due)
        return busy or self._senders.outstanding + self._outbox.outstanding > 0

    def _apply(self) -> bool:
        if self._senders.outstanding and applying.has_batch(SLOW_BATCH):
            is_due = applying.is_neglected()
        else:
            is_due = time.monotonic() >= self._inbox_at or applying.is_pressing()
        if is_due:
            self._inbox_at = self._after(STATUSES_GATHER)
        return is_due and applying.apply_batch()

    def _rest(self) -> None:
        """Just before a claim, so that the loop's other work falls between claims."""
        time.sleep(max(0, self._claim_at - time.monotonic()))
        self._claim_at = self._after(BUSY_TICK)

    def _claim(self) -> bool:
        wait = None if self._stopping else claim.claim(self._senders)
        if wait:
            lull = min(wait.total_seconds(), LONGEST_LULL)
            self._claim_at = max(self._claim_at, self._after(lull))
        return wait is not None

    def _post_webhooks(self, *, look: bool) -> bool:
        ended = self._outbox.record_turns(clock.now())
        if (look or ended) and self._outbox_is_open and not self._stopping:
            return supervision.run(self._outbox.start_turns) or ended
        return ended

    def _record(self) -> bool:
        self._answers += self._senders.collect()
        if not self._answers:
            return False
        recording.record(self._answers, clock.now())
        self._record_at = self._after(ANSWERS_GATHER)
        self.recorded += len(self._answers)
        self._answers = []
        return True

    def _wind_down(self) -> None:
        began = time.monotonic()
        while (waited := time.monotonic() - began) < LONGEST_WIND_DOWN:
            is_posting = self._outbox.outstanding and waited < OUTBOX_WIND_DOWN
            if not (self._senders.outstanding or self._answers or is_posting):
                return
            try:
                self._record()
                self._outbox.record_turns(clock.now())
                time.sleep(BUSY_TICK / 4)
            except (OperationalError, InterfaceError) as error:
                _reconnect_later(error)

    @contextmanager
    def _graceful(self) -> Iterator[None]:
        """Hold back SIGTERM and Ctrl-C until every send in flight has its answer written."""
        caught: list[int] = []

        def stop(number: int, frame: object) -> None:
            caught.append(number)
            self._stopping = True

        ours = threading.current_thread() is threading.main_thread()
        wanted = [signal.SIGTERM, signal.SIGINT] if ours else []
        handlers = {
            number: signal.signal(number, stop)
            for number in wanted
            if signal.getsignal(number) is not signal.SIG_IGN
        }
        try:
            yield
        finally:
            try:
                self._wind_down()
            finally:
                for number, handler in handlers.items():
                    signal.signal(number, handler)
                if caught:
                    signal.raise_signal(caught[0])


def work() -> None:
    Worker().work()


def _reconnect_later(error: Exception) -> None:
    logger.error("The database did not answer; trying again: %s", str(error).partition("\n")[0])
    connection.close()
    time.sleep(0.5)
