"""What a person's recent attempts, from every campaign and number, say about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from deliveries.rules.gate import DEAD_NUMBER_MEMORY
from deliveries.rules.outcomes import State

# These tell us about the person. A throttled or unanswered attempt neither makes nor ends a run.
TELLING = (State.DELIVERED, State.WITHHELD, State.UNDELIVERABLE, State.EXPERIMENT, State.OPTED_OUT)


@dataclass(frozen=True, slots=True)
class PastAttempt:
    state: State
    campaign_id: int | None
    marketing: bool
    failed_at: datetime | None


@dataclass(frozen=True, slots=True)
class Streaks:
    last_withheld_at: datetime | None
    withheld: int
    # When the older of the last two undeliverable attempts failed: both must be recent.
    last_undeliverable_at: datetime | None
    undeliverable: int


def streaks(newest_first: Sequence[PastAttempt], cleared_at: datetime | None) -> Streaks:
    withheld_at = [p.failed_at for p in newest_first if p.state is State.WITHHELD and p.failed_at]
    since_one_arrived = takewhile(
        lambda past: not (past.state is State.DELIVERED and past.marketing), newest_first
    )
    campaigns = {p.campaign_id for p in since_one_arrived if p.state is State.WITHHELD} - {None}

    run = takewhile(lambda past: past.state is State.UNDELIVERABLE, newest_first)
    dead = [
        p.failed_at for p in run if p.failed_at and not (cleared_at and p.failed_at <= cleared_at)
    ]
    dead = [at for at in dead if at > dead[0] - DEAD_NUMBER_MEMORY]
    return Streaks(
        last_withheld_at=max(withheld_at, default=None),
        withheld=len(campaigns),
        last_undeliverable_at=min(dead[:2], default=None),
        undeliverable=len(dead),
    )
