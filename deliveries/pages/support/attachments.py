"""Serves a conversation's files. Strangers made them, so none may run as part of our site."""

import re

from django.db.models import BinaryField
from django.db.models.functions import Substr
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from core.pages import page
from deliveries.models import Attachment

_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")
_INERT = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@page("deliveries.view_reply")
def serve(request: HttpRequest, pk: int) -> HttpResponse:
    kept = Attachment.objects.filter(pk=pk, state=Attachment.State.KEPT)
    file = get_object_or_404(kept)
    asked = byte_range(request.headers.get("Range", ""), file.size)
    span = range(file.size) if asked is None else asked
    if not span:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{file.size}"})
    part = Substr("data", span.start + 1, len(span), output_field=BinaryField())
    if (data := kept.values_list(part, flat=True).first()) is None:
        raise Http404
    is_download = not file.player or "download" in request.GET
    response = HttpResponse(
        bytes(data),
        content_type=file.content_type if file.player else "application/octet-stream",
        headers={
            "Accept-Ranges": "bytes",
            "Content-Disposition": str(content_disposition_header(is_download, file.name)),
            **_INERT,
        },
    )
    if asked is not None:
        response.status_code = 206
        response["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{file.size}"
    return response


def byte_range(header: str, size: int) -> range | None:
    """The part that a player asks for as it seeks. None for a header that is to be ignored."""
    if not (found := _RANGE.fullmatch(header)):
        return None
    first, last, suffix = found.groups()
    if suffix:
        return range(max(size - int(suffix), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)
