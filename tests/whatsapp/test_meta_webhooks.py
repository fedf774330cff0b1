import hashlib
import hmac
import json

import pytest

from tests.whatsapp.bodies import (
    ACCOUNT,
    AT,
    NUMBER,
    PHONE,
    STAMP,
    USER,
    WA_ID,
    envelope,
    message,
    meta,
    parse,
    preference,
    status,
)
from whatsapp import webhooks
from whatsapp.events import (
    AccountChange,
    Ad,
    IdentityChange,
    Message,
    Preference,
    Signup,
    Status,
    TemplateChange,
    Unreadable,
)

DIGEST = hmac.new(b"secret", b"{}", hashlib.sha256).hexdigest()
TEMPLATE = {
    "message_template_id": 7,
    "message_template_name": "sale",
    "message_template_language": "en-US",
}


@pytest.mark.parametrize(
    ("provider", "signature", "secret", "valid"),
    [
        ("meta", f"sha256={DIGEST}", "secret", True),
        ("meta", f"sha256={DIGEST}", "another", False),
        ("meta", DIGEST, "secret", False),
        ("meta", "", "secret", False),
        ("meta", "sha256=é", "secret", False),
        ("meta", "sha256=" + webhooks.sign(b"{}", ""), "", False),
        ("kapso", DIGEST, "secret", True),
        ("kapso", f"sha256={DIGEST}", "secret", True),
        ("kapso", DIGEST[:-1], "secret", False),
    ],
)
def test_only_the_secrets_own_signature_verifies(provider, signature, secret, valid):
    assert webhooks.verify(provider, b"{}", signature, secret) is valid


def test_a_failure_has_its_code_words_and_callback():
    error = {"code": 131049, "title": "Not delivered.", "error_data": {"details": "Try later."}}
    failed = status("failed", errors=[error], biz_opaque_callback_data="attempt:1")
    assert parse(meta(statuses=[failed])) == [
        Status(
            NUMBER,
            "wamid.1",
            "failed",
            AT,
            PHONE,
            "",
            "attempt:1",
            131049,
            "Not delivered: Try later.",
        )
    ]


@pytest.mark.parametrize(
    ("pricing", "free"),
    [
        (None, False),
        ({"billable": True, "type": "regular"}, False),
        ({"billable": False}, True),
        ({"type": "free_entry_point"}, True),
    ],
)
def test_a_message_is_free_only_when_meta_says_so(pricing, free):
    assert parse(meta(statuses=[status(pricing=pricing)]))[0].free is free


def test_played_is_read_and_other_statuses_are_ignored():
    listed = [status("played"), status("deleted"), status(recipient_type="group")]
    assert [event.status for event in parse(meta(statuses=listed))] == ["read"]


@pytest.mark.parametrize(
    ("stamp", "at"),
    [
        (int(STAMP), AT),
        (STAMP + "000", AT),
        ("2026-12-25T13:30:00+05:30", AT),
        *((bad, None) for bad in (None, "", "soon", "nan", "inf", -1, 10**400, True, [])),
    ],
)
def test_a_time_that_makes_no_sense_is_absent(stamp, at):
    assert parse(meta(statuses=[status(timestamp=stamp)]))[0].at == at


@pytest.mark.parametrize(
    ("kind", "content", "text", "payload"),
    [
        ("text", {"body": "stop"}, "stop", ""),
        ("button", {"text": "Stop offers", "payload": "STOP"}, "Stop offers", "STOP"),
        ("interactive", {"button_reply": {"id": "b1", "title": "Yes"}}, "Yes", "b1"),
        ("interactive", {"list_reply": {"id": "l1", "title": "Blue"}}, "Blue", "l1"),
        ("image", {"id": "7", "caption": "stop"}, "stop", ""),
        ("reaction", {"message_id": "wamid.1", "emoji": "👍"}, "👍", ""),
        ("edit", {"message": {"type": "text", "text": {"body": "stop"}}}, "stop", ""),
        ("sticker", {"id": "7"}, "", ""),
        ("text", {"body": "st\x00op\ud83d"}, "stop", ""),
    ],
)
def test_a_persons_words_are_found_in_every_kind_of_message(kind, content, text, payload):
    [event] = parse(meta(messages=[message(kind, content)]))
    assert (event.kind, event.text, event.payload) == (kind, text, payload)


def test_a_message_takes_its_name_and_missing_id_from_the_contacts():
    contacts = [
        {"wa_id": "919000000002", "profile": {"name": "Ravi"}},
        {"wa_id": WA_ID, "user_id": USER, "profile": {"name": "Asha"}},
    ]
    sent = message(context={"id": "wamid.1"}, referral={"source_type": "ad"})
    assert parse(meta(contacts=contacts, messages=[sent])) == [
        Message(NUMBER, "wamid.IN", AT, PHONE, USER, "Asha", "text", "stop", "", "wamid.1", Ad())
    ]


@pytest.mark.parametrize("sender", [{"from": None, "from_user_id": USER}, {"from": USER}])
def test_a_message_may_carry_only_a_user_id(sender):
    [event] = parse(meta(messages=[message(**sender)]))
    assert (event.phone, event.user_id) == ("", USER)


@pytest.mark.parametrize(
    ("value", "event"),
    [
        ("stop", Preference(NUMBER, AT, PHONE, USER, stopped=True)),
        ("resume", Preference(NUMBER, AT, PHONE, USER, stopped=False)),
        ("signup", Signup(NUMBER, AT, PHONE, USER)),
    ],
)
def test_a_preference_stops_resumes_or_signs_up(value, event):
    assert parse(meta("user_preferences", user_preferences=[preference(value)])) == [event]


def test_a_new_phone_or_user_id_is_a_change_of_identity_and_no_message():
    system = {"wa_id": "554180000001", "previous_user_id": USER, "user_id": "BR.2"}
    update = {"user_id": {"previous": "BR.2", "current": "BR.3"}, "timestamp": STAMP}
    assert parse(meta(messages=[message("system", system)], user_id_update=[update])) == [
        IdentityChange(NUMBER, AT, PHONE, "+5541980000001", USER, "BR.2"),
        IdentityChange(NUMBER, AT, "BR.2", "BR.3", "BR.2", "BR.3"),
    ]


@pytest.mark.parametrize(
    ("field", "value", "change"),
    [
        (
            "message_template_status_update",
            {"event": "paused", "reason": None},
            {"status": "PAUSED"},
        ),
        (
            "message_template_status_update",
            {"event": "REJECTED", "reason": "SCAM"},
            {"status": "REJECTED", "reason": "SCAM"},
        ),
        ("message_template_quality_update", {"new_quality_score": "RED"}, {"quality": "RED"}),
        ("template_category_update", {"new_category": "MARKETING"}, {"category": "MARKETING"}),
        (
            "template_category_update",
            {"new_category": "UTILITY", "correct_category": "MARKETING"},
            {"category": "UTILITY"},
        ),
    ],
)
def test_template_news_gives_what_is_in_force_now(field, value, change):
    assert parse(envelope(field, TEMPLATE | value)) == [
        TemplateChange(ACCOUNT, AT, "7", "sale", "en_US", **change)
    ]


@pytest.mark.parametrize(
    ("tier", "changed", "limit"),
    [
        ("TIER_2K", True, 2000),
        (2000, True, 2000),
        ("TIER_UNLIMITED", True, None),
        (-1, True, None),
        ("TIER_NOT_SET", False, None),
        (None, False, None),
    ],
)
def test_a_messaging_limit_is_read_in_either_spelling(tier, changed, limit):
    value = {"max_daily_conversations_per_business": tier, "display_phone_number": WA_ID}
    assert parse(envelope("phone_number_quality_update", value | {"event": "UPGRADE"})) == [
        AccountChange(ACCOUNT, AT, "UPGRADE", PHONE, limit_changed=changed, messaging_limit=limit)
    ]


@pytest.mark.parametrize(
    ("value", "blocked"),
    [
        ({"restriction_info": [{"restriction_type": "RESTRICTED_BIZ_INITIATED_MESSAGING"}]}, True),
        ({"restriction_info": [{"restriction_type": "RESTRICTED_ADD_PHONE_NUMBER_ACTION"}]}, None),
        ({"event": "DISABLED_UPDATE", "ban_info": {"waba_ban_state": "DISABLE"}}, True),
        ({"event": "DISABLED_UPDATE", "ban_info": {"waba_ban_state": ["REINSTATE"]}}, False),
        (
            {"event": "DISABLED_UPDATE", "ban_info": {"waba_ban_state": "SCHEDULE_FOR_DISABLE"}},
            None,
        ),
        ({"event": "ACCOUNT_DELETED"}, True),
        ({"event": "PARTNER_ADDED"}, None),
    ],
)
def test_only_some_account_news_blocks_campaigns(value, blocked):
    [event] = parse(envelope("account_update", value))
    assert event.blocked is blocked
    assert event.detail or blocked is None


def test_a_field_that_we_do_not_use_is_ignored():
    assert parse(envelope("calls", {"calls": [{"id": "1"}]})) == []


def test_a_body_with_no_envelope_is_read_only_for_a_legacy_number():
    body = {"statuses": [status("failed", errors=[{"code": 1026}])], "messages": [message()]}
    failure, stop = parse(body, legacy=True)
    assert (failure.number_id, failure.error_code, stop.text) == ("", 1026, "stop")
    [complaint] = parse(body)
    assert "legacy limit codes" in complaint.reason


def test_bad_parts_do_not_hide_the_good_ones():
    body = meta(statuses=[7, {"id": "x"}, status()], messages=[message(**{"from": []}), message()])
    body["entry"] = [None, {"changes": ["x"]}, *body["entry"]]
    kinds = [type(event) for event in parse(body)]
    assert kinds == [*[Unreadable] * 4, Status, Unreadable, Message]


@pytest.mark.parametrize("flaw", [b'"\xff\xfe"', b'"a\x00b"', b"9" * 5000])
def test_one_flaw_in_the_json_does_not_hide_a_stop(flaw):
    body = json.dumps(meta(messages=[message()], extra="FLAW")).encode().replace(b'"FLAW"', flaw)
    assert [event.text for event in webhooks.parse("meta", body)] == ["stop"]


@pytest.mark.parametrize("body", [b"", b"<html>", b"[]", b"{}", b"[" * 200_000])
def test_a_body_that_is_no_webhook_is_one_complaint(body):
    assert [type(event) for event in webhooks.parse("meta", body)] == [Unreadable]


def test_a_flood_of_bad_parts_is_a_few_complaints_and_the_stop_still_counts():
    events = parse(meta(statuses=[0] * 5000, messages=[message()]))
    assert len(events) == webhooks.MOST_UNREADABLE + 2
    assert events[-2].text == "stop"
    assert events[-1].reason.startswith("4,980 more")


def test_a_complaint_holds_no_whole_phone():
    [event] = parse(meta(statuses=[{"recipient_id": WA_ID}]))
    assert "recipient_id" in event.excerpt
    assert WA_ID not in event.excerpt


@pytest.mark.parametrize(
    ("document", "personal"),
    [
        (meta(statuses=[status()], contacts=[{"wa_id": WA_ID}]), False),
        (meta(statuses=[status("failed", errors=[{"code": 131049, "message": "x"}])]), False),
        (envelope("message_template_status_update", TEMPLATE), False),
        (meta(statuses=[status("failed", errors=[{"code": 131050}])]), True),
        (meta(statuses=[status()], messages=[message()]), True),
        (meta("user_preferences", user_preferences=[preference()]), True),
    ],
)
@pytest.mark.parametrize("separators", [(",", ":"), (" , ", "\n : ")])
def test_only_bodies_that_may_hold_an_opt_out_are_flagged(document, personal, separators):
    body = json.dumps(document, separators=separators).encode()
    assert webhooks.may_be_personal(body) is personal


def test_a_name_spelled_with_escapes_is_still_flagged():
    body = json.dumps(meta(messages=[message()])).replace("messages", "\\u006dessages").encode()
    assert webhooks.parse("meta", body)[0].text == "stop"
    assert webhooks.may_be_personal(body)
