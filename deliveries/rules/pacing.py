"""How fast a number may send, after throttling and outages."""

from datetime import datetime, timedelta

# A worker claims only what starts this soon, since a crash turns what it holds into `unknown`.
HORIZON = timedelta(milliseconds=200)
# Time for the claim to commit before its first send is due.
LEAD = timedelta(milliseconds=15)

LEAST_SHARE = 0.05
SHARE_REGAINED_A_SECOND = 0.02
OUTAGE_AFTER = 10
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
    """None until half the horizon is free, so that a claim is worth its queries."""
    if first > now + HORIZON / 2:
        return 0
    return max(1, (now + HORIZON - first) // interval)


def outage_wait(outages: int) -> timedelta:
    doublings = min(outages - OUTAGE_AFTER, 10)
    return min(FIRST_OUTAGE_WAIT * (1 << doublings), LONGEST_OUTAGE_WAIT)
