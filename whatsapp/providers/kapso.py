"""Kapso, which passes requests on to Meta, and has refusals and events of its own.

Its events come singly or batched. In v2 a message is Meta's, with Kapso's additions under `kapso`.
In v1 the additions are the message. The version is told from the shape, as headers are not signed.
"""

import re
from collections.abc import Iterator
from datetime import timedelta

from whatsapp import values
from whatsapp.events import Event, Preference
from whatsapp.meanings import Action, Meaning, Owner
from whatsapp.parsing import envelope, parts
from whatsapp.parsing.parts import Sender, identify, unreadable
from whatsapp.providers.provider import Provider
from whatsapp.values import Json

RECEIVED = "whatsapp.message.received"
STANDBY = "whatsapp.thread.standby"
PREFERENCE_CHANGED = "whatsapp.contact.marketing_preference_changed"
_MESSAGE_EVENT = "whatsapp.message."
_PERSONAL = re.compile(
    rb'"(?:(?:data|previous)"\s*:|marketing_preference|inbound"|received"'
    rb"|whatsapp\.(?:message\.received|thread\.standby))"
)
_MESSAGE = re.compile(rb'"message"\s*:\s*\{')
_OUTBOUND = re.compile(rb'"direction"\s*:\s*"outbound"')

# Its refusals carry a word or nothing. Where Meta has no such code, the HTTP status stands in.
NO_CREDIT, NOT_OUR_THREAD, UNDER_REVIEW = 402, 409, 423
_CODES = {
    "marketing_preference_stopped": 131050,
    "thread_not_owner": NOT_OUR_THREAD,
    "thread_ownership_unknown": NOT_OUR_THREAD,
    "meta_business_agent_control": NOT_OUR_THREAD,
}
# fmt: off
_ERRORS = {
    NO_CREDIT: Meaning(
        "The Kapso project has run out of credit, or its plan does not cover this.",
        "Add credit or change the plan in Kapso's dashboard, then resume the number.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT),
    UNDER_REVIEW: Meaning(
        "Kapso has locked the project while it reviews it.",
        "Ask Kapso's support about the review. Resume the number when it ends.",
        Action.PAUSE_NUMBER, Owner.ACCOUNT),
    NOT_OUR_THREAD: Meaning(
        "Kapso says that another app is in charge of this conversation.",
        "Answer from that app, or send a template. If templates are refused too, check the "
        "number's conversation routing.",
        Action.BAD_REQUEST, Owner.ACCOUNT),
}
_LOCKED_FOR_NOW = Meaning(
    "Kapso is reviewing the project, and said when to try again.",
    "Nothing to do: the number waits until then and carries on.",
    Action.BACK_OFF, Owner.RETRY, timedelta(seconds=1))
# fmt: on


def _refusal_code(status: int, name: str, words: str) -> int | None:
    if name in _CODES:
        return _CODES[name]
    words = words.lower().replace("-", " ")
    if status == 409 and "in flight" in words:
        return 131056
    if status == 422 and ("window" in words or "24 hour" in words):
        return 131047
    return status if status in (NO_CREDIT, UNDER_REVIEW) else None


def _may_be_personal(body: bytes, event_name: str) -> bool:
    return (
        event_name in (RECEIVED, STANDBY)
        or _PERSONAL.search(body) is not None
        or (_MESSAGE.search(body) is not None and _OUTBOUND.search(body) is None)
    )


def _read_events(document: Json, event_name: str) -> Iterator[Event]:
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
        | {"referral": message.get("referral") or extras.get("referral")}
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


PROVIDER = Provider(
    name="kapso",
    label="Kapso",
    api_url="https://api.kapso.ai/meta/whatsapp/v24.0",
    token_header="X-API-Key",
    refusal_code=_refusal_code,
    errors=_ERRORS,
    deferred_errors={UNDER_REVIEW: _LOCKED_FOR_NOW},
    media_domains=("kapso.ai",),
    signed_media_link="download_url",
    signature_header="X-Webhook-Signature",
    event_header="X-Webhook-Event",
    standby_event=STANDBY,
    read_events=_read_events,
    may_be_personal=_may_be_personal,
    token_hint="the API key at Kapso",
    secret_hint="the webhook's secret at Kapso",
    wrong_secret_advice="Enter the secret of its webhook in Kapso, then check that Kapso has not"
    " switched that webhook off.",
    webhook_steps=(
        "In Kapso, add a webhook with this address and the same secret.",
        f"Choose every message event, <code>{PREFERENCE_CHANGED}</code>,"
        f" <code>whatsapp.contact.identity_changed</code> and <code>{STANDBY}</code>.",
        "Kapso switches off a webhook that keeps failing. After an outage or a wrong secret, switch"
        " it on again there.",
    ),
    sample_advice="Kapso cannot pass a sample file on to Meta. Make this template in WhatsApp"
    " Manager, then press Sync now under Templates. Campaigns can send it, with their own files.",
    plan_limits_rate=True,
)
