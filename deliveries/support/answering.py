"""What support does with a conversation. `seen` is the last message that was on their screen."""

import logging
from collections.abc import Mapping
from contextlib import closing

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from campaigns.messages import media_checks
from campaigns.models import Media, Policy
from core.guard.stale import require_unchanged
from core.refusals import Refusal
from deliveries.models import Assignment, Attachment, Reply
from deliveries.rules.outcomes import Kind
from deliveries.sending import direct, holds
from deliveries.sending.answers import UNDER_WAY
from deliveries.support import waiting
from deliveries.support.conversations import Conversation
from whatsapp.client import Client
from whatsapp.results import ProviderError

logger = logging.getLogger(__name__)

RECEIPT_SECONDS = 3
Posted = Mapping[str, str]


def colleagues() -> QuerySet[User]:
    """Those who may answer, and so be handed a conversation."""
    found: QuerySet[User] = User.objects.with_perm(
        "deliveries.answer_reply", backend="django.contrib.auth.backends.ModelBackend"
    )
    return found.order_by("username")


def answer(
    conversation: Conversation,
    text: str,
    user: User,
    seen: int,
    posted: Posted | None = None,
    file: Media | None = None,
) -> bool:
    """False if this very answer has gone to that message already, and so was not sent again."""
    # Ahead of the transaction, which would hold up webhooks for as long as the upload took.
    attachment = _upload(conversation, file) if file else None
    with transaction.atomic():
        asked = _lock(conversation, seen)
        same = conversation.attempts.filter(kind=Kind.REPLY, text=text.strip(), state__in=UNDER_WAY)
        if file:
            same = same.filter(attachment__filename=file.filename, attachment__size=file.size)
        if same.filter(started_at__gte=asked.at).exists():
            return False
        require_unchanged(posted or {}, conversation.last_words)
        direct.reply(conversation.number, conversation.subject.address, text, user, attachment)
        mark_answered(conversation, seen, user)
    return True


def mark_answered(conversation: Conversation, seen: int, user: User) -> None:
    """Whoever answers first is handling it from then on."""
    _close(conversation, seen)
    if not conversation.assignments.exists():
        _give(conversation, user)


@transaction.atomic
def finish(conversation: Conversation, seen: int, posted: Posted) -> bool:
    """False if it stays open, for a message that has come since."""
    _lock(conversation, seen)
    require_unchanged(posted, conversation.last_words | conversation.handling)
    _close(conversation, seen)
    if waiting.unanswered_of(conversation.replies).exists():
        return False
    conversation.assignments.delete()
    return True


def reopen(conversation: Conversation) -> None:
    conversation.replies.filter(pk=conversation.latest.pk).update(handled_at=None, asked_for=None)


@transaction.atomic
def assign(conversation: Conversation, user: User | None, seen: int, posted: Posted) -> None:
    _lock(conversation, seen)
    require_unchanged(posted, conversation.handling)
    conversation.assignments.delete()
    if user:
        _give(conversation, user)


def mark_read(conversation: Conversation, seen: int) -> None:
    """For the team, and then for the person. Their blue ticks are not worth a second try."""
    unread = conversation.replies.filter(pk__lte=seen, read_at=None)
    latest = unread.filter(backfill=False, standby=False).exclude(kind="reaction").last()
    number, now = conversation.number, conversation.now
    if not (unread.update(read_at=now) and latest) or holds.number_hold(number, now, Policy.load()):
        return
    try:
        with closing(Client(number.account, read_seconds=RECEIPT_SECONDS)) as client:
            client.mark_read(latest.message_id)
    except (ProviderError, Refusal) as error:
        logger.info("%s could not be marked read: %s", latest, error)


def _lock(conversation: Conversation, seen: int) -> Reply:
    """So that of two colleagues who act at once, the second sees the first."""
    reply = conversation.replies.filter(pk=seen).select_for_update(no_key=True).first()
    if reply is None:
        raise Refusal("That message is no longer on record. Open the conversation again.")
    return reply


def _close(conversation: Conversation, seen: int) -> None:
    unhandled = conversation.replies.filter(pk__lte=seen).exclude(handled_at__isnull=False)
    unhandled.update(handled_at=conversation.now)


def _give(conversation: Conversation, user: User) -> None:
    Assignment.objects.get_or_create(
        address=conversation.latest.address, number=conversation.number, defaults={"user": user}
    )


def _upload(conversation: Conversation, file: Media) -> Attachment:
    if problem := media_checks.problem_with(file):
        raise Refusal(problem)
    try:
        with closing(Client(conversation.number.account)) as client:
            media_id = client.upload_media(file.filename, file.content_type, bytes(file.data))
    except ProviderError as error:
        raise Refusal(f"WhatsApp did not take {file}: {error}") from None
    return Attachment(
        at=conversation.now,
        state=Attachment.State.KEPT,
        media_id=media_id,
        filename=file.filename,
        content_type=file.content_type,
        size=file.size,
        data=file.data,
    )
