"""Everything that the gate and the retry plan may know."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from deliveries.rules.hours import QuietHours

WINDOW = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class Limits:
    """The workspace's sending policy. A zero turns that limit off."""

    quiet_hours: QuietHours = QuietHours()  # noqa: RUF009 - frozen, so safe to share
    cap_gap: timedelta = timedelta(hours=20)
    cap_per_week: int = 3
    rest: timedelta = timedelta(days=7)
    us_paused: bool = True
    exclude_inactive: bool = False


@dataclass(frozen=True, slots=True)
class Offer:
    """The campaign, as it is now."""

    ends_at: datetime
    limits: Limits
    marketing: bool = True
    cancelled: bool = False
    retry: bool = True
    max_retries: int = 2
    # With a start, retries are spread over the offer. With none, they go as soon as they may.
    spread_from: datetime | None = None


@dataclass(slots=True)
class Person:
    """One person, as they stand toward one offer."""

    zone: tzinfo = UTC
    opted_in: bool = True
    opted_out: bool = False
    number_changed: bool = False
    inactive: bool = False
    holdout: bool = False
    converted: bool = False
    in_us: bool = False
    undeliverable_streak: int = 0
    last_undeliverable_at: datetime | None = None
    withheld_streak: int = 0
    last_withheld_at: datetime | None = None
    # When Meta last withheld another app's message, which starts the cooldown and no rest.
    outside_withheld_at: datetime | None = None
    # Their last message to the number that would send.
    wrote_at: datetime | None = None
    review_since: datetime | None = None
    # When other marketing, ours or a watched app's, went to them in the last week, oldest first.
    marketed_at: tuple[datetime, ...] = ()
    sooner_offer_due: bool = False
    # Meta's daily limit counts people, so a second message to this one costs it nothing.
    counted_today: bool = False

    def window_open(self, now: datetime) -> bool:
        return self.wrote_at is not None and now < self.wrote_at + WINDOW

    def is_silent(self, now: datetime) -> bool:
        """Writing ends being inactive, also where we only ask what would happen if they did."""
        return self.inactive and not self.window_open(now)
