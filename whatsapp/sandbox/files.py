"""The files that people send, for as long as Meta would keep them. A restart forgets them."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from whatsapp.downloads import AVAILABLE_FOR
from whatsapp.sandbox.errors import Rejection
from whatsapp.sandbox.server import Response
from whatsapp.values import Json

# Where Meta has a host of its own for them, the sandbox has an edge.
EDGE = "download"


@dataclass(frozen=True)
class SentFile:
    content_type: str
    data: bytes
    at: datetime
    signature: str


class Files:
    def __init__(self) -> None:
        self._files: dict[str, SentFile] = {}

    def __contains__(self, media_id: str) -> bool:
        return media_id in self._files

    def add(self, content_type: str, data: bytes, now: datetime) -> str:
        media_id = f"8{secrets.randbelow(10**14):014}"
        self._files[media_id] = SentFile(content_type, data, now, secrets.token_hex(8))
        return media_id

    def describe(self, media_id: str, address: str, now: datetime, *, signed: bool) -> Json:
        """`address` is where it was asked about. With `signed`, as Kapso answers."""
        file, url = self._get(media_id, now), f"{address}/{EDGE}"
        about = {"id": media_id, "mime_type": file.content_type, "file_size": len(file.data)}
        link = {"download_url": f"{url}?token={file.signature}"} if signed else {}
        return about | {"url": url} | link

    def is_signed(self, media_id: str, query: str) -> bool:
        return query == f"token={self._files[media_id].signature}"

    def serve(self, media_id: str, now: datetime) -> Response:
        file = self._get(media_id, now)
        return Response(200, file.data, file.content_type)

    def _get(self, media_id: str, now: datetime) -> SentFile:
        file = self._files[media_id]
        if now >= file.at + AVAILABLE_FOR:
            raise Rejection(100, f"The object with id {media_id} does not exist.", 33)
        return file
