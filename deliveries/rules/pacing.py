"""How fast a number may send, after throttling and outages."""

from collections.abc import Iterable
from datetime import datetime, timedelta

# A worker claims only what starts this soon, since a crash turns what it holds into `unknown`.
HORIZON = timedelta(milliseconds=200)
# The next claim is due when this much is left, which is also how late it can be and lose no slot.
TOP_UP_AT = timedelta(milliseconds=140)
# Time for the claim to commit before its first send is due.
LEAD = timedelta(milliseconds=15)

LEAST_SHARE = 0.05
SHARE_REGAINED_A_SECOND = 0.02

# A provider is judged by about this many of a number's latest sends.
RECENT = 25
BRAKE_ABOVE = 0.25
BRAKE_LIFTS_BELOW = 0.15
# A hang costs the sends of this long. A provider that answers sooner is slow, but healthy.
OVERDUE_AFTER = timedelta(seconds=3)
FIRST_OUTAGE_WAIT = timedelta(seconds=5)
LONGEST_OUTAGE_WAIT = timedelta(minutes=5)


def share_now(share: float, slowed_at: datetime | None, now: datetime) -> float:
    if slowed_at is None:
        return 1
    return min(1, share + max(0, (now - slowed_at).total_seconds()) * SHARE_REGAINED_A_SECOND)


def slowed(share: float) -> float:
    return max(LEAST_SHARE, share / 2)


def first_free_slot(next_slot_at: datetime | None, interval: timedelta, now: datetime) -> datetime:
    # A slot further off than any claim could reserve means that a clock was set back.
    if next_slot_at is None or next_slot_at > now + interval + timedelta(seconds=30):
        return now + LEAD
    return max(next_slot_at, now + LEAD)


def slots_within_horizon(first: datetime, interval: timedelta, now: datetime) -> int:
    """None until enough of the horizon is free, so that a claim is worth its queries."""
    if first > now + TOP_UP_AT:
        return 0
    return max(1, (now + HORIZON - first) // interval)


def bad_share_after(share: float, answers_were_bad: Iterable[bool]) -> float:
    """A moving average, so that one good answer among bad ones changes little."""
    for bad in answers_were_bad:
        share += (bad - share) / RECENT
    return share if share > 0.01 else 0


def is_hanging(overdue: int) -> bool:
    """`overdue` is how many of the latest sends that should have had an answer have none."""
    return overdue > RECENT * BRAKE_ABOVE


def outage_wait(outages: int) -> timedelta:
    return min(FIRST_OUTAGE_WAIT * (1 << min(outages, 10)), LONGEST_OUTAGE_WAIT)
