"""Uploads. An id spells out its kind and its time, so it outlives a restart of the sandbox."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.parser import BytesParser
from email.policy import HTTP

from whatsapp.sandbox.errors import require

LIFETIME = timedelta(days=30)
KINDS = ("image", "video", "document")
_MEGABYTES = {"image": 5, "video": 16, "document": 100}
_TYPES = {
    "image/jpeg": "image",
    "image/png": "image",
    "video/mp4": "video",
    "video/3gpp": "video",
    "application/pdf": "document",
    "text/plain": "document",
}
_ID = re.compile(r"7([0-2])([0-9]{10})[0-9]{6}")


@dataclass(frozen=True)
class UploadedMedia:
    media_id: str
    filename: str
    content_type: str
    size: int


def take(content_type: str, body: bytes, now: datetime) -> UploadedMedia:
    form = BytesParser(policy=HTTP).parsebytes(
        f"Content-Type: {content_type}\r\n\r\n".encode() + body
    )
    parts = {
        part.get_param("name", header="content-disposition"): part for part in form.iter_parts()
    }
    require("messaging_product" in parts and "file" in parts, 100, "A form field is missing.")
    file = parts["file"]
    size = len(file.get_payload(decode=True))
    kind = kind_of(file.get_content_type(), size)
    media_id = f"7{KINDS.index(kind)}{int(now.timestamp()):010}{secrets.randbelow(10**6):06}"
    return UploadedMedia(media_id, file.get_filename() or "", file.get_content_type(), size)


def kind_of(content_type: str, size: int) -> str:
    kind = _TYPES.get(content_type, "")
    require(kind, 100, f"Files of type {content_type} are not supported.")
    require(0 < size <= _MEGABYTES[kind] * 2**20, 100, "The file is empty or too large.")
    return kind


def check(media_id: str, kind: str, now: datetime) -> None:
    found = _ID.fullmatch(media_id)
    fresh = found and now.timestamp() - int(found[2]) < LIFETIME.total_seconds()
    require(fresh, 131009, f"The media id {media_id} is unknown or has expired.")
    require(found and KINDS[int(found[1])] == kind, 132012, f"The header needs a {kind}.")
