"""Whatever is signed, parsing gives storable events, and no opt-out slips past the cheap flag."""

import copy
import dataclasses
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.whatsapp import bodies
from tests.whatsapp.bodies import envelope, message, meta, preference, status
from whatsapp import webhooks
from whatsapp.events import IdentityChange, Message, Preference, Status
from whatsapp.parsing import accounts

FAILURE = status("failed", errors=[{"code": 131050, "error_data": {"details": "x"}}], pricing={})
ACCOUNT_NEWS = {
    "event": "DISABLED_UPDATE",
    "reason": "NONE",
    "ban_info": {"waba_ban_state": "DISABLE"},
    "restriction_info": [
        {"restriction_type": "RESTRICTED_BIZ_INITIATED_MESSAGING", "expiration": 9}
    ],
    "max_daily_conversations_per_business": "TIER_2K",
    "message_template_language": "en-US",
}
DOCUMENTS = [
    meta(
        statuses=[status(), FAILURE], contacts=[{"wa_id": bodies.WA_ID, "profile": {"name": "A"}}]
    ),
    meta(messages=[message(), message("interactive", {"button_reply": {"id": "1", "title": "x"}})]),
    meta(messages=[message("system", {"wa_id": "1"}), message("edit", {"message": message()})]),
    meta(user_preferences=[preference()], user_id_update=[{"user_id": {"previous": "IN.1"}}]),
    {"statuses": [FAILURE], "messages": [message()]},
    *(envelope(field, ACCOUNT_NEWS) for field in accounts.READERS),
    bodies.kapso_inbound(),
    bodies.kapso_outbound("failed", status("sent"), FAILURE),
    bodies.kapso_v1(direction="outbound", status="failed", delivery_error={"code": 131049}),
    bodies.kapso_v1(direction="inbound", message_type="text", content="stop"),
    bodies.kapso_preference(),
    {"type": "whatsapp.message.received", "data": [bodies.kapso_inbound()]},
]
AWKWARD = [
    *(None, True, 0, -1, 2**31, 10**400, 1.5, float("nan"), [], {}, [[]], [None], {"id": {}}),
    *("", "\x00", "\ud800", "x" * 300, "9" * 300, "²", "0001-01-01T00:00+23:59", "inbound"),
]
MISSING = object()

junk = st.recursive(
    st.sampled_from(AWKWARD) | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=3,
)


def places(node, path=()):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


def damaged(document, place, value):
    document = parent = copy.deepcopy(document)
    for key in place[:-1]:
        parent = parent[key]
    if value is MISSING:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    return document


def check(body, name=""):
    events = webhooks.parse("kapso", body, event_name=name, legacy=True)
    for event in events:
        for field in dataclasses.fields(event):
            value = getattr(event, field.name)
            if field.type is str:
                assert b"\x00" not in value.encode()
                assert len(value) <= 255 or not field.name.endswith(("_id", "phone", "callback"))
            elif isinstance(value, int):
                assert 0 <= value < 2**31
        opts_out = isinstance(event, Status) and event.error_code == 131050
        if opts_out or isinstance(event, Message | Preference | IdentityChange):
            assert webhooks.may_be_personal(body, name)


def test_every_place_in_every_body_may_hold_anything_or_be_missing():
    for document in DOCUMENTS:
        for place in places(document):
            for value in [*AWKWARD, MISSING]:
                check(json.dumps(damaged(document, place, value)).encode())


@settings(max_examples=200)
@given(st.data(), st.sampled_from(["", "whatsapp.message.received", "whatsapp.message.failed"]))
def test_several_places_may_be_damaged_at_once(data, name):
    document = data.draw(st.sampled_from(DOCUMENTS))
    for _ in range(data.draw(st.integers(2, 5))):
        if spots := list(places(document)):
            place, value = data.draw(st.sampled_from(spots)), data.draw(junk | st.just(MISSING))
            document = damaged(document, place, value)
    check(json.dumps(document).encode(), name)


@given(st.sampled_from(DOCUMENTS), st.integers(0, 400), st.integers(0, 3), st.binary(max_size=4))
def test_the_bytes_themselves_may_be_damaged(document, start, length, noise):
    body = json.dumps(document).encode()
    check(body[:start] + noise + body[start + length :])


def test_nesting_of_any_depth_is_survived():
    body = json.dumps(meta(statuses=["DEEP"], messages=[message()]))
    for depth in range(100, 2000, 50):
        check(body.replace('"DEEP"', '{"id":' * depth + "1" + "}" * depth).encode())
