"""A number's rate, reserved in the database so that every worker on every host shares it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet

from campaigns.models import Number
from core.prepared import Prepared
from deliveries.models import Attempt, Pace
from deliveries.rules import pacing
from deliveries.rules.outcomes import State

BAD_ANSWERS = (State.NOT_SENT, State.UNKNOWN, State.GLITCH)
# Past the client's own timeouts. An older send that is still open was a dead worker's.
LONGEST_REQUEST = timedelta(seconds=30)


def locked(number_id: int) -> Pace:
    if not (found := _locked(number_id)):
        Pace.objects.get_or_create(number_id=number_id)
    return (found or _locked(number_id))[0]


@Prepared
def _locked(number_id: int) -> QuerySet[Pace]:
    return Pace.objects.select_for_update(no_key=True).filter(number=number_id)


class Slots:
    """The sends that a number may start in the next moment."""

    def __init__(self, pace: Pace, number: Number, now: datetime, room: int) -> None:
        self._pace, self._now = pace, now
        rate = number.rate * pacing.share_now(pace.share, pace.slowed_at, now)
        self.interval = timedelta(seconds=1 / rate)
        self._first = self._next = pacing.first_free_slot(pace.next_slot_at, self.interval, now)
        self.backing_off = pace.wait_until is not None and now < pace.wait_until
        free = min(room, pacing.slots_within_horizon(self._first, self.interval, now))
        self.left = 0 if self.backing_off else free
        self.last_served = pace.last_served
        # While the provider is sick one message goes alone, to see whether it is over.
        if self.left and pace.braked_at:
            self.left = 1
        elif self.left and is_hanging(number, now):
            since = now - pacing.FIRST_OUTAGE_WAIT
            latest = _latest_states(number.pk, since, self._first, count=1)
            self.left = int(State.SENDING not in latest)

    def take(self) -> datetime:
        slot, self._next = self._next, self._next + self.interval
        self.left -= 1
        return slot

    @property
    def more_at(self) -> datetime:
        """When enough will be free for the next claim."""
        return self._next - pacing.TOP_UP_AT

    def save(self) -> None:
        if self._next == self._first:
            return
        self._pace.next_slot_at, self._pace.last_served = self._next, self.last_served
        if self._pace.braked_at:
            self._pace.wait_until = self._first + pacing.FIRST_OUTAGE_WAIT
        self._pace.save(update_fields=["next_slot_at", "wait_until", "last_served"])


def is_hanging(number: Number, now: datetime) -> bool:
    """Read from the attempts, as a request that hangs tells its own worker nothing."""
    since, until = now - LONGEST_REQUEST, now - pacing.OVERDUE_AFTER
    states = _latest_states(number.pk, since, until, count=pacing.RECENT)
    return pacing.is_hanging(states.count(State.SENDING))


@Prepared
def _latest_states(
    number_id: int, since: datetime, until: datetime, *, count: int
) -> QuerySet[Attempt, str]:
    sends = Attempt.objects.filter(number=number_id, started_at__gte=since, started_at__lte=until)
    return sends.order_by("-started_at").values_list("state", flat=True)[:count]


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


def note_answers(number_id: int, sends: Sequence[Attempt], now: datetime) -> None:
    """Stop feeding people to a provider that is sick, since each silence is an `unknown`."""
    if not (any(send.state in BAD_ANSWERS for send in sends) or _troubled.exists(number_id)):
        return
    pace = locked(number_id)
    # What was on its way when the brake went on says nothing about the provider since.
    news = [send for send in sends if not pace.braked_at or send.started_at > pace.braked_at]
    if glitched := [send.pk for send in news if send.state == State.GLITCH]:
        # Second tries fall due together, so a few unlucky people would look like an outage.
        again = Attempt.objects.filter(pk__in=glitched, delivery__requests__gt=1)
        ids = set(again.values_list("pk", flat=True))
        news = [send for send in news if send.pk not in ids]
    if not news:
        return
    news.sort(key=lambda send: send.started_at)
    bad = [send.state in BAD_ANSWERS for send in news]
    share = pacing.bad_share_after(pace.bad_share, bad)
    # Capped, so that a long outage takes no longer to get over than a short one.
    pace.bad_share = min(share, pacing.BRAKE_ABOVE)
    if any(bad) and (pace.braked_at or share > pacing.BRAKE_ABOVE):
        pace.outages = min(pace.outages + 1, 10) if pace.braked_at else 0
        pace.braked_at = now
        pace.wait_until = max(now + pacing.outage_wait(pace.outages), pace.wait_until or now)
    elif pace.braked_at:
        pace.outages = max(0, pace.outages - 1)
        # Only the wait for this very answer ends, and not one that the provider asked for.
        if pace.wait_until == news[-1].started_at + pacing.FIRST_OUTAGE_WAIT:
            pace.wait_until = None
        if share < pacing.BRAKE_LIFTS_BELOW:
            pace.braked_at = None
    pace.save()


@Prepared
def _troubled(number_id: int) -> QuerySet[Pace]:
    return Pace.objects.filter(number=number_id, bad_share__gt=0)
