"""A header's file: taking it in, and keeping the provider's copy of it fresh."""

import logging
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from campaigns.models import Campaign, HeaderFile, Media, Revision, Upload
from campaigns.models.campaign import ending_after
from core import clock, jobs
from core.prepared import Prepared
from core.refusals import Refusal
from core.text import one_line
from whatsapp.client import Client
from whatsapp.results import ProviderError
from whatsapp.templates import SlotKind

logger = logging.getLogger(__name__)

MEGABYTE = 2**20
# Meta forgets a file after 30 days. The old copy serves while a renewal fails.
RENEW_AFTER = timedelta(days=25)
USABLE_FOR = timedelta(days=29)
TRY_AGAIN_AFTER = timedelta(minutes=5)
UNUSED_KEPT_FOR = timedelta(days=1)  # For a form that was sent back to be corrected.


@dataclass(frozen=True)
class Format:
    name: str
    content_type: str
    kind: SlotKind
    megabytes: int
    suffixes: tuple[str, ...]
    signature: bytes
    offset: int = 0


FORMATS = (
    Format("JPEG", "image/jpeg", SlotKind.IMAGE, 5, (".jpg", ".jpeg"), b"\xff\xd8\xff"),
    Format("PNG", "image/png", SlotKind.IMAGE, 5, (".png",), b"\x89PNG\r\n\x1a\n"),
    Format("PDF", "application/pdf", SlotKind.DOCUMENT, 100, (".pdf",), b"%PDF-"),
    Format("MP4", "video/mp4", SlotKind.VIDEO, 16, (".mp4",), b"ftyp", offset=4),
)
BY_CONTENT_TYPE = {format.content_type: format for format in FORMATS}
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
# Pictures and QuickTime films that begin as an MP4 does.
NOT_MP4 = (b"heic", b"heix", b"mif1", b"avif", b"qt  ", b"M4A ")


def formats_of(kind: SlotKind) -> list[Format]:
    return [format for format in FORMATS if format.kind == kind]


def accepted(kind: SlotKind) -> str:
    """What a header of this kind takes, in words."""
    formats = formats_of(kind)
    return f"{' or '.join(f.name for f in formats)}, up to {formats[0].megabytes} MB"


def read(filename: str, file: IO[bytes]) -> Media:
    """An unsaved file, judged by its bytes and not by its name."""
    filename = one_line(filename)
    head = file.read(12)
    format = next((f for f in FORMATS if head.startswith(f.signature, f.offset)), None)
    if format is None or (format.kind == SlotKind.VIDEO and head[8:] in NOT_MP4):
        raise Refusal(
            f"{filename} is not a JPEG, PNG, MP4 or PDF file, so WhatsApp cannot show it."
        )
    limit = format.megabytes * MEGABYTE
    data = head + file.read(limit)
    if len(data) > limit:
        raise Refusal(
            f"{filename} is too large: WhatsApp takes {format.name} up to {format.megabytes} MB."
        )
    if not filename.lower().endswith(format.suffixes):
        filename += format.suffixes[0]
    return Media(
        filename=filename[-240:], content_type=format.content_type, size=len(data), data=data
    )


def read_path(typed: str) -> Media:
    try:
        path = Path(typed).expanduser()
        if not path.is_file():
            raise Refusal(
                f"The header takes an https link or a file, and there is no file {typed}."
            )
        with path.open("rb") as file:
            return read(path.name, file)
    except (OSError, RuntimeError) as error:
        raise Refusal(f"The header's file cannot be read: {error}") from None


def store(campaign: Campaign) -> None:
    """Make `campaign.files` the stored ones, and delete those that they replace."""
    before = [held.media_id for held in campaign.header_files.all()]
    campaign.header_files.all().delete()
    for key, file in campaign.files.items():
        if file.pk is None:
            file.save()
        HeaderFile.objects.create(campaign=campaign, key=key, media=file)
    delete_unused(before)


def delete_unused(ids: Iterable[int]) -> None:
    Media.objects.filter(pk__in=ids, header_files=None).delete()


def prune(now: datetime) -> None:
    Media.objects.filter(created_at__lt=now - UNUSED_KEPT_FOR, header_files=None).delete()


def request_upload(campaign: Campaign, *, afresh: bool = False) -> None:
    """Have the workers upload the campaign's files now, unless the provider has good copies."""
    now = clock.now()
    for file in campaign.files.values():
        upload, _ = Upload.objects.get_or_create(
            media=file, number_id=campaign.number_id, defaults={"due_at": now}
        )
        if afresh or not upload.is_usable(now):
            Upload.objects.filter(pk=upload.pk).update(due_at=now, expires_at=None, error="")


def uploads_of(campaign: Campaign, revision: Revision | None = None) -> dict[str, Upload]:
    """The provider's copy of each of the campaign's files, by slot key. One query."""
    uploads = Upload.objects.select_related("media").defer("media__data")
    holder = {"revision": revision} if revision else {"campaign": campaign}
    files = {f"media__header_files__{name}": row for name, row in holder.items()}
    held = uploads.filter(**files, number=campaign.number_id)
    return {upload.key: upload for upload in held.annotate(key=F("media__header_files__key"))}


@Prepared
def due(now: datetime) -> QuerySet[Upload]:
    live = Campaign.objects.exclude(state=Campaign.State.CANCELLED).filter(ending_after(now))
    senders = live.filter(number=OuterRef(OuterRef("number")))
    held = HeaderFile.objects.filter(Q(campaign__in=senders) | Q(revision__campaign__in=senders))
    needed = Upload.objects.filter(Exists(held.filter(media=OuterRef("media"))))
    return needed.filter(due_at__lte=now).order_by("due_at")


def upload_next(now: datetime) -> bool:
    """Upload one file that is new or near its expiry. Was there one?"""
    upload = due.exists(now) and jobs.lease(due.queryset(now), "due_at", now + TRY_AGAIN_AFTER)
    if not upload:
        return False
    media, row = upload.media, Upload.objects.filter(pk=upload.pk)
    try:
        with closing(Client(upload.number.account)) as client:
            meta_id = client.upload_media(media.filename, media.content_type, bytes(media.data))
    except (ProviderError, Refusal) as error:
        logger.warning("File %s could not be uploaded: %s", media.pk, error)
        row.update(error=f"{str(error).rstrip('.')}.")
    else:
        row.update(meta_id=meta_id, expires_at=now + USABLE_FOR, due_at=now + RENEW_AFTER, error="")
    return True
