"""May this message go to this person now? Asked before every attempt."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from deliveries.rules.facts import Offer, Person
from deliveries.rules.outcomes import Reason

COOLDOWN = timedelta(hours=24)
DEAD_NUMBER_MEMORY = timedelta(days=30)
LONGEST_REVIEW = timedelta(days=3)
CAP_PERIOD = timedelta(days=7)
RESTING_AFTER = 3
STALE_AFTER = timedelta(hours=24)
# Long enough for the offer that ends first to be claimed, after which the cap itself applies.
GIVE_WAY = timedelta(minutes=1)

EVERY_WAIT = frozenset(Reason)
AUTOMATIC_WINDOW_WAITS = frozenset({Reason.REVIEW, Reason.FREQUENCY_CAP, Reason.QUIET_HOURS})
ASKED_WINDOW_WAITS = frozenset({Reason.REVIEW})
STAFF_WINDOW_WAITS = frozenset[Reason]()
TEST_WAITS = EVERY_WAIT - {Reason.FREQUENCY_CAP, Reason.QUIET_HOURS}


@dataclass(frozen=True, slots=True)
class Stop:
    reason: Reason


@dataclass(frozen=True, slots=True)
class Wait:
    reason: Reason
    until: datetime
    # Set when our cap or resting alone would hold a first send back for too long to be worth it.
    stale: Reason | None = None


def check(
    offer: Offer,
    person: Person,
    now: datetime,
    *,
    unfit: Reason | None = None,
    limit_frees_at: datetime | None = None,
    heeded: Collection[Reason] = EVERY_WAIT,
) -> Stop | Wait | None:
    """None means go.

    `unfit` is why the text could not be filled in, and `limit_frees_at` is set while Meta's
    daily limit is used up. Every stop always holds; `heeded` names the waits that do.
    """
    if reason := stop(offer, person, now) or unfit:
        return Stop(reason)
    return wait(offer, person, now, limit_frees_at=limit_frees_at, heeded=heeded)


def wait(
    offer: Offer,
    person: Person,
    now: datetime,
    *,
    limit_frees_at: datetime | None = None,
    heeded: Collection[Reason] = EVERY_WAIT,
) -> Wait | None:
    waits = {
        reason: until
        for reason, until in _waits(offer, person, now, limit_frees_at)
        if reason in heeded and until > now
    }
    if not waits:
        return None
    until = max(waits.values())
    if offer.marketing and Reason.QUIET_HOURS in heeded:
        until = offer.limits.quiet_hours.next_allowed(until, person.zone)
    ours = (Reason.RESTING, Reason.FREQUENCY_CAP)
    stale = next((reason for reason in ours if waits.get(reason, now) > now + STALE_AFTER), None)
    return Wait(next(iter(waits)), until, stale)


def stop(offer: Offer, person: Person, now: datetime) -> Reason | None:
    if offer.cancelled:
        return Reason.CANCELLED
    if now >= offer.ends_at:
        return Reason.OFFER_ENDED
    if person.opted_out:
        return Reason.OPTED_OUT
    if not person.opted_in:
        return Reason.NO_CONSENT
    if person.number_changed:
        return Reason.NUMBER_CHANGED
    if offer.marketing and offer.limits.exclude_inactive and person.is_silent(now):
        return Reason.INACTIVE
    if person.holdout:
        return Reason.HOLDOUT
    if person.converted:
        return Reason.CONVERTED
    if is_dead_number(person.undeliverable_streak, person.last_undeliverable_at, now):
        return Reason.UNDELIVERABLE
    if offer.marketing and offer.limits.us_paused and person.in_us and not person.window_open(now):
        return Reason.US_PAUSED
    return None


def is_dead_number(streak: int, last_at: datetime | None, now: datetime) -> bool:
    return streak >= 2 and last_at is not None and now < last_at + DEAD_NUMBER_MEMORY


def _waits(
    offer: Offer, person: Person, now: datetime, limit_frees_at: datetime | None
) -> Iterator[tuple[Reason, datetime]]:
    """Each wait with its end, which may have passed, in the order that names the reason."""
    if offer.marketing:
        limits = offer.limits
        if person.review_since:
            yield Reason.REVIEW, person.review_since + LONGEST_REVIEW
        ours, outside = person.last_withheld_at, person.outside_withheld_at
        if withheld_at := max(ours, outside) if ours and outside else ours or outside:
            yield Reason.COOLDOWN, withheld_at + COOLDOWN
        if ours and limits.rest and person.withheld_streak >= RESTING_AFTER:
            yield Reason.RESTING, ours + limits.rest
        yield Reason.FREQUENCY_CAP, _cap_lifts_at(offer, person, now)
        yield Reason.QUIET_HOURS, limits.quiet_hours.next_allowed(now, person.zone)
    if limit_frees_at and uses_daily_limit(person, now):
        yield Reason.MESSAGING_LIMIT, limit_frees_at


def uses_daily_limit(person: Person, now: datetime) -> bool:
    return not (person.counted_today or person.window_open(now))


def _cap_lifts_at(offer: Offer, person: Person, now: datetime) -> datetime:
    gap, per_week, sent = offer.limits.cap_gap, offer.limits.cap_per_week, person.marketed_at
    lifts = now
    if gap and sent:
        lifts = max(lifts, sent[-1] + gap)
    if per_week and len(sent) >= per_week:
        lifts = max(lifts, sent[-per_week] + CAP_PERIOD)
    if (gap or per_week) and person.sooner_offer_due:
        lifts = max(lifts, now + GIVE_WAY)
    return lifts
