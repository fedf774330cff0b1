"""Merges the receipts for one attempt. Any order and any repetition gives the same result."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from deliveries.rules.outcomes import State
from whatsapp.errors import Action, Meaning, explain

_STATES = {
    Action.OPT_OUT: State.OPTED_OUT,
    Action.WITHHOLD: State.WITHHELD,
    Action.EXPERIMENT: State.EXPERIMENT,
    Action.UNDELIVERABLE: State.UNDELIVERABLE,
    Action.FAIL: State.FAILED,
    Action.BAD_REQUEST: State.FAILED,
    Action.PAUSE_NUMBER: State.PAUSED,
    Action.PAUSE_CAMPAIGN: State.PAUSED,
    Action.TRY_AGAIN: State.GLITCH,
    Action.WAIT: State.THROTTLED,
    Action.BACK_OFF: State.THROTTLED,
    Action.THROTTLE: State.THROTTLED,
}
# Of two different failures for one message, the one that asks more restraint of us wins.
_GRAVITY = {action: rank for rank, action in enumerate(_STATES)}


class Failure(NamedTuple):
    at: datetime
    code: int | None
    detail: str = ""
    trace_id: str = ""


@dataclass(frozen=True, slots=True)
class Receipt:
    """What one response or status says, or all that is known when several are merged."""

    message_id: str = ""
    accepted_at: datetime | None = None
    delivered_at: datetime | None = None
    read_at: datetime | None = None
    failure: Failure | None = None
    held: bool = False
    free: bool = False
    unanswered: bool = False
    not_sent: bool = False
    deferred: bool = False  # The refusal said when to try again.


def from_status(
    status: str,
    at: datetime,
    *,
    message_id: str = "",
    code: int | None = None,
    detail: str = "",
    free: bool = False,
) -> Receipt:
    match status:
        case "read":
            return Receipt(message_id, delivered_at=at, read_at=at, free=free)
        case "delivered":
            return Receipt(message_id, delivered_at=at, free=free)
        case "failed":
            return Receipt(message_id, failure=Failure(at, code, detail))
    return Receipt(message_id, accepted_at=at, free=free)


def status_time(claimed: datetime | None, started_at: datetime, received_at: datetime) -> datetime:
    """A status's own time, unless another clock's error puts it where it cannot have been."""
    return max(started_at, min(claimed or received_at, received_at))


def merge(a: Receipt, b: Receipt, *, legacy: bool = False) -> Receipt:
    failure = a.failure or b.failure
    if a.failure and b.failure:
        failure = min(a.failure, b.failure, key=lambda one: _precedence(one, legacy))
    return Receipt(
        message_id=max(a.message_id, b.message_id),
        accepted_at=_earlier(a.accepted_at, b.accepted_at),
        delivered_at=_earlier(a.delivered_at, b.delivered_at),
        read_at=_earlier(a.read_at, b.read_at),
        failure=failure,
        held=a.held or b.held,
        free=a.free or b.free,
        unanswered=a.unanswered or b.unanswered,
        not_sent=a.not_sent or b.not_sent,
        deferred=a.deferred or b.deferred,
    )


def state_of(receipt: Receipt, *, legacy: bool = False) -> State:
    if receipt.delivered_at:
        return State.DELIVERED
    if receipt.failure:
        return _STATES[meaning_of(receipt, legacy=legacy).action]
    if receipt.accepted_at:
        return State.ACCEPTED
    if receipt.not_sent:
        return State.NOT_SENT
    return State.UNKNOWN if receipt.unanswered else State.SENDING


def meaning_of(receipt: Receipt, *, legacy: bool = False) -> Meaning:
    code = receipt.failure.code if receipt.failure else None
    return explain(code, legacy=legacy, after_hold=receipt.held, deferred=receipt.deferred)


def _precedence(failure: Failure, legacy: bool) -> tuple[int, int, datetime, str, str]:
    gravity = _GRAVITY[explain(failure.code, legacy=legacy).action]
    return gravity, failure.code or -1, failure.at, failure.detail, failure.trace_id


def _earlier(a: datetime | None, b: datetime | None) -> datetime | None:
    return min(a, b) if a and b else a or b
