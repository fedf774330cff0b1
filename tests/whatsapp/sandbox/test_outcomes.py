from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.fixtures.workspace import wait_for
from tests.whatsapp.sending import ASHA, RAVI, button, events, send, statuses, template, texts
from whatsapp import phones
from whatsapp.events import Message, Preference, Status
from whatsapp.results import Accepted
from whatsapp.sandbox import Population, scripts
from whatsapp.sandbox.population import Reaction

DELIVERED = ["sent", "delivered"]


def test_a_message_is_logged_and_its_statuses_echo_the_callback(sandbox, clock):
    message_id = send(sandbox).message_id
    [request] = sandbox.requests
    assert (request.at, request.to, request.template) == (clock.now, ASHA, "hello")
    person = ASHA, sandbox.person(ASHA).user_id, "attempt-1"
    number_id = sandbox.number.phone_number_id
    assert events(sandbox) == [
        Status(number_id, message_id, status, clock.now, *person, marketing=True)
        for status in DELIVERED
    ]


def test_a_persons_first_attempts_can_be_withheld(sandbox):
    sandbox.withhold(ASHA, times=2)
    assert all(isinstance(send(sandbox, to), Accepted) for to in (ASHA, RAVI, ASHA, ASHA))
    assert statuses(sandbox) == [131049, *DELIVERED, 131049, *DELIVERED]


def test_a_run_of_requests_can_be_refused(sandbox):
    sandbox.script(requests=range(2, 4), error=130429)
    for _ in range(4):
        send(sandbox)
    assert [request.code for request in sandbox.requests] == [None, 130429, 130429, None]
    assert [request.n for request in sandbox.taken] == [1, 4]


@pytest.mark.parametrize(
    ("script", "follows"),
    [
        ({"reset": True}, DELIVERED),
        ({"reset": True, "taken": False}, []),
        ({"status": 503}, []),
        ({"html": True, "taken": True}, DELIVERED),
        ({"held": True}, []),
        ({"held": True, "fail": 135000}, [135000]),
        ({"statuses": ["read", "failed", "read"], "fail": 131026}, ["read", 131026, "read"]),
    ],
)
def test_a_script_decides_what_follows_the_answer(sandbox, script, follows):
    sandbox.script(**script)
    send(sandbox)
    assert statuses(sandbox) == follows


def test_a_hanging_request_holds_up_no_other(sandbox):
    sandbox.script(ASHA, hang=True)
    with ThreadPoolExecutor() as pool:
        hanging = pool.submit(send, sandbox)
        wait_for(lambda: sandbox.requests, "the request")
        assert isinstance(send(sandbox, RAVI), Accepted)
        assert not hanging.done()
        sandbox.release()
        assert isinstance(hanging.result(), Accepted)


def test_a_scripts_call_runs_before_the_answer(sandbox):
    seen = []
    sandbox.script(call=lambda request: seen.extend([request.to, *statuses(sandbox)]))
    send(sandbox)
    assert seen == [ASHA, *DELIVERED]


def test_reads_and_replies_fall_due_on_the_clock(new_sandbox, clock):
    sandbox = new_sandbox(clock=clock, population=Population(reads=1, stops=1, usernames=1))
    send(sandbox)
    assert statuses(sandbox) == DELIVERED
    clock.skip(hours=9)
    read, stop = events(sandbox)
    assert (read.status, stop.text, stop.phone, stop.user_id) == ("read", "STOP", "", read.user_id)


@pytest.mark.parametrize(("marketing_api", "follows"), [(False, ["delivered"]), (True, [])])
def test_time_to_live_holds_only_on_the_marketing_endpoint(sandbox, clock, marketing_api, follows):
    sandbox.manager().add_template("hello", "Hello.", message_send_ttl_seconds=43_200)
    sandbox.script(reaction=Reaction(delivered=86_400))
    send(sandbox, marketing_api=marketing_api)
    assert statuses(sandbox) == ["sent"]
    clock.skip(days=2)
    assert statuses(sandbox) == follows


def test_metas_switch_stops_marketing_until_they_resume(sandbox):
    asha = sandbox.person(ASHA)
    asha.stop()
    send(sandbox)
    send(sandbox, content=template("order_update", texts("body", "Asha", "17")))
    asha.resume()
    send(sandbox)
    assert [request.code for request in sandbox.requests] == [131050, None, None]
    assert [e.stopped for e in events(sandbox) if isinstance(e, Preference)] == [True, False]


def test_a_tap_returns_the_payload_that_was_sent(sandbox):
    values = texts("body", first_name="Asha"), button(1, "quick_reply", "payload", "OUT")
    message_id = send(sandbox, content=template("winter_sale", *values)).message_id
    sandbox.person(ASHA).tap("Stop promotions")
    tap = events(sandbox)[-1]
    assert (tap.kind, tap.text, tap.payload) == ("button", "Stop promotions", "OUT")
    assert tap.context_id == message_id


@pytest.mark.parametrize(
    ("phone", "wa_id"), [("+5541980000001", "554180000001"), ("+525512345678", "5215512345678")]
)
def test_some_people_write_from_a_wa_id_that_is_not_their_number(sandbox, phone, wa_id):
    sandbox.person(phone).write("STOP")
    assert f'"from":"{wa_id}"'.encode() in sandbox.take_webhooks()[0].body


def test_account_news_and_a_new_number_are_announced(sandbox):
    sandbox.manager().change_limit("TIER_2K")
    sandbox.manager().restrict()
    sandbox.manager().change_template("order_update", category="MARKETING", quality="RED")
    sandbox.person(ASHA).change_number(RAVI)
    limit, restriction, category, quality, moved = events(sandbox)
    assert (limit.messaging_limit, restriction.blocked) == (2000, True)
    assert (category.category, quality.quality) == ("MARKETING", "RED")
    assert (moved.old, moved.new) == (ASHA, RAVI)


@pytest.mark.parametrize(
    "dialect",
    [
        {"batch": 10},
        {"provider": "kapso"},
        {"provider": "kapso", "batch": 10},
        {"provider": "kapso", "kapso_format": "v1"},
        {"provider": "kapso", "kapso_format": "v1", "batch": 10},
        {"provider": "kapso", "kapso_format": "raw"},
    ],
)
def test_every_dialect_tells_the_same_story(sandbox, clock, dialect):
    number = sandbox.add_number(**dialect)
    sandbox.withhold(RAVI)
    for phone in (ASHA, RAVI):
        send(sandbox, phone, number=number)
    for words in ("Hello", "STOP"):
        sandbox.person(ASHA, number).write(words)
    sandbox.person(RAVI, number).stop()
    told = events(sandbox)
    assert {(e.number_id, e.at) for e in told} == {(number.phone_number_id, clock.now)}
    assert {(e.phone, e.status, e.error_code) for e in told if isinstance(e, Status)} == {
        (ASHA, "sent", None),
        (ASHA, "delivered", None),
        (RAVI, "failed", 131049),
    }
    assert [e.text for e in told if isinstance(e, Message)] == ["Hello", "STOP"]
    assert [e.phone for e in told if isinstance(e, Preference)] == [RAVI]


def test_kapso_batches_only_received_messages(sandbox):
    sandbox.number.provider, sandbox.number.batch = "kapso", 2
    send(sandbox)
    for words in "abc":
        sandbox.person(ASHA).write(words)
    sizes = [hook.headers.get("X-Batch-Size") for hook in sandbox.take_webhooks()]
    assert sizes == [None, None, "2", "1"]


def test_a_legacy_gateway_has_its_own_code_and_no_envelope(sandbox):
    sandbox.number.limit_code, sandbox.number.envelope = 1026, False
    sandbox.withhold(ASHA)
    send(sandbox)
    assert [(e.number_id, e.error_code) for e in events(sandbox, legacy=True)] == [("", 1026)]


@pytest.mark.parametrize(
    ("phone", "answer", "follows"),
    [
        ("+919999131049", "Accepted", ["failed"]),
        ("+919998130429", "Refused", []),
        (scripts.OFFLINE, "Accepted", ["sent"]),
        (scripts.READS, "Accepted", [*DELIVERED, "read"]),
        (scripts.REPLIES, "Accepted", [*DELIVERED, "read", "message"]),
        (scripts.SAYS_STOP, "Accepted", [*DELIVERED, "read", "message"]),
        (scripts.STOPS_IN_WHATSAPP, "Accepted", [*DELIVERED, "read", "preference"]),
        (scripts.ANSWER_IS_LOST, "NoAnswer", DELIVERED),
        (scripts.NEVER_HEARD_OF, "NoAnswer", []),
    ],
)
def test_a_documented_number_forces_its_outcome(sandbox, phone, answer, follows):
    assert type(send(sandbox, phone)).__name__ == answer
    assert [hook.kind for hook in sandbox.take_webhooks()] == follows
    assert phone in (Path(__file__).parents[3] / "docs" / "sandbox.md").read_text("utf-8")


def test_someone_who_stopped_in_whatsapp_is_refused_marketing_even_as_a_test_number(sandbox):
    for _ in range(2):
        send(sandbox, scripts.STOPS_IN_WHATSAPP)
    assert [request.code for request in sandbox.requests] == [None, 131050]


@pytest.mark.parametrize(
    ("phone", "waits", "codes"),
    [
        (scripts.CAPPED_FOR_A_DAY, (0, 24), [131049, None]),
        (scripts.CAPPED_FOR_TWO_DAYS, (0, 24, 48), [131049, 131049, None]),
    ],
)
def test_the_capped_numbers_are_recovered_by_a_retry(sandbox, clock, phone, waits, codes):
    for hours in waits:
        clock.skip(hours=hours)
        send(sandbox, phone)
    assert [request.code for request in sandbox.requests] == codes


def test_every_test_number_can_be_imported():
    assert all(
        phones.parse(phone) == phone for phone in [*scripts.TEST_NUMBERS, *scripts.TEST_CAPS]
    )


def test_a_saved_sandbox_carries_on(sandbox, new_sandbox, clock, tmp_path):
    sandbox.manager().add_template("spring", "Spring is here.")
    sandbox.person(RAVI).cap(hours=30)
    sandbox.script(reaction=Reaction(read=60))
    first = send(sandbox)
    sandbox.save(tmp_path / "state.json")
    restarted = new_sandbox(clock=clock)
    restarted.load(tmp_path / "state.json")
    clock.skip(hours=1)
    assert send(restarted, RAVI, template("spring")).message_id != first.message_id
    assert statuses(restarted) == [*DELIVERED, "read", 131049]
