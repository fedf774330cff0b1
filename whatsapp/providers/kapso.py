"""Kapso's own events: v1 and v2, single and batched.

In v2 a message is Meta's, with Kapso's additions under `kapso`. In v1 the additions are the
message. The version is told from the shape, as headers are not signed.
"""

from collections.abc import Iterator

from whatsapp import values
from whatsapp.events import Event, Preference
from whatsapp.parsing import envelope, parts
from whatsapp.parsing.parts import Sender, identify, unreadable
from whatsapp.values import Json

RECEIVED = "whatsapp.message.received"
STANDBY = "whatsapp.thread.standby"
PREFERENCE_CHANGED = "whatsapp.contact.marketing_preference_changed"
_MESSAGE_EVENT = "whatsapp.message."


def read(document: Json, event_name: str) -> Iterator[Event]:
    name = values.text(document.get("type") or document.get("event")) or event_name
    for item in values.items(document.get("data", document)):
        yield from _read_item(values.mapping(item), name, _number_id(document))


def _read_item(item: Json, name: str, number_id: str) -> Iterator[Event]:
    number_id = _number_id(item) or number_id
    if "marketing_preference" in item:
        yield _read_preference(item, number_id)
    elif isinstance(item.get("message"), dict):
        yield from _read_message(item, name, number_id)
    elif "standby" in item:
        yield from envelope.read_value({"metadata": {"phone_number_id": number_id}} | item)
    elif "previous" in item:
        old, new = _contact(item["previous"]), _contact(item.get("contact"))
        yield from parts.identity_changes(number_id, item.get("occurred_at"), old, new)
    elif name.startswith(_MESSAGE_EVENT) or name in (STANDBY, PREFERENCE_CHANGED):
        yield unreadable("A Kapso event lacks the message or preference that it announces.", item)
    elif not name and "conversation" not in item:
        yield unreadable("The body is not one of Kapso's events.", item)


def _read_preference(item: Json, number_id: str) -> Event:
    preference = values.mapping(item["marketing_preference"])
    choice = values.text(preference.get("status")).lower()
    person = _contact(item.get("contact"))
    if choice not in ("stopped", "resumed"):
        return unreadable("A preference is neither a stop nor a resume of marketing.", item)
    if not person.address:
        return unreadable("A preference does not say whose it is.", item)
    at = values.moment(preference.get("occurred_at"))
    return Preference(number_id, at, person.phone, person.user_id, stopped=choice == "stopped")


def _read_message(item: Json, name: str, number_id: str) -> Iterator[Event]:
    message = item["message"]
    extras = message | values.mapping(message.get("kapso"))
    conversation = values.mapping(item.get("conversation"))
    inbound = _is_inbound(extras, name)
    side = "from" if inbound else "to"
    person = identify(
        message.get(side)
        or conversation.get("phone_number")
        or extras.get("phone_number")
        or extras.get("conversation_phone_number"),
        message.get(f"{side}_user_id") or conversation.get("business_scoped_user_id"),
        conversation.get("contact_name")
        or values.mapping(conversation.get("kapso")).get("contact_name")
        or extras.get("contact_name"),
    )
    message = message | {"id": message.get("whatsapp_message_id") or message.get("id")}
    if not inbound:
        yield from _read_statuses(message, extras, name, number_id, person)
        return
    kind = values.text(message.get("type") or message.get("message_type")) or "text"
    as_meta = (
        {kind: extras.get("message_type_data")}
        | message
        | {"type": kind, "timestamp": message.get("timestamp") or message.get("created_at")}
    )
    yield from parts.read_message(
        as_meta,
        number_id,
        person,
        backfill=extras.get("origin") == "history_sync",
        standby=name == STANDBY or extras.get("passive") is True,
        fallback=values.text(extras.get("content")),
    )


def _is_inbound(extras: Json, name: str) -> bool:
    if extras.get("direction") in ("inbound", "outbound"):
        return bool(extras["direction"] == "inbound")
    if name.startswith(_MESSAGE_EVENT):
        return name == RECEIVED
    if name == STANDBY and "statuses" not in extras:
        return not (extras.get("to") or extras.get("to_user_id")) or "from" in extras
    return "statuses" not in extras and values.text(extras.get("status")) not in parts.STATUSES


def _read_statuses(
    message: Json, extras: Json, name: str, number_id: str, person: Sender
) -> Iterator[Event]:
    """The whole history comes with each event, and its entries may lack an id or a time."""
    known = {
        "id": message["id"],
        "timestamp": message.get("timestamp"),
        "biz_opaque_callback_data": extras.get("biz_opaque_callback_data"),
        "errors": extras.get("delivery_error") or extras.get("errors"),
    }
    history = [values.mapping(entry) for entry in values.items(extras.get("statuses"))]
    announced = name.removeprefix(_MESSAGE_EVENT)
    latest = announced if announced in parts.STATUSES else values.text(extras.get("status"))
    if latest and all(entry.get("status") != latest for entry in history):
        history.append({"status": latest, "timestamp": message.get("updated_at")})
    for entry in history:
        named = identify(entry.get("recipient_id"), entry.get("recipient_user_id"))
        yield from parts.read_status(
            known | {key: value for key, value in entry.items() if value},
            number_id,
            Sender(named.phone or person.phone, named.user_id or person.user_id),
        )


def _contact(value: object) -> Sender:
    contact = values.mapping(value)
    phone = contact.get("wa_id") or contact.get("phone_number")
    return identify(phone, contact.get("business_scoped_user_id"))


def _number_id(item: Json) -> str:
    extras = values.mapping(item.get("message")).get("kapso")
    for place in (item, item.get("whatsapp_config"), item.get("conversation"), extras):
        if number_id := values.identifier(values.mapping(place).get("phone_number_id")):
            return number_id
    return ""
