"""A number's rate, reserved in the database so that every worker on every host shares it."""

from datetime import datetime, timedelta

from campaigns.models import Number
from deliveries.models import Pace
from deliveries.rules import pacing


def locked(number_id: int) -> Pace:
    return Pace.objects.select_for_update(no_key=True).get_or_create(number_id=number_id)[0]


class Slots:
    """The sends that a number may start in the next moment."""

    def __init__(self, pace: Pace, number: Number, now: datetime, room: int) -> None:
        self._pace, self._now = pace, now
        rate = number.rate * pacing.share_now(pace.share, pace.slowed_at, now)
        self.interval = timedelta(seconds=1 / rate)
        self._first = self._next = pacing.first_free_slot(pace.next_slot_at, self.interval, now)
        self.backing_off = pace.wait_until is not None and now < pace.wait_until
        # After an outage one message goes alone, to see whether it is over.
        self._probing = pace.outages >= pacing.OUTAGE_AFTER
        free = pacing.slots_within_horizon(self._first, self.interval, now)
        self.left = 0 if self.backing_off else min(free, 1 if self._probing else room)

    def take(self) -> datetime:
        slot, self._next = self._next, self._next + self.interval
        self.left -= 1
        return slot

    def save(self) -> None:
        if self._next == self._first:
            return
        self._pace.next_slot_at = self._next
        if self._probing:
            self._pace.wait_until = self._first + pacing.FIRST_OUTAGE_WAIT
        self._pace.save(update_fields=["next_slot_at", "wait_until"])


def slow_down(number_id: int, sent_at: datetime, now: datetime) -> None:
    pace = locked(number_id)
    # What was sent before the last cut says nothing about the rate since.
    if pace.slowed_at is None or sent_at > pace.slowed_at + pacing.HORIZON:
        pace.share = pacing.slowed(pacing.share_now(pace.share, pace.slowed_at, now))
        pace.slowed_at = now
        pace.save()


def back_off(number_id: int, until: datetime) -> None:
    pace = locked(number_id)
    pace.wait_until = max(until, pace.wait_until or until)
    pace.save()


def note_answered(number_id: int) -> None:
    troubled = Pace.objects.filter(number_id=number_id, outages__gt=0)
    if pace := troubled.select_for_update(no_key=True).first():
        if pace.outages >= pacing.OUTAGE_AFTER:
            pace.wait_until = None
        pace.outages = 0
        pace.save()


def note_unanswered(number_id: int, count: int, sent_at: datetime, now: datetime) -> None:
    """Stop feeding people to a provider that is down, since each silence is an `unknown`."""
    pace = locked(number_id)
    if pace.outages < pacing.OUTAGE_AFTER:
        pace.outages = min(pace.outages + count, pacing.OUTAGE_AFTER)
    elif pace.wait_until and pace.wait_until == sent_at + pacing.FIRST_OUTAGE_WAIT:
        # This was the probe, not a straggler from before the wait.
        pace.outages = min(pace.outages + 1, 100)
    if pace.outages >= pacing.OUTAGE_AFTER:
        pace.wait_until = max(now + pacing.outage_wait(pace.outages), pace.wait_until or now)
    pace.save()
