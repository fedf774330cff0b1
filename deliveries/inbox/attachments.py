"""Fetches the files that people send. Threads do the HTTP, so no send waits for a download."""

import logging
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from datetime import datetime, timedelta

from django.db.models import QuerySet

from core import jobs
from core.prepared import Prepared
from core.refusals import Refusal
from deliveries.models import Attachment, Reply
from whatsapp import downloads
from whatsapp.client import Account
from whatsapp.downloads import Download
from whatsapp.events import File
from whatsapp.results import ProviderError

logger = logging.getLogger(__name__)

AT_ONCE = 3
LEASE = timedelta(minutes=5)
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=6)
NO_ID = "The provider did not say where it is."

# It lasts as long as the process, so that a drain collects what the one before it began.
_under_way: dict[Future[Download], Attachment] = {}


def note(files: Iterable[tuple[Reply, File]], now: datetime) -> None:
    Attachment.objects.bulk_create(
        Attachment(
            reply=reply,
            at=reply.at,
            media_id=file.id,
            filename=file.name,
            content_type=file.content_type,
            **({"due_at": now} if file.id else {"state": Attachment.State.FAILED, "error": NO_ID}),
        )
        for reply, file in files
    )


@Prepared
def _due(now: datetime) -> QuerySet[Attachment]:
    return Attachment.objects.filter(due_at__lte=now).order_by("due_at")


def start_next(now: datetime) -> bool:
    if len(_under_way) >= AT_ONCE or not _due.exists(now):
        return False
    attachment = jobs.lease(_due.queryset(now), "due_at", now + LEASE)
    if attachment is None or attachment.reply is None:
        return False
    future: Future[Download] = Future()
    try:
        arguments = future, attachment.reply.number.account, attachment.media_id
    except Refusal as refusal:
        future.set_exception(refusal)
    else:
        threading.Thread(target=_fetch, args=arguments, name="download", daemon=True).start()
    _under_way[future] = attachment
    return True


def collect(now: datetime) -> bool:
    """Store what has come. True while any is under way, and it costs no query otherwise."""
    busy = bool(_under_way)
    for future in [future for future in _under_way if future.done()]:
        attachment = _under_way.pop(future)
        # Not `save`, which would bring back a file that has been erased meanwhile.
        row = Attachment.objects.filter(pk=attachment.pk, state=Attachment.State.WAITING)
        row.update(**{"due_at": None, "error": "", **_outcome(attachment, future, now)})
    return busy


def _fetch(future: Future[Download], account: Account, media_id: str) -> None:
    try:
        future.set_result(downloads.download(account, media_id, largest=Attachment.LARGEST))
    except Exception as error:
        future.set_exception(error)


def _outcome(attachment: Attachment, future: Future[Download], now: datetime) -> dict[str, object]:
    try:
        content_type, data = future.result()
    except downloads.TooLarge:
        return {"state": Attachment.State.TOO_LARGE}
    except (ProviderError, Refusal) as error:
        why = f"{str(error).rstrip('.')}."
    except Exception:
        logger.exception("%s could not be fetched", attachment)
        why = "Reprise met an error: see its log."
    else:
        return {
            "state": Attachment.State.KEPT,
            "content_type": content_type or attachment.content_type,
            "size": len(data),
            "data": data,
        }
    # Even "no such file" is tried again: Meta says the same of a token that lacks a permission.
    age = now - attachment.at
    if age >= downloads.AVAILABLE_FOR:
        return {"state": Attachment.State.FAILED, "error": "WhatsApp no longer has it."}
    return {"due_at": now + min(max(age, SHORTEST_WAIT), LONGEST_WAIT), "error": why}
