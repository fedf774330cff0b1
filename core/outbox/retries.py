"""What an endpoint's answers mean for an event, and for the endpoint. Pure."""

from collections.abc import Collection
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import NamedTuple

# The gaps that Standard Webhooks suggests. They add up to a little over three days.
GAPS = (
    timedelta(seconds=5),
    *(timedelta(minutes=minutes) for minutes in (5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
JITTER = 0.1
SHORTEST_REST, LONGEST_REST = timedelta(seconds=5), timedelta(minutes=5)
LONGEST_RETRY_AFTER = timedelta(hours=24)
OFF_AFTER, OFF_AFTER_TURNS = timedelta(days=3), 3
# Fewer refusals than this may be about those events, and must not hold up the others.
MANY_REFUSALS = 20
OVERLOADED = (429, 502, 503, 504)


class Answer(NamedTuple):
    """An HTTP status or, with none, what went wrong."""

    status: int | None = None
    error: str = ""
    retry_after: timedelta = timedelta()

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def means_slow_down(self) -> bool:
        return self.status is None or self.status in OVERLOADED

    def __str__(self) -> str:
        if self.status is None:
            return self.error
        is_redirect = 300 <= self.status < 400
        return f"HTTP {self.status}{', a redirect, which is not followed' if is_redirect else ''}."


def next_try(failures: int, answer: Answer, now: datetime, chance: float) -> datetime | None:
    """None once the tries are used up. `chance`, from 0 to 1, spreads those that failed at once."""
    if failures > len(GAPS):
        return None
    return now + max(GAPS[failures - 1] * (1 + JITTER * chance), answer.retry_after)


def rest(answers: Collection[Answer], failing_for: timedelta) -> timedelta:
    """How long to leave an endpoint alone, so that a dead one is not tried for every event."""
    asked = max(answer.retry_after for answer in answers)
    is_down = len(answers) >= MANY_REFUSALS and not any(one.succeeded for one in answers)
    if is_down or any(answer.means_slow_down for answer in answers):
        return max(asked, SHORTEST_REST, min(failing_for, LONGEST_REST))
    return asked


def reason_to_switch_off(answers: Collection[Answer], failing_for: timedelta, turns: int) -> str:
    if any(answer.status == HTTPStatus.GONE for answer in answers):
        return "It answered HTTP 410, which asks us to stop."
    if failing_for >= OFF_AFTER and turns >= OFF_AFTER_TURNS:
        return f"Every request has failed for {OFF_AFTER.days} days. The last: {[*answers][-1]}"
    return ""
