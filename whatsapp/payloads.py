"""The bodies of send requests."""

from whatsapp.values import Json

TEXT_LENGTH = 4096
CAPTION_LENGTH = 1024


def envelope(to: str, content: Json, callback: str) -> Json:
    """A whole request. `callback` comes back in each status of the message.

    A phone keeps its `+`: without it Meta may put the sender's country code in front.
    """
    body = {
        "messaging_product": "whatsapp",
        "recipient_type": "individual",
        "to" if to.startswith("+") else "recipient": to,
        **content,
    }
    if callback:
        body["biz_opaque_callback_data"] = callback
    return body


def text(body: str) -> Json:
    """Free text, which Meta delivers only inside an open window."""
    return {"type": "text", "text": {"body": body, "preview_url": False}}


def file(kind: str, media_id: str, filename: str, caption: str) -> Json:
    """An uploaded image, video or document. It too needs an open window."""
    parts = {"id": media_id, "caption": caption, "filename": filename if kind == "document" else ""}
    return {"type": kind, kind: {name: value for name, value in parts.items() if value}}
