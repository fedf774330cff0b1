"""Keeps the inbox's files within their limits, and its list of those who wait short."""

from datetime import datetime

from django.db.models import Sum

from deliveries.models import Attachment, Reply
from deliveries.rules.outcomes import Outcome

# Each may be many megabytes, and SQLite lets no webhook in meanwhile.
FILES_AT_ONCE = 5
REPLIES_AT_ONCE = 2000
MADE_ROOM = "It was deleted to make room for newer files."


def prune_files(now: datetime) -> bool:
    kept = Attachment.objects.filter(state=Attachment.State.KEPT).order_by("at")
    old = kept.filter(at__lt=now - Attachment.KEPT_FOR)
    ids, why = list(old.values_list("pk", flat=True)[:FILES_AT_ONCE]), ""
    if not ids and kept.aggregate(all=Sum("size", default=0))["all"] > Attachment.MOST_IN_ALL:
        ids, why = list(kept.values_list("pk", flat=True)[:1]), MADE_ROOM
    gone = Attachment.objects.filter(pk__in=ids)
    return bool(gone.update(state=Attachment.State.EXPIRED, data=b"", error=why))


def close_answered(now: datetime) -> bool:
    """The inbox already leaves out a message whose offer arrived. This spares it the looking."""
    answered = Reply.objects.filter(handled_at=None, asked_for__outcome=Outcome.DELIVERED)
    ids = list(answered.values_list("pk", flat=True)[:REPLIES_AT_ONCE])
    return bool(answered.filter(pk__in=ids).update(handled_at=now))
