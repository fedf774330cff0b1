"""When a withheld message goes again, if it does."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo

from deliveries.rules import gate
from deliveries.rules.facts import Offer, Person
from deliveries.rules.outcomes import Outcome, Position, Reason

# Meta may lock a person out for a further day if we come back within 24 hours.
MINIMUM_WAIT = timedelta(hours=24)
MOST_RETRIES = 2
# A message that lands in the offer's last hour is read after it.
LAST_HOUR = timedelta(hours=1)
# The waits whose end is known ahead. A review or the daily limit may end at any moment.
KNOWN_WAITS = frozenset({Reason.COOLDOWN, Reason.RESTING, Reason.FREQUENCY_CAP, Reason.QUIET_HOURS})

# Spread timing. The last call leaves time to read the offer and to act on it.
SHARE_LEFT = 0.1
MOST_LEFT = timedelta(days=1)
BEFORE_QUIET_HOURS = timedelta(hours=1)
PART_OF_THE_WAY = 0.4


@dataclass(frozen=True, slots=True)
class Withheld:
    at: datetime
    retries_made: int = 0
    # Staff asked for this retry, so the campaign's toggle and count give way. Our own do not.
    asked: bool = False


def plan_retry(withheld: Withheld, offer: Offer, person: Person, now: datetime) -> Position:
    if reason := refusal(withheld, offer, person):
        return _give_up(reason)
    earliest = max(timer(withheld, offer, person.zone), now)
    wait = gate.wait(offer, replace(person, sooner_offer_due=False), earliest, heeded=KNOWN_WAITS)
    due = wait.until if wait else earliest
    if not is_in_time(due, offer):
        return _give_up(Reason.OFFER_ENDED)
    if reason := gate.stop(offer, person, now):
        return _give_up(reason)
    return Position(Outcome.RETRY_SCHEDULED, wait.reason if wait else None, due)


def refusal(withheld: Withheld, offer: Offer, person: Person) -> Reason | None:
    """Why there is no retry, whatever the time."""
    allowed = MOST_RETRIES if withheld.asked else min(offer.max_retries, MOST_RETRIES)
    if person.opted_out:
        return Reason.OPTED_OUT
    if offer.cancelled:
        return Reason.CANCELLED
    if person.in_us and offer.limits.us_paused:
        return Reason.US_PAUSED
    if withheld.retries_made >= allowed:
        return Reason.RETRIES_USED
    if not (offer.retry or withheld.asked):
        return Reason.RETRY_OFF
    return None


def keep_wait(old: Position, new: Position, offer: Offer) -> Position:
    """Planning again must not undo a wait that only a send can find, such as throttling."""
    if old.reason in (None, Reason.REVIEW, *KNOWN_WAITS) or not (old.due_at and new.due_at):
        return new
    if old.due_at < new.due_at:
        return new
    return old if is_in_time(old.due_at, offer) else _give_up(Reason.OFFER_ENDED)


def timer(withheld: Withheld, offer: Offer, zone: tzinfo) -> datetime:
    """When the campaign's timing has the next retry go, before any wait of the gate."""
    if offer.spread_from is None:
        return withheld.at + MINIMUM_WAIT * (1 << withheld.retries_made)
    soonest = withheld.at + MINIMUM_WAIT
    if withheld.asked:
        return soonest
    hours = offer.limits.quiet_hours
    left = min((offer.ends_at - offer.spread_from) * SHARE_LEFT, MOST_LEFT)
    last_call = hours.last_allowed(offer.ends_at - left, zone, BEFORE_QUIET_HOURS)
    earlier = max(soonest, withheld.at + (last_call - withheld.at) * PART_OF_THE_WAY)
    another_is_allowed = withheld.retries_made + 1 < min(offer.max_retries, MOST_RETRIES)
    if another_is_allowed and is_in_time(hours.next_allowed(earlier, zone) + MINIMUM_WAIT, offer):
        return earlier
    return max(soonest, last_call)


def is_in_time(due: datetime, offer: Offer) -> bool:
    return due < offer.ends_at - LAST_HOUR


def retries_that_fit(sent_at: datetime, offer: Offer, person: Person) -> list[datetime]:
    """When the retries would go, were a message sent at this time withheld every time."""
    times: list[datetime] = []
    while due := plan_retry(Withheld(sent_at, len(times)), offer, person, sent_at).due_at:
        times.append(sent_at := due)
    return times


def _give_up(reason: Reason) -> Position:
    return Position(Outcome.WITHHELD, reason)
