"""Puts a conversation back among those to answer when its answer did not get there."""

from deliveries.models import Attempt, Reply
from deliveries.rules.outcomes import Kind, State

UNDER_WAY = (State.QUEUED, State.SENDING, State.ACCEPTED, State.DELIVERED)


def reopen_if_lost(attempt: Attempt) -> None:
    """For an attempt that will not be tried again."""
    if attempt.kind != Kind.REPLY or attempt.state in UNDER_WAY:
        return
    theirs = Reply.objects.filter(address=attempt.address, number=attempt.number_id)
    # The messages that one answer closed share the time at which it was written.
    closed = theirs.filter(handled_at__lte=attempt.started_at).order_by("-handled_at").first()
    if closed:
        theirs.filter(handled_at=closed.handled_at).update(handled_at=None)
