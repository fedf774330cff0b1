"""What the provider shows of another app's threads, and of a chat's history."""

import json

import pytest

from tests.whatsapp.bodies import PHONE, WA_ID, kapso_inbound, message, meta, parse
from whatsapp import phones, webhooks

BUSINESS, STANDBY = "919000000000", "whatsapp.thread.standby"
BARE = {"message": message(kapso={"status": "delivered"})}


@pytest.mark.parametrize(
    "document",
    [
        meta("standby", standby={"messages": [message()], "message_echoes": [message()]}),
        meta("standby", messages=[message()]),
        kapso_inbound(passive=True),
        BARE,
        {"type": STANDBY, "batch": True, "data": [kapso_inbound()]},
    ],
)
def test_a_message_in_another_apps_thread_is_read_and_marked(document):
    [event] = parse(document, "kapso", event_name=STANDBY)
    assert (event.phone, event.text, event.standby) == (PHONE, "stop", True)
    assert webhooks.may_be_personal(json.dumps(document).encode())


def test_a_history_gives_only_the_customers_own_messages():
    ours = [message(**{"from": BUSINESS}), message(**{"from": None, "to": WA_ID})]
    thread = {"id": WA_ID, "messages": [*ours, message("media_placeholder"), message()]}
    [event] = parse(meta("history", history=[{"threads": [thread]}]))
    assert (event.phone, event.text, event.backfill) == (PHONE, "stop", True)


def test_the_businesss_own_media_in_a_history_is_no_message():
    both = [message("image", {"caption": "stop"}, **{"from": who}) for who in (BUSINESS, WA_ID)]
    body = meta("history", messages=both, metadata={"display_phone_number": BUSINESS})
    assert [event.phone for event in parse(body)] == [PHONE]


def test_a_declined_history_is_no_fault():
    assert parse(meta("history", history=[{"errors": [{"code": 2593109}]}])) == []


@pytest.mark.parametrize("read", [phones.parse, phones.address])
@pytest.mark.parametrize(
    ("text", "region", "phone"),
    [
        ("+229 97 12 34 56", None, "+2290197123456"),
        ("97123456", "BJ", "+2290197123456"),
        ("22507123456", "IN", "+2250707123456"),
        ("45 12 34 56", "CI", "+2250545123456"),
        ("00225 02 12 34 56", None, "+2250102123456"),
        ("05 07 12 34 56", "CI", "+2250507123456"),
    ],
)
def test_files_and_lists_may_hold_the_old_eight_digits(read, text, region, phone):
    assert read(text, region) == phone
