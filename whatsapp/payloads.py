"""The bodies of send requests."""

from whatsapp.values import Json

TEXT_LENGTH = 4096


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
