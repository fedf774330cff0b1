"""Webhook bodies, written as Meta, Kapso or a legacy gateway would write them."""

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from whatsapp import webhooks
from whatsapp.parsing.parts import FILE_KINDS
from whatsapp.providers import PROVIDERS, kapso
from whatsapp.sandbox import identities
from whatsapp.sandbox.numbers import BusinessNumber
from whatsapp.values import Json

MESSAGE, PREFERENCE, STANDBY, HISTORY = "message", "preference", "standby", "history"
WRITTEN = (MESSAGE, STANDBY, HISTORY)
STATUSES = ("sent", "delivered", "read", "failed")
_KAPSO_EVENTS = {
    MESSAGE: kapso.RECEIVED,
    HISTORY: kapso.RECEIVED,
    STANDBY: kapso.STANDBY,
    PREFERENCE: kapso.PREFERENCE_CHANGED,
}
_encode = json.JSONEncoder(separators=(",", ":")).encode


class FakeNotice(NamedTuple):
    """Something to tell the business. It is plain data, so that it can be saved."""

    at: float
    number_id: str
    kind: str  # A status, one of WRITTEN, PREFERENCE, or the name of another of Meta's fields.
    phone: str
    part: Json  # Meta's object for it.
    earlier: Sequence[Json] = ()  # The message's statuses so far, which Kapso repeats.
    name: str = ""


def speaks_kapso(number: BusinessNumber) -> bool:
    return number.provider == "kapso" and number.kapso_format != "raw"


def can_carry(number: BusinessNumber, notice: FakeNotice) -> bool:
    """News of templates and accounts comes only in Meta's envelope."""
    if notice.kind in STATUSES or notice.kind == MESSAGE:
        return True
    if not speaks_kapso(number):
        return number.envelope
    return notice.kind in WRITTEN or (notice.kind == PREFERENCE and "signup_id" not in notice.part)


def can_batch(number: BusinessNumber, notice: FakeNotice) -> bool:
    if notice.number_id != number.phone_number_id or number.batch == 1:
        return False
    return notice.kind == MESSAGE if speaks_kapso(number) else number.envelope


def write(number: BusinessNumber, notices: list[FakeNotice]) -> tuple[bytes, dict[str, str]]:
    """The body and its headers."""
    headers: dict[str, str] = {}
    if speaks_kapso(number):
        document, headers = _kapso(number, notices)
    elif number.envelope:
        changes = [_change(number, notice) for notice in notices]
        entry = {"id": number.account_id, "time": int(notices[0].at), "changes": changes}
        document = {"object": "whatsapp_business_account", "entry": [entry]}
    else:
        document = _personal(notices[0])
    body = _encode(document).encode()
    provider = PROVIDERS[number.provider]
    if provider is kapso.PROVIDER:
        headers["X-Idempotency-Key"] = hashlib.sha256(body).hexdigest()
    signature = provider.signature_prefix + webhooks.sign(body, number.webhook_secret)
    return body, headers | {provider.signature_header: signature}


def _change(number: BusinessNumber, notice: FakeNotice) -> Json:
    if not notice.phone:
        return {"field": notice.kind, "value": notice.part}
    metadata = {
        "display_phone_number": number.display_phone[1:],
        "phone_number_id": number.phone_number_id,
    }
    field = "user_preferences" if notice.kind == PREFERENCE else "messages"
    value = _personal(notice)
    if notice.kind == STANDBY:
        field, value = STANDBY, {STANDBY: value}
    elif notice.kind == HISTORY:
        thread = {"id": identities.wa_id(notice.phone), "messages": [notice.part]}
        field, value = HISTORY, {HISTORY: [{"threads": [thread]}]}
    value = {"messaging_product": "whatsapp", "metadata": metadata, **value}
    return {"field": field, "value": value}


def _personal(notice: FakeNotice) -> Json:
    key = "user_preferences" if notice.kind == PREFERENCE else "statuses"
    key = "messages" if notice.kind in WRITTEN else key
    if notice.kind == "failed" or notice.part.get("type") == "system":
        return {key: [notice.part]}
    wa_id, user_id = _ids(notice.part)
    contact = {"wa_id": wa_id, "user_id": user_id, "profile": notice.name and {"name": notice.name}}
    return {"contacts": [_present(contact)], key: [notice.part]}


def _kapso(number: BusinessNumber, notices: list[FakeNotice]) -> tuple[Json, dict[str, str]]:
    first = notices[0]
    name = _KAPSO_EVENTS.get(first.kind, f"whatsapp.message.{first.kind}")
    headers = {kapso.PROVIDER.event_header: name, "X-Webhook-Payload-Version": number.kapso_format}
    if first.kind == PREFERENCE:
        return _kapso_preference(first), headers
    version = _kapso_v1 if number.kapso_format == "v1" else _kapso_v2
    if not can_batch(number, first):
        return version(first), headers
    headers |= {"X-Webhook-Batch": "true", "X-Batch-Size": str(len(notices))}
    return {"type": name, "batch": True, "data": [version(each) for each in notices]}, headers


def _kapso_v2(notice: FakeNotice) -> Json:
    part = notice.part
    if notice.kind in WRITTEN:
        extras = {"direction": "inbound", "status": "received", "content": _content(part)}
        message = part | {"kapso": extras | _origin(notice)}
    else:
        history = [*notice.earlier, part]
        message = {
            "id": part["id"],
            "timestamp": part["timestamp"],
            "kapso": {"direction": "outbound", "status": notice.kind, "statuses": history},
        }
    conversation = _conversation(notice)
    return {"message": message, "conversation": conversation, "phone_number_id": notice.number_id}


def _kapso_v1(notice: FakeNotice) -> Json:
    part = notice.part
    message = {"whatsapp_message_id": part["id"], **_origin(notice)}
    if notice.kind in WRITTEN:
        message |= {
            "direction": "inbound",
            "message_type": part["type"],
            "content": _content(part),
            "created_at": _iso(int(part["timestamp"])),
            **_present({"referral": part.get("referral")}),
        }
        if part["type"] in (*FILE_KINDS, "location"):
            message["message_type_data"] = part[part["type"]]
    else:
        message |= {"direction": "outbound", "status": notice.kind, "updated_at": _iso(notice.at)}
        if "errors" in part:
            message["delivery_error"] = part["errors"][0]
    config = {"phone_number_id": notice.number_id}
    return {"message": message, "conversation": _conversation(notice), "whatsapp_config": config}


def _origin(notice: FakeNotice) -> Json:
    origin = "history_sync" if notice.kind == HISTORY else "cloud_api"
    return _present({"origin": origin, "passive": notice.kind == STANDBY})


def _kapso_preference(notice: FakeNotice) -> Json:
    wa_id, user_id = _ids(notice.part)
    status = "stopped" if notice.part["value"] == "stop" else "resumed"
    return {
        "contact": _present({"wa_id": wa_id, "business_scoped_user_id": user_id}),
        "marketing_preference": {"status": status, "occurred_at": _iso(notice.at)},
        "phone_number_id": notice.number_id,
    }


def _conversation(notice: FakeNotice) -> Json:
    wa_id, user_id = _ids(notice.part)
    return _present(
        {
            "id": f"conversation-{identities.user_id(notice.phone)[-8:]}",
            "phone_number": wa_id and f"+{wa_id}",
            "business_scoped_user_id": user_id,
            "contact_name": notice.name,
        }
    )


def _ids(part: Json) -> tuple[str | None, str | None]:
    return (
        part.get("recipient_id") or part.get("from") or part.get("wa_id"),
        part.get("recipient_user_id") or part.get("from_user_id") or part.get("user_id"),
    )


def _content(message: Json) -> str:
    content = message.get(message["type"], {})
    return str(content.get("body") or content.get("text") or "")


def _present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
