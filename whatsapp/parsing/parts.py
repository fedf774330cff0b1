"""Meta's status and message objects, which every provider passes on in much the same shape."""

import reprlib
from collections.abc import Iterator
from typing import NamedTuple

from whatsapp import phones, values
from whatsapp.events import (
    Ad,
    Event,
    File,
    IdentityChange,
    Message,
    Place,
    Status,
    StatusName,
    Unreadable,
)
from whatsapp.values import Json

STATUSES: dict[str, StatusName] = {
    "sent": "sent",
    "delivered": "delivered",
    "read": "read",
    "played": "read",
    "failed": "failed",
}
FILE_KINDS = ("image", "audio", "video", "document", "sticker")
EXCERPT_LENGTH = 300

_brief = reprlib.Repr()
_brief.maxlevel, _brief.maxdict, _brief.maxlist, _brief.maxstring = 3, 8, 2, 200


class Sender(NamedTuple):
    """Who a part is about, as far as the body says."""

    phone: str = ""
    user_id: str = ""
    name: str = ""

    @property
    def address(self) -> str:
        return self.phone or self.user_id


def unreadable(reason: str, part: object) -> Unreadable:
    excerpt = part[: 2 * EXCERPT_LENGTH] if isinstance(part, str) else _brief.repr(part)
    return Unreadable(reason, phones.mask(values.text(excerpt))[:EXCERPT_LENGTH])


def identify(wa_id: object, user_id: object, name: object = None) -> Sender:
    """Providers put a user id where the phone belongs when they have no phone."""
    phone, user = phones.from_wa_id(values.identifier(wa_id)), values.identifier(user_id)
    if phone and not phone.startswith("+"):
        phone, user = "", user or phone
    return Sender(phone, user, values.identifier(name))


def read_status(part: Json, number_id: str, person: Sender) -> Iterator[Event]:
    word = values.text(part.get("status")).lower()
    message_id = values.identifier(part.get("id"))
    callback = values.identifier(part.get("biz_opaque_callback_data"))
    if not word or not (message_id or callback):
        yield unreadable("A status names no message, or does not say what happened.", part)
    elif word in STATUSES and part.get("recipient_type") != "group":
        error = values.first(part.get("errors")) if word == "failed" else {}
        pricing = values.mapping(part.get("pricing"))
        yield Status(
            number_id,
            message_id,
            STATUSES[word],
            at=values.moment(part.get("timestamp")),
            phone=person.phone,
            user_id=person.user_id,
            callback=callback,
            error_code=values.error_code(error.get("code")),
            error_detail=values.error_detail(error) if error else "",
            free=pricing.get("billable") is False
            or values.text(pricing.get("type")).startswith("free"),
            marketing=values.text(pricing.get("category")).lower().startswith("marketing"),
        )


def read_message(
    part: Json,
    number_id: str,
    person: Sender,
    *,
    backfill: bool = False,
    standby: bool = False,
    fallback: str = "",
) -> Iterator[Event]:
    """`fallback` is the provider's own rendering of the message, for when Meta's is missing."""
    kind = values.text(part.get("type"), 30) or "text"
    if kind == "system":
        yield from _read_system(part, number_id, person)
        return
    if not person.address:
        yield unreadable("A message does not say who sent it.", part)
        return
    text, payload = _words(part, kind)
    reacted_to = values.mapping(part.get("reaction")).get("message_id")
    yield Message(
        number_id,
        values.identifier(part.get("id")),
        at=values.moment(part.get("timestamp")),
        phone=person.phone,
        user_id=person.user_id,
        name=person.name,
        kind=kind,
        text=text or (fallback if kind in ("text", "button", "interactive") else ""),
        payload=payload,
        context_id=values.identifier(reacted_to or values.mapping(part.get("context")).get("id")),
        ad=_ad(values.mapping(part.get("referral"))),
        file=_file(values.mapping(part.get(kind))) if kind in FILE_KINDS else None,
        place=_place(values.mapping(part.get(kind))) if kind == "location" else None,
        backfill=backfill,
        standby=standby,
    )


def identity_changes(
    number_id: str, timestamp: object, old: Sender, new: Sender
) -> Iterator[IdentityChange]:
    if old.address and new.address and old[:2] != new[:2]:
        at = values.moment(timestamp)
        yield IdentityChange(number_id, at, old.address, new.address, old.user_id, new.user_id)


def _read_system(part: Json, number_id: str, person: Sender) -> Iterator[Event]:
    system = values.mapping(part.get("system"))
    old = Sender(person.phone, values.identifier(system.get("previous_user_id")) or person.user_id)
    new = identify(system.get("wa_id") or system.get("new_wa_id"), system.get("user_id"))
    if old.address and new.address:
        yield from identity_changes(number_id, part.get("timestamp"), old, new)
    elif values.text(system.get("type")).startswith("user_changed"):
        yield unreadable("A change of number lacks the old address or the new one.", part)


def _ad(referral: Json) -> Ad | None:
    if not referral:
        return None
    return Ad(
        values.identifier(referral.get("source_id")),
        values.identifier(referral.get("headline")),
        values.text(referral.get("source_url")),
    )


def _file(media: Json) -> File:
    return File(
        values.identifier(media.get("id")),
        values.media_type(media.get("mime_type")),
        values.identifier(media.get("filename")),
    )


def _place(location: Json) -> Place | None:
    try:
        latitude, longitude = float(location["latitude"]), float(location["longitude"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return None
    name, address = (values.identifier(location.get(key)) for key in ("name", "address"))
    return Place(latitude, longitude, name, address)


def _words(part: Json, kind: str) -> tuple[str, str]:
    """What the person said, and the payload of what they tapped."""
    if kind == "edit":
        part = values.mapping(values.mapping(part.get("edit")).get("message"))
        kind = values.text(part.get("type")) or "text"
    if isinstance(part.get(kind), str):
        return values.text(part[kind]), ""
    content = values.mapping(part.get(kind))
    if kind == "interactive":
        choice = values.mapping(content.get("button_reply") or content.get("list_reply"))
        return values.text(choice.get("title")), values.text(choice.get("id"))
    said = content.get("body") or content.get("text") or content.get("caption")
    return values.text(said or content.get("emoji")), values.text(content.get("payload"))
