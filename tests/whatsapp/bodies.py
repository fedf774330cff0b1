"""Webhook documents in the providers' published shapes, written apart from the sandbox's."""

import json
from datetime import UTC, datetime

from whatsapp import webhooks

NUMBER, ACCOUNT = "200000000000001", "100000000000001"
WA_ID, PHONE, USER = "919000000001", "+919000000001", "IN.1000000000000001"
STAMP, AT = "1798185600", datetime(2026, 12, 25, 8, tzinfo=UTC)


def parse(document, provider="meta", **options):
    return webhooks.parse(provider, json.dumps(document).encode(), **options)


def envelope(field, value):
    entry = {"id": ACCOUNT, "time": int(STAMP), "changes": [{"field": field, "value": value}]}
    return {"object": "whatsapp_business_account", "entry": [entry]}


def meta(field="messages", **lists):
    return envelope(field, {"metadata": {"phone_number_id": NUMBER}, **lists})


def status(word="delivered", **more):
    return {"id": "wamid.1", "status": word, "timestamp": STAMP, "recipient_id": WA_ID, **more}


def message(kind="text", content=None, **more):
    common = {"id": "wamid.IN", "timestamp": STAMP, "from": WA_ID, "type": kind}
    return common | {kind: content or {"body": "stop"}} | more


def preference(value="stop", **more):
    common = {"wa_id": WA_ID, "user_id": USER, "category": "marketing_messages"}
    return common | {"value": value, "timestamp": int(STAMP)} | more


def kapso_inbound(text="stop", **extras):
    return {
        "phone_number_id": NUMBER,
        "conversation": {"phone_number": PHONE, "business_scoped_user_id": USER},
        "message": {
            "id": "wamid.IN",
            "timestamp": STAMP,
            "type": "text",
            "text": {"body": text},
            "kapso": {"direction": "inbound", "status": "received", "content": text, **extras},
        },
    }


def kapso_outbound(latest, *history):
    return {
        "phone_number_id": NUMBER,
        "conversation": {"phone_number": PHONE, "kapso": {"last_inbound_at": None}},
        "message": {
            "id": "wamid.1",
            "timestamp": STAMP,
            "kapso": {"direction": "outbound", "status": latest, "statuses": list(history)},
        },
    }


def kapso_v1(**fields):
    return {
        "whatsapp_config": {"phone_number_id": NUMBER},
        "conversation": {"phone_number": WA_ID},
        "message": {"id": "kapsos-own-id", "whatsapp_message_id": "wamid.1", **fields},
    }


def kapso_preference(choice="stopped"):
    return {
        "phone_number_id": NUMBER,
        "contact": {"wa_id": WA_ID, "business_scoped_user_id": USER},
        "marketing_preference": {"status": choice, "occurred_at": "2026-12-25T08:00:00Z"},
    }
