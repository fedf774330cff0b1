"""Where a delivery stands after an attempt, or after the gate has turned it back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from deliveries.rules import gate
from deliveries.rules.facts import Offer, Person
from deliveries.rules.gate import Stop, Wait
from deliveries.rules.outcomes import RETURNED, WINDOW_SENDS, Kind, Outcome, Position, Reason, State
from deliveries.rules.retries import LAST_HOUR, Withheld, is_in_time, plan_retry

GLITCH_TRIES = 3
FIRST_BACK_OFF = timedelta(seconds=5)
LONGEST_BACK_OFF = timedelta(minutes=15)

_FINAL = {
    State.UNDELIVERABLE: Outcome.UNDELIVERABLE,
    State.EXPERIMENT: Outcome.EXPERIMENT,
    State.FAILED: Outcome.FAILED,
    State.GLITCH: Outcome.FAILED,
}


@dataclass(frozen=True, slots=True)
class AttemptSummary:
    """One attempt of a delivery."""

    kind: Kind
    state: State
    failed_at: datetime | None = None
    # The least wait that its error code asks for.
    wait: timedelta = timedelta()


@dataclass(frozen=True, slots=True)
class Overrides:
    """What staff, or the way a person was enrolled, add to the rules for one delivery."""

    retry: bool = False
    # The outcome that a resend replaced, and goes back to should the resend never leave.
    resend_of: Outcome | None = None
    window_only: bool = False


def settled(attempts: Sequence[AttemptSummary]) -> Position | None:
    """The position, where the attempts alone decide it. Most do, with no more facts read."""
    states = [one.state for one in attempts]
    if State.DELIVERED in states:
        return Position(Outcome.DELIVERED)
    if not states:
        return None
    last = states[-1]
    if last is State.SENDING or State.ACCEPTED in states:
        return Position(Outcome.ACCEPTED)
    if last in RETURNED and not _is_last_glitch(attempts):
        return None
    if State.UNKNOWN in states:
        # Staff took the risk of a second copy once. Nothing may take it again without them.
        return Position(Outcome.UNKNOWN)
    if last is State.OPTED_OUT:
        outcome = Outcome.WITHHELD if State.WITHHELD in states else Outcome.SKIPPED
        return Position(outcome, Reason.OPTED_OUT)
    if last is State.WITHHELD:
        return Position(Outcome.EXPERIMENT) if State.EXPERIMENT in states else None
    return Position(_FINAL[last])


def after_attempts(
    attempts: Sequence[AttemptSummary],
    overrides: Overrides,
    offer: Offer,
    person: Person,
    now: datetime,
) -> Position:
    if position := settled(attempts):
        return position
    if not attempts:
        return _before_any_attempt(overrides, offer, person, now)
    last = attempts[-1]
    if last.state is State.WITHHELD:
        return plan_retry(withheld(attempts, asked=overrides.retry), offer, person, now)
    if last.kind in WINDOW_SENDS:
        # The window send has its own clock, so the delivery is as it was before it.
        return after_attempts(attempts[:-1], overrides, offer, person, now)

    waiting = Outcome.QUEUED
    if last.kind is Kind.RETRY:
        plan = plan_retry(withheld(attempts, asked=overrides.retry), offer, person, now)
        if plan.outcome is Outcome.WITHHELD:
            return plan
        waiting = Outcome.RETRY_SCHEDULED
    reason = Reason.PAUSED if last.state is State.PAUSED else Reason.THROTTLED
    verdict: Stop | Wait = Wait(reason, now + back_off(attempts))
    if offer.cancelled:
        verdict = Stop(Reason.CANCELLED)
    elif person.opted_out:
        verdict = Stop(Reason.OPTED_OUT)
    return turned_back(Position(waiting), verdict, overrides, offer)


def _before_any_attempt(
    overrides: Overrides, offer: Offer, person: Person, now: datetime
) -> Position:
    if overrides.window_only:
        return Position(Outcome.QUEUED)
    # As the gate had left it before they wrote.
    verdict = gate.check(offer, replace(person, wrote_at=None), now)
    queued = Position(Outcome.QUEUED, due_at=now)
    return turned_back(queued, verdict, overrides, offer) if verdict else queued


def after_wait(wait: Wait, offer: Offer, person: Person) -> Stop | Wait:
    """How a first send's wait will end, as the gate runs again each time that it falls due."""
    position = turned_back(Position(Outcome.QUEUED), wait, Overrides(), offer)
    while position.due_at and (verdict := gate.check(offer, person, position.due_at)):
        position = turned_back(position, verdict, Overrides(), offer)
    if position.due_at is None:
        return Stop(position.reason or wait.reason)
    return Wait(wait.reason, position.due_at)


def turned_back(
    position: Position, verdict: Stop | Wait, overrides: Overrides, offer: Offer
) -> Position:
    """Where a stop or a wait of the gate leaves a waiting delivery."""
    if isinstance(verdict, Stop):
        return dropped(position, verdict.reason, overrides)
    if position.outcome is Outcome.RETRY_SCHEDULED:
        last_chance = offer.ends_at - LAST_HOUR
        # A review can end at any moment, so the retry is kept for as long as it could still go.
        if verdict.reason is Reason.REVIEW and (position.due_at or last_chance) < last_chance:
            return Position(position.outcome, verdict.reason, min(verdict.until, last_chance))
        if not is_in_time(verdict.until, offer):
            return dropped(position, Reason.OFFER_ENDED, overrides)
    elif verdict.stale and not overrides.resend_of:
        return dropped(position, verdict.stale, overrides)
    return Position(position.outcome, verdict.reason, verdict.until)


def dropped(position: Position, reason: Reason, overrides: Overrides) -> Position:
    """Where a waiting delivery ends when it will not go after all."""
    if position.outcome is Outcome.RETRY_SCHEDULED:
        return Position(Outcome.WITHHELD, reason)
    if overrides.resend_of:
        # "Skipped" would hide that a message went, and an unknown one may have arrived.
        return Position(overrides.resend_of)
    if reason is Reason.OFFER_ENDED and position.reason:
        return Position(Outcome.SKIPPED, position.reason)
    return Position(Outcome.SKIPPED, reason)


def withheld(attempts: Sequence[AttemptSummary], *, asked: bool = False) -> Withheld:
    last = max(one.failed_at for one in attempts if one.state is State.WITHHELD and one.failed_at)
    return Withheld(last, retries_made(attempts), asked)


def retries_made(attempts: Sequence[AttemptSummary]) -> int:
    """Sends that Meta took after a 131049. A window send is free; a resend by staff is not."""
    taken = [one for one in attempts if one.state not in RETURNED]
    states = [one.state for one in taken]
    before = states.index(State.WITHHELD) if State.WITHHELD in states else len(states)
    return sum(one.kind not in WINDOW_SENDS for one in taken[before + 1 :])


def back_off(attempts: Sequence[AttemptSummary]) -> timedelta:
    """How long a returned attempt waits. A pause has its own end, so that one waits no more."""
    if attempts[-1].state is State.PAUSED:
        return timedelta()
    doublings = min(len(_trailing_returns(attempts)) - 1, 10)
    return max(attempts[-1].wait, min(FIRST_BACK_OFF * (1 << doublings), LONGEST_BACK_OFF))


def _is_last_glitch(attempts: Sequence[AttemptSummary]) -> bool:
    run = [one.state for one in _trailing_returns(attempts)]
    # A resend by staff starts the count again.
    return run[0] is State.GLITCH and run.count(State.GLITCH) % GLITCH_TRIES == 0


def _trailing_returns(attempts: Sequence[AttemptSummary]) -> list[AttemptSummary]:
    returns: list[AttemptSummary] = []
    for one in reversed(attempts):
        if one.state not in RETURNED:
            break
        returns.append(one)
    return returns
