"""What went to a person after they asked us to stop: the first question of any complaint."""

from datetime import datetime
from typing import NamedTuple

from deliveries.models import Attempt
from deliveries.rules.outcomes import RETURNED, Kind, State
from deliveries.support.lookup import Subject
from optouts import ledger
from optouts.ledger import locking
from optouts.ledger.rules import PastEvent, stops_in_force
from optouts.models import Scope

NEVER_LEFT = (State.QUEUED, State.DROPPED, *RETURNED)


class Sent(NamedTuple):
    attempt: Attempt
    why: str


class SentAfterOptOut(NamedTuple):
    since: datetime
    sent: list[Sent]


def sent_after_opt_out(subject: Subject) -> SentAfterOptOut | None:
    """None unless an opt-out is in force."""
    events = ledger.history(subject.address).not_voided()
    stops = stops_in_force([locking.event_of(event) for event in events])
    if not stops:
        return None
    since = min(stop.since for stop in stops)
    attempts = subject.attempts.filter(started_at__gte=since).exclude(state__in=NEVER_LEFT)
    attempts = attempts.select_related("campaign").order_by("pk")
    return SentAfterOptOut(since, [Sent(attempt, _why(attempt, stops)) for attempt in attempts])


def _why(attempt: Attempt, stops: list[PastEvent]) -> str:
    if attempt.kind == Kind.CONFIRMATION:
        return "It answered a keyword of theirs, such as STOP."
    if attempt.kind == Kind.REPLY:
        return "An answer from staff, within 24 hours of their writing."
    covering = [
        stop
        for stop in stops
        if (attempt.marketing or stop.scope == Scope.ALL) and stop.since <= attempt.started_at
    ]
    if not covering:
        return "Not marketing, so their opt-out did not cover it."
    if all(attempt.started_at <= stop.recorded_at for stop in covering):
        return "Sent before their opt-out reached us."
    return "Their opt-out was on record by then. Tell an admin."
