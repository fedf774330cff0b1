import json

import pytest

from tests.whatsapp.bodies import (
    AT,
    NUMBER,
    PHONE,
    USER,
    WA_ID,
    kapso_inbound,
    kapso_outbound,
    kapso_preference,
    kapso_v1,
    meta,
    parse,
    status,
)
from whatsapp import webhooks
from whatsapp.events import IdentityChange, Message, Preference, Status, Unreadable

RECEIVED, FAILED = "whatsapp.message.received", "whatsapp.message.failed"


def read(document, name=""):
    return parse(document, "kapso", event_name=name)


@pytest.mark.parametrize("name", [RECEIVED, ""])
def test_a_v2_message_is_from_the_conversations_person(name):
    assert read(kapso_inbound(), name) == [
        Message(NUMBER, "wamid.IN", AT, PHONE, USER, text="stop")
    ]


def test_a_message_with_no_phone_keeps_its_user_id():
    body = kapso_inbound()
    del body["conversation"]["phone_number"]
    [event] = read(body)
    assert (event.phone, event.user_id) == ("", USER)


def test_an_inbound_message_that_kapso_marks_delivered_is_still_a_message():
    assert read(kapso_inbound(status="delivered"))[0].text == "stop"


def test_imported_history_is_backfill():
    assert read(kapso_inbound(origin="history_sync"))[0].backfill


def test_kapsos_description_of_a_file_is_not_the_persons_words():
    body = kapso_inbound(content="Image attached (stop.jpg)")
    body["message"]["type"] = "image"
    assert read(body)[0].text == ""


def test_a_batch_gives_each_message_despite_a_bad_one():
    batch = {"type": RECEIVED, "batch": True, "data": [kapso_inbound("hi"), 7, kapso_inbound()]}
    first, bad, last = read(batch)
    assert (first.text, type(bad), last.text) == ("hi", Unreadable, "stop")


def test_a_status_event_gives_the_whole_history():
    body = kapso_outbound("failed", status("sent"), status("failed", errors=[{"code": 131049}]))
    assert read(body, FAILED) == [
        Status(NUMBER, "wamid.1", "sent", AT, PHONE),
        Status(NUMBER, "wamid.1", "failed", AT, PHONE, error_code=131049),
    ]


def test_a_status_with_no_id_time_or_number_takes_what_the_message_has():
    body = kapso_outbound("failed", {"status": "failed", "errors": [{"code": "131049"}]})
    del body["phone_number_id"]
    assert read(body, FAILED) == [Status("", "wamid.1", "failed", AT, PHONE, error_code=131049)]


def test_a_status_that_the_history_lacks_comes_from_the_events_name():
    events = read(kapso_outbound("sent", status("sent")), "whatsapp.message.read")
    assert [event.status for event in events] == ["sent", "read"]


def test_our_own_words_are_never_taken_for_the_persons():
    body = kapso_outbound("sent")
    body["message"] |= {"type": "text", "text": {"body": "Reply STOP to opt out"}}
    assert [type(event) for event in read(body, RECEIVED)] == [Status]


def test_a_v1_failure_has_the_wamid_and_the_delivery_error():
    body = kapso_v1(delivery_error={"code": 131049, "message": "Not delivered"})
    assert read(body, FAILED) == [
        Status(NUMBER, "wamid.1", "failed", None, PHONE, "", "", 131049, "Not delivered")
    ]


@pytest.mark.parametrize("kind", ["text", "button", "interactive"])
def test_a_v1_messages_words_are_its_content(kind):
    body = kapso_v1(
        direction="inbound", message_type=kind, content="stop", created_at="2026-12-25T08:00:00Z"
    )
    assert read(body) == [Message(NUMBER, "wamid.1", AT, PHONE, kind=kind, text="stop")]


def test_a_v1_message_may_name_its_sender_itself():
    body = {"message": {"id": "7", "content": "stop", "conversation_phone_number": WA_ID}}
    assert read(body, RECEIVED) == [Message("", "7", None, PHONE, text="stop")]


@pytest.mark.parametrize(("choice", "stopped"), [("stopped", True), ("resumed", False)])
def test_the_preference_event_stops_and_resumes(choice, stopped):
    assert read(kapso_preference(choice)) == [Preference(NUMBER, AT, PHONE, USER, stopped)]


def test_a_contacts_previous_id_is_a_change_of_identity():
    body = {
        "contact": {"business_scoped_user_id": "IN.2"},
        "previous": {"business_scoped_user_id": USER},
    }
    assert read(body, "whatsapp.contact.identity_changed") == [
        IdentityChange("", None, USER, "IN.2", USER, "IN.2")
    ]


def test_an_event_may_be_wrapped_with_its_name():
    assert read({"event": RECEIVED, "data": kapso_inbound()})[0].text == "stop"


def test_metas_own_body_may_be_forwarded():
    assert read(meta(statuses=[status()])) == [Status(NUMBER, "wamid.1", "delivered", AT, PHONE)]


def test_conversation_events_are_ignored():
    assert read({"conversation": {"phone_number": PHONE}}, "whatsapp.conversation.ended") == []


def test_an_announced_message_that_is_missing_is_a_complaint():
    assert [type(event) for event in read({"conversation": {}}, RECEIVED)] == [Unreadable]


@pytest.mark.parametrize(
    ("document", "personal"),
    [
        (kapso_outbound("delivered", status()), False),
        (kapso_v1(direction="outbound", status="read"), False),
        (kapso_inbound(), True),
        (kapso_v1(content="stop"), True),
        (kapso_preference(), True),
    ],
)
def test_a_persons_body_is_flagged_without_its_header(document, personal):
    assert webhooks.may_be_personal(json.dumps(document).encode()) is personal
