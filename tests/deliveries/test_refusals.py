"""A fault that every send would meet must not use up the audience."""

import pytest
from django.utils import timezone

from campaigns.models import Number
from campaigns.numbers import connections
from deliveries import worker
from deliveries.housekeeping import health
from deliveries.rules.brake import RecentSend, has_error_run
from deliveries.rules.outcomes import State
from deliveries.runs import actions
from deliveries.sending import holds
from optouts import ledger
from tests.fixtures.shop import STAFF

WINDOW_CLOSED = {"status": 422, "says": "Cannot send outside the 24-hour window."}
IN_FLIGHT = {"status": 409, "says": "Another message is already in-flight for this conversation."}
REVIEW = {"status": 423, "named": "project_under_review"}


@pytest.fixture
def kapso(shop, sandbox):
    shop.number = sandbox.connect(sandbox.add_number(provider="kapso"))


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        ({"error": 132012}, "match the approved template"),
        ({"error": 139999}, "Simulated by the sandbox"),
        ({"error": 131030}, "test number"),
        ({"status": 404, "html": True}, "API address"),
        ({"status": 409, "named": "thread_not_owner"}, "another app"),
        ({"status": 409, "says": "Something new"}, "Something new"),
        (WINDOW_CLOSED, "24-hour window"),
    ],
)
def test_any_refusal_of_every_send_pauses_the_campaign_early(shop, sandbox, kapso, refusal, words):
    shop.people(30)
    sandbox.script(**refusal)
    sale = shop.launch()
    shop.run()
    failed = shop.outcomes(sale)["failed"]
    assert 10 <= failed < 20
    assert shop.report(sale)["reasons"] == {"queued": {"paused": 30 - failed}}
    assert "in a row" in sale.pause_reason
    assert words in sale.pause_reason

    sandbox.clear_scripts()
    actions.resume(sale, STAFF)
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 30 - failed, "failed": failed}


@pytest.mark.parametrize("code", [139999, 131000])
def test_a_run_of_failures_by_webhook_pauses_it_too(shop, sandbox, code):
    shop.people(100)
    Number.objects.update(rate_override=40)
    sandbox.script(fail=code)
    sale = shop.launch()
    worker.Worker(shop.hear).work()
    shop.run()
    assert shop.outcomes(sale)["queued"] >= 50
    assert (sale.state, sale.pause_code) == ("paused", code)


def test_metas_unspecific_error_on_every_send_pauses_and_fails_nobody(shop, sandbox):
    shop.people(30)
    sandbox.script(error=131000)
    sale = shop.launch()
    shop.run()
    shop.later(minutes=20)
    assert (shop.outcomes(sale), sale.state) == ({"queued": 30}, "paused")
    assert len(sandbox.requests) < 20

    sandbox.clear_scripts()
    actions.resume(sale, STAFF)
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 30}


def test_the_second_tries_of_a_few_unlucky_people_are_no_run(shop, sandbox):
    # Too small a share of the first sends to put the brake on.
    for contact in shop.people(60)[::5]:
        sandbox.script(to=contact.phone, error=131000)
    sale = shop.launch()
    for _ in range(3):
        shop.later(minutes=5)
    assert (shop.outcomes(sale), sale.state) == ({"delivered": 48, "failed": 12}, "finished")


def test_a_resumed_campaign_that_is_still_refused_pauses_again(shop, sandbox):
    shop.people(45)
    sandbox.script(error=139999)
    sale = shop.launch()
    shop.run()
    actions.resume(sale, STAFF)
    shop.run()
    assert 20 <= shop.outcomes(sale)["failed"] < 40
    assert sale.state == "paused"


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        ({"status": 402, "named": "insufficient_credits"}, "Add credit"),
        ({"status": 402}, "Add credit"),
        (REVIEW, "Kapso's support"),
        ({"error": 100, "subcode": 33}, "Check both IDs"),
    ],
)
def test_a_refusal_of_the_account_pauses_the_number(shop, sandbox, kapso, refusal, words):
    shop.people(15)
    sandbox.script(**refusal)
    sale = shop.launch()
    shop.run()
    assert shop.report(sale)["reasons"] == {"queued": {"paused": 15}}
    assert sale.state == "running"
    assert words in holds.hold_on(sale, timezone.now())

    sandbox.clear_scripts()
    connections.resume(shop.number, STAFF)
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 15}


@pytest.mark.parametrize("refusal", [REVIEW, {"status": 429}])
def test_the_number_waits_as_long_as_retry_after_says(shop, sandbox, kapso, refusal):
    shop.people(15)
    sandbox.script(retry_after=600, **refusal)
    sale = shop.launch()
    shop.run()
    sandbox.clear_scripts()
    shop.later(minutes=9)
    assert (shop.outcomes(sale), sandbox.taken) == ({"queued": 15}, [])
    assert "carries on by itself" in holds.back_off_on(shop.number, timezone.now())
    assert health.status(timezone.now()).oldest_due_at is None
    shop.later(minutes=2)
    assert shop.outcomes(sale) == {"delivered": 15}


def test_a_message_in_flight_at_kapso_makes_only_that_person_wait(shop, sandbox, kapso):
    shop.people(15)
    sandbox.script(times=12, **IN_FLIGHT)
    sale = shop.launch()
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 3, "queued": 12}
    shop.later(minutes=1)
    assert shop.outcomes(sale) == {"delivered": 15}


def test_kapsos_word_that_marketing_was_stopped_is_an_opt_out(shop, sandbox, kapso):
    phone = shop.people(12)[0].phone
    sandbox.script(status=422, named="marketing_preference_stopped")
    sale = shop.launch()
    shop.run()
    assert shop.report(sale)["reasons"] == {"skipped": {"opted_out": 12}}
    assert sale.state == "finished"
    assert ledger.standings([phone])[phone].blocks(marketing=True)


REFUSED = RecentSend(State.FAILED, 139999)
BESIDE_THE_POINT = [
    RecentSend(State.WITHHELD, 131049),
    RecentSend(State.UNDELIVERABLE, 131026),
    RecentSend(State.OPTED_OUT, 131050),
    RecentSend(State.EXPERIMENT, 130472),
    RecentSend(State.FAILED, 130403),
    RecentSend(State.THROTTLED, 130429),
    RecentSend(State.UNKNOWN, None),
]


@pytest.mark.parametrize("other", BESIDE_THE_POINT)
def test_an_error_about_one_person_or_throttling_neither_makes_nor_ends_a_run(other):
    assert not has_error_run([other] * 50 + [REFUSED] * 9)
    assert has_error_run([REFUSED, other] * 10)


def test_a_run_may_mix_codes_and_ends_at_a_send_that_worked():
    assert has_error_run([REFUSED, RecentSend(State.FAILED, None)] * 5)
    assert not has_error_run([*[REFUSED] * 9, RecentSend(State.ACCEPTED, None)] * 3)


def test_sends_held_for_pacing_are_owed_no_webhook(shop, sandbox):
    shop.people(3)
    sandbox.script(held=True, times=2)
    shop.launch()
    worker.work()
    assert Number.objects.get().unheard == 1
