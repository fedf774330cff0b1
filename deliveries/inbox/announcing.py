"""Tells the outbox what people have written to us."""

from collections.abc import Iterable

from core.outbox import publishing
from deliveries.models import Reply
from optouts.ledger.announcing import subject, who

RECEIVED = "message.received"


def announce(replies: Iterable[Reply]) -> None:
    """Backfilled history is not news, and another app's thread is not ours to pass on."""
    publishing.publish(
        publishing.OutgoingEvent(
            RECEIVED,
            subject(reply.address),
            who(reply.address) | {"type": reply.kind, "text": reply.text},
        )
        for reply in replies
        if not (reply.backfill or reply.standby)
    )
