from datetime import timedelta

import pytest
from django.utils import timezone

from core.refusals import Refusal
from deliveries import worker
from deliveries.runs import actions
from deliveries.sending import resends
from optouts import ledger
from tests.fixtures.shop import IST, STAFF

US = "+12025550143"


@pytest.fixture
def asha(shop, sandbox):
    """Someone from whom Meta withholds everything."""
    contact = shop.person()
    sandbox.withhold(contact.phone, times=None)
    return contact


def test_retries_come_after_one_day_and_two_more_and_then_never(shop, sandbox, asha):
    sale = shop.launch()
    shop.run()
    for _ in range(14):
        shop.later(hours=12, seconds=10)
    first, second, third = (request.at for request in sandbox.requests)
    assert round((second - first) / timedelta(hours=1)) == 24
    assert round((third - second) / timedelta(hours=1)) == 48
    assert shop.where(sale) == ("withheld", "retries_used")


def test_the_toggle_works_both_ways_after_the_launch(shop, sandbox, asha):
    sale = shop.launch(retry=False)
    shop.run()
    assert shop.where(sale) == ("withheld", "retry_off")
    assert shop.report(sale)["state"] == "finished"

    on = actions.change(sale, STAFF, retry=True)
    assert (on.planned, on.campaign.state) == (1, "running")
    assert f"{on.first_at.astimezone(IST):%A %H:%M}" == "Saturday 18:00"

    off = actions.change(sale, STAFF, retry=False)
    assert (off.planned, off.dropped) == (0, 1)
    shop.later(hours=25)
    assert len(sandbox.requests) == 1

    actions.change(sale, STAFF, retry=True)
    shop.run()
    assert len(sandbox.requests) == 2


def test_a_retry_does_not_go_when_the_toggle_was_flipped_but_not_yet_replanned(shop, sandbox, asha):
    sale = shop.launch()
    shop.run()
    type(sale).objects.update(retry=False)
    shop.later(hours=25)
    assert shop.where(sale) == ("withheld", "retry_off")
    assert len(sandbox.requests) == 1


def test_moving_the_offers_end_plans_and_drops_retries(shop, asha):
    now = timezone.now()
    sale = shop.launch(offer_ends_at=now + timedelta(hours=24, minutes=30))
    shop.run()
    assert shop.where(sale) == ("withheld", "offer_ended")
    actions.change(sale, STAFF, offer_ends_at=now + timedelta(days=2))
    assert shop.where(sale) == ("retry_scheduled", "")
    actions.change(sale, STAFF, offer_ends_at=now + timedelta(hours=5))
    assert shop.where(sale) == ("withheld", "offer_ended")


def test_the_cooldown_holds_across_campaigns_and_numbers(shop, sandbox, asha):
    shop.launch(retry=False)
    shop.run()
    other_number = sandbox.connect(sandbox.add_number())
    other = shop.launch(number=other_number)
    shop.later(hours=23)
    assert shop.where(other) == ("queued", "cooldown")
    shop.later(hours=1, minutes=1)
    assert len(sandbox.requests) == 2


def test_a_late_delivered_cancels_the_planned_retry_and_the_cooldown(shop, sandbox, asha):
    sale = shop.launch()
    shop.run()
    shop.wait(hours=25)
    sandbox.person(asha.phone).report("delivered")
    shop.run()
    report = shop.report(sale)
    assert (report["withheld_ever"], report["recovered"], report["billable"]) == (0, 0, 1)
    assert len(sandbox.requests) == 1
    asha.refresh_from_db()
    assert asha.last_withheld_at is None


def test_an_older_attempts_failure_does_not_touch_a_newer_attempt(shop, sandbox):
    asha = shop.person()
    sandbox.withhold(asha.phone, times=1)
    sale = shop.launch()
    shop.run()
    sandbox.script(statuses=["sent"])
    shop.later(hours=25)
    sandbox.person(asha.phone).report("failed", 131049, request=sandbox.requests[0])
    shop.later(days=3)
    assert shop.where(sale) == ("accepted", "")
    assert len(sandbox.requests) == 2


def test_a_late_131049_reopens_a_finished_campaign(shop, sandbox):
    asha = shop.person()
    sandbox.script(statuses=["sent"])
    sale = shop.launch()
    shop.run()
    assert shop.report(sale)["state"] == "finished"
    sandbox.person(asha.phone).report("failed", 131049)
    shop.run()
    assert (shop.report(sale)["state"], *shop.where(sale)) == ("running", "retry_scheduled", "")


def test_a_throttled_retry_stays_scheduled_and_uses_no_retry(shop, sandbox, asha):
    sale = shop.launch()
    shop.run()
    sandbox.clear_scripts()
    sandbox.script(error=130429, times=1)
    shop.later(hours=25)
    assert shop.where(sale) == ("retry_scheduled", "throttled")
    assert shop.delivery(sale).error_code == 131049
    sandbox.withhold(asha.phone)
    shop.later(minutes=1)
    assert (shop.delivery(sale).retries, *shop.where(sale)) == (1, "retry_scheduled", "")


def test_cancelling_drops_what_waits_and_what_is_withheld_later(shop, sandbox, asha):
    late, asleep = shop.person(), shop.person(time_zone="Asia/Tokyo")
    sandbox.script(to=late.phone, statuses=["sent"])
    sale = shop.launch()
    shop.run()
    actions.cancel(sale, STAFF)
    sandbox.person(late.phone).report("failed", 131049)
    shop.later(days=2)
    assert shop.where(sale, asha) == shop.where(sale, late) == ("withheld", "cancelled")
    assert shop.where(sale, asleep) == ("skipped", "cancelled")
    assert len(sandbox.requests) == 2


def test_a_us_number_goes_only_in_a_window_and_is_never_retried_on_a_timer(shop, sandbox):
    wrote = shop.person(phone=US, time_zone="Asia/Kolkata")
    silent = shop.person(phone="+12025550144")
    canadian = shop.person(phone="+14165550143", time_zone="Asia/Kolkata")
    sandbox.person(US).write("Hello")
    sandbox.withhold(US)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale, wrote) == ("withheld", "us_paused")
    assert shop.where(sale, silent) == ("skipped", "us_paused")
    assert shop.where(sale, canadian) == ("delivered", "")


def test_three_withheld_campaigns_in_a_row_rest_a_person_for_a_week(shop, asha):
    for _ in range(3):
        shop.launch(retry=False)
        shop.run()
        shop.wait(hours=24, minutes=1)
    fourth = shop.launch()
    shop.run()
    assert shop.where(fourth) == ("skipped", "resting")


def test_staff_asking_for_a_withheld_one_uses_a_retry_and_keeps_the_wait(shop, sandbox, asha):
    sale = shop.launch(retry=False)
    shop.run()
    for wait in (24, 48):
        position = resends.ask(shop.delivery(sale), STAFF)
        assert position.reason == "cooldown"
        shop.later(hours=wait - 1)
        sent = len(sandbox.requests)
        shop.later(hours=1, minutes=1)
        assert len(sandbox.requests) == sent + 1
    with pytest.raises(Refusal, match="All retries are used"):
        resends.ask(shop.delivery(sale), STAFF)


def test_an_unknown_attempt_is_resent_only_by_staff_who_accept_the_risk(shop, sandbox):
    shop.person()
    sandbox.script(reset=True, taken=False, times=1)
    sale = shop.launch()
    shop.run()
    shop.later(days=1)
    assert (len(sandbox.requests), *shop.where(sale)) == (1, "unknown", "")
    with pytest.raises(Refusal, match="may have arrived"):
        resends.ask(shop.delivery(sale), STAFF)
    resends.ask(shop.delivery(sale), STAFF, accept_risk=True)
    with pytest.raises(Refusal, match="already queued"):
        resends.ask(shop.delivery(sale), STAFF, accept_risk=True)
    shop.run()
    assert (len(sandbox.requests), *shop.where(sale)) == (2, "delivered", "")


def test_a_webhook_for_the_unknown_attempt_calls_off_a_resend(shop, sandbox):
    shop.person()
    sandbox.script(reset=True, times=1)
    sale = shop.launch()
    worker.work()
    resends.ask(shop.delivery(sale), STAFF, accept_risk=True)
    shop.run()
    assert (len(sandbox.requests), *shop.where(sale)) == (1, "delivered", "")


def test_two_undeliverable_attempts_stop_a_number_until_they_write_or_staff_clear_it(shop, sandbox):
    writes, cleared = shop.people(2)
    sandbox.script(fail=131026, times=4)
    for _ in range(3):
        third = shop.launch()
        shop.run()
    assert shop.report(third)["reasons"] == {"skipped": {"undeliverable": 2}}
    shop.wait(minutes=1)
    sandbox.person(writes.phone).write("I have a new phone")
    resends.clear_undeliverable(cleared, STAFF)
    fourth = shop.launch()
    shop.run()
    assert shop.outcomes(fourth) == {"delivered": 2}


@pytest.mark.parametrize(
    ("answer", "where"),
    [
        ({"fail": 131050}, ("withheld", "opted_out")),
        ({"fail": 131026}, ("undeliverable", "")),
        ({"fail": 130472}, ("experiment", "")),
        ({"fail": 130403}, ("failed", "")),
        ({"reset": True, "taken": False}, ("unknown", "")),
    ],
)
def test_a_retry_that_ends_otherwise_is_the_last_and_still_counts_as_ever_withheld(
    shop, sandbox, asha, answer, where
):
    sale = shop.launch()
    shop.run()
    sandbox.clear_scripts()
    sandbox.script(**answer)
    shop.later(hours=25)
    shop.later(days=3)
    report = shop.report(sale)
    assert (len(sandbox.requests), shop.where(sale)) == (2, where)
    assert (report["withheld_ever"], report["recovered"], report["billable"]) == (1, 0, 0)


def test_the_wait_runs_from_the_failure_however_late_we_hear_of_it(shop, asha):
    sale, failed_at = shop.launch(), timezone.now()
    worker.work()
    shop.later(hours=20)
    assert round((shop.delivery(sale).due_at - failed_at) / timedelta(hours=1)) == 24


def test_with_every_limit_of_ours_off_a_withheld_person_still_gets_a_days_rest(shop, sandbox, asha):
    shop.policy(cap_hours=0, cap_per_week=0, resting_days=0, quiet_start=None, quiet_end=None)
    first = shop.launch()
    shop.run()
    second = shop.launch()
    shop.later(hours=23, minutes=50)
    assert (shop.where(first), shop.where(second)) == (
        ("retry_scheduled", ""),
        ("queued", "cooldown"),
    )
    assert len(sandbox.requests) == 1


def test_an_outage_during_a_retry_uses_no_retry(shop, sandbox, asha):
    sale = shop.launch(max_retries=1)
    shop.run()
    sandbox.clear_scripts()
    sandbox.script(error=131016, times=1)
    shop.later(hours=25)
    assert shop.where(sale) == ("retry_scheduled", "throttled")
    shop.later(minutes=5)
    assert shop.delivery(sale).recovered_by == "retry_1"


def test_a_131049_from_where_the_limit_is_off_is_retried_like_any_other(shop, sandbox):
    sandbox.withhold(shop.person(phone="+447400123456").phone)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("retry_scheduled", "")
    shop.later(hours=25)
    assert shop.delivery(sale).recovered_by == "retry_1"


@pytest.mark.parametrize("code", [131026, 130403])
def test_a_resend_by_staff_passes_the_gate_when_its_time_comes(shop, sandbox, code):
    stays, leaves = shop.people(2)
    sandbox.script(fail=code, times=2)
    sale = shop.launch()
    shop.run()
    before = shop.where(sale, leaves)
    shop.wait(hours=4)
    for contact in (stays, leaves):
        assert resends.ask(shop.delivery(sale, contact), STAFF).reason == "quiet_hours"
    ledger.opt_out(leaves.phone, scope="all", source="staff")
    shop.run()
    assert len(sandbox.requests) == 2
    shop.later(hours=11)
    assert (shop.where(sale, stays), shop.where(sale, leaves)) == (("delivered", ""), before)
    assert len(sandbox.requests) == 3
