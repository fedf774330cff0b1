"""Puts a conversation back among those to answer when its answer did not get there."""

from deliveries.models import Attempt, Reply
from deliveries.rules.facts import WINDOW
from deliveries.rules.outcomes import Kind, State

ANSWERS = (Kind.REPLY, Kind.ONE_OFF)
UNDER_WAY = (State.QUEUED, State.SENDING, State.ACCEPTED, State.DELIVERED)


def reopen_if_lost(attempt: Attempt) -> None:
    """For an attempt that will not be tried again."""
    if attempt.kind not in ANSWERS or attempt.state in UNDER_WAY:
        return
    theirs = Reply.objects.filter(
        address=attempt.address, number=attempt.number_id, at__lte=attempt.started_at
    )
    # A template that closed no message lately was no answer.
    closed = theirs.filter(handled_at__gte=attempt.started_at - WINDOW, backfill=False)
    if latest := closed.exclude(kind="reaction").order_by("at", "pk").last():
        theirs.filter(pk=latest.pk).update(handled_at=None, asked_for=None)
