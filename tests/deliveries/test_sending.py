from datetime import time, timedelta

import psycopg
import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from campaigns import switch
from campaigns.models import Number
from campaigns.numbers import connections
from contacts.models import Contact
from deliveries import worker
from deliveries.models import Attempt, Delivery, Pace
from deliveries.reports.preview import preview
from deliveries.runs import actions
from deliveries.sending import claim, holds, recording, windows
from tests.factories.contacts import ContactFactory
from tests.fixtures.shop import STAFF


def test_the_most_engaged_go_first(shop):
    now = timezone.now()
    inactive, new = shop.person(marketing_delivered=3), shop.person()
    cooling = shop.person(last_engaged_at=now - timedelta(days=40))
    engaged = shop.person(last_engaged_at=now)
    shop.launch()
    shop.run()
    sent = Attempt.objects.order_by("started_at")
    assert [attempt.contact for attempt in sent] == [engaged, cooling, new, inactive]
    assert [attempt.tier for attempt in sent] == ["engaged", "cooling", "new", "inactive"]


@pytest.mark.parametrize("numbers_used", [1, 2])
def test_the_offer_that_ends_first_goes_first_and_our_cap_holds_the_other(
    shop, sandbox, numbers_used
):
    shop.person()
    number = sandbox.connect(sandbox.add_number()) if numbers_used == 2 else shop.number
    later = shop.launch()
    sooner = shop.launch(number=number, offer_ends_at=timezone.now() + timedelta(days=1))
    shop.run()
    shop.later(minutes=2)
    assert shop.where(sooner) == ("delivered", "")
    assert shop.where(later) == ("queued", "frequency_cap")
    shop.later(hours=20)
    assert shop.where(later) == ("delivered", "")


def test_an_offer_that_our_cap_would_hold_for_days_is_skipped_at_once(shop):
    shop.person()
    for _ in range(4):
        fourth = shop.launch()
        shop.run()
        shop.wait(days=1)
    assert shop.where(fourth) == ("skipped", "frequency_cap")


def test_a_wait_that_outlasts_the_offer_becomes_the_reason_for_skipping(shop):
    shop.person(time_zone="Asia/Tokyo")
    sale = shop.launch(offer_ends_at=timezone.now() + timedelta(hours=2))
    shop.run()
    assert shop.where(sale) == ("queued", "quiet_hours")
    shop.later(hours=3)
    assert (shop.report(sale)["state"], *shop.where(sale)) == ("finished", "skipped", "quiet_hours")


def test_lifting_quiet_hours_releases_those_who_waited_for_them(shop):
    shop.person(time_zone="Asia/Tokyo")
    sale = shop.launch()
    shop.run()
    shop.policy(quiet_start=None, quiet_end=None)
    shop.run()
    assert shop.where(sale) == ("delivered", "")


def test_a_scheduled_campaign_takes_its_audience_when_it_starts(shop, sandbox):
    shop.person(time_zone="Pacific/Auckland")
    sale = shop.launch(starts_at="2027-01-09T15:50+13:00")
    shop.later(hours=14, minutes=19)
    assert (sale.state, sandbox.requests) == ("scheduled", [])
    shop.person(time_zone="Pacific/Auckland")
    shop.later(minutes=1)
    assert shop.outcomes(sale) == {"delivered": 2}
    assert f"{sandbox.requests[0].at:%H:%M}" == "02:50"


def test_the_preview_agrees_with_the_launch(shop, sandbox):
    shop.people(30)
    shop.person(no_consent=True)
    shop.person(phone="+12025550143")
    shop.person(name="")
    shop.person(name="A" * 190, fields={"deal": "B" * 1000})
    shop.person(time_zone="Asia/Tokyo")
    sale = shop.draft("weekend_sale", params={"1": "{name}", "2": "{deal|30%}"}, holdout_percent=20)
    type(sale).objects.update(holdout_seed=7)
    sale.refresh_from_db()
    expected = preview(sale, timezone.now()).as_json()
    estimate = preview(sale, timezone.now(), sample=12)
    assert sandbox.requests == []

    actions.launch(sale, STAFF)
    shop.run()
    report = shop.report(sale)
    assert expected["audience"] == estimate.audience == report["audience"] == 35
    assert expected["skipped"] == report["reasons"]["skipped"]
    assert {"holdout", "no_consent"} < expected["skipped"].keys()
    assert expected["waiting"] == report["reasons"].get("queued", {})
    assert expected["sendable"] == len(sandbox.requests) + sum(expected["waiting"].values())


def test_a_blank_value_with_no_fallback_and_an_overlong_one_are_skipped(shop):
    blank, wordy = shop.person(name=""), shop.person(fields={"deal": "B" * 1024})
    shop.person()
    sale = shop.draft("weekend_sale", params={"1": "{first_name}", "2": "{deal|30%}"})
    assert preview(sale, timezone.now()).as_json()["skipped"] == {"missing_value": 1, "too_long": 1}
    actions.launch(sale, STAFF)
    shop.run()
    assert shop.where(sale, blank) == ("skipped", "missing_value")
    assert shop.where(sale, wordy) == ("skipped", "too_long")


def test_a_utility_template_skips_the_marketing_rules_until_meta_recategorises_it(shop, sandbox):
    shop.person(phone="+12025550143")
    values = {"1": "Asha", "2": "4412"}
    notice = shop.launch("order_update", params=values)
    shop.run()
    assert shop.where(notice) == ("delivered", "")
    second = shop.launch("order_update", params=values)
    sandbox.manager().change_template("order_update", category="MARKETING")
    shop.run()
    assert shop.where(second) == ("skipped", "us_paused")


def test_pausing_midway_and_resuming_twice_sends_to_each_once(shop, sandbox):
    shop.people(100)
    Number.objects.update(rate_override=80)
    sale = shop.launch()

    def pause_at_forty():
        if len(sandbox.requests) >= 40:
            actions.pause(sale, STAFF)

    worker.Worker(pause_at_forty).work()
    assert 40 <= len(sandbox.requests) < 100
    assert shop.report(sale)["reasons"] == {"queued": {"paused": 100 - len(sandbox.requests)}}
    actions.resume(sale, STAFF)
    actions.resume(sale, STAFF)
    shop.run()
    assert len({request.to for request in sandbox.requests}) == len(sandbox.requests) == 100


def test_the_switch_stops_everything_and_an_offer_that_ends_meanwhile_says_so(shop, sandbox):
    shop.person()
    sale = shop.launch()
    switch.set_paused(True, STAFF)
    shop.run()
    shop.later(days=8)
    assert (sandbox.requests, *shop.where(sale)) == ([], "skipped", "paused")


def test_a_campaign_larger_than_the_daily_limit_spreads_over_days(shop, sandbox):
    shop.people(25)
    sale = shop.launch()
    sandbox.number.tier = "TIER_10"
    Number.objects.update(messaging_limit=10, sync_due_at=None)
    for sent in (10, 20, 25):
        shop.run()
        assert len(sandbox.requests) == sent
        assert shop.report(sale)["reasons"] in ({"queued": {"messaging_limit": 25 - sent}}, {})
        shop.wait(hours=24, minutes=1)


def test_sending_holds_while_no_webhook_is_heard_and_any_signed_one_releases_it(shop, sandbox):
    shop.people(3)
    shop.launch()
    worker.work()
    assert Number.objects.get().unheard == 3
    Number.objects.update(unheard=500)
    shop.wait(minutes=2, seconds=1)
    shop.person(tag="others")
    sale = shop.launch(tag="others")
    worker.work()
    sale.refresh_from_db()
    assert "a STOP would be missed" in holds.hold_on(sale, timezone.now())
    assert len(sandbox.requests) == 3
    shop.hear(sandbox.take_webhooks()[:1])
    worker.work()
    assert len(sandbox.requests) == 4


def test_marketing_goes_through_the_marketing_api_where_a_number_asks_for_it(shop, sandbox):
    shop.person()
    sandbox.connect(marketing_api=True)
    shop.launch()
    shop.launch("order_update", params={"1": "Asha", "2": "4412"})
    shop.run()
    endpoints = {request.template: request.endpoint for request in sandbox.requests}
    assert endpoints == {"hello": "marketing_messages", "order_update": "messages"}


def test_a_claim_makes_the_same_queries_for_few_people_as_for_many(shop):
    class Unsent:
        room = 200

        def warm_up(self):
            pass

        def submit(self, jobs):
            self.jobs = jobs

    def queries_to_claim(count):
        ContactFactory.create_batch(count, tags=[f"group-{count}"])
        sale = shop.launch(tag=f"group-{count}")
        type(sale.run).objects.update(proven_at=timezone.now())
        Pace.objects.update_or_create(number=shop.number, defaults={"next_slot_at": None})
        senders = Unsent()
        with CaptureQueriesContext(connection) as queries:
            claim.claim(senders)
        assert len(senders.jobs) == count
        return len(queries)

    assert queries_to_claim(3) == queries_to_claim(60)


@pytest.mark.parametrize("refusal", [{"error": 130429}, {"status": 429}])
def test_throttling_slows_the_number_and_loses_nobody(shop, sandbox, refusal):
    shop.people(100)
    sandbox.script(requests=range(20, 61), **refusal)
    sale = shop.launch()
    shop.run()
    assert Pace.objects.get().share < 1
    shop.later(minutes=2)
    assert shop.outcomes(sale) == {"delivered": 100}
    assert len(sandbox.taken) == 100
    assert not sale.deliveries.filter(retries__gt=0)


def test_scattered_request_errors_do_not_pause_it(shop, sandbox):
    for contact in shop.people(40)[::3]:
        sandbox.script(to=contact.phone, error=132012)
    sale = shop.launch()
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 26, "failed": 14}


@pytest.mark.parametrize(
    ("fault", "pauses"),
    [
        ({"error": 190}, "number"),
        ({"error": 131031}, "number"),
        ({"fail": 131042}, "number"),
        ({"fail": 135000, "held": True}, "number"),
        ({"error": 132001}, "campaign"),
        ({"fail": 132015, "held": True}, "campaign"),
    ],
)
def test_a_fault_of_the_account_or_template_pauses_and_everyone_stays_queued(
    shop, sandbox, fault, pauses
):
    shop.people(15)
    sandbox.script(**fault)
    sale = shop.launch()
    shop.run()
    assert shop.report(sale)["reasons"] == {"queued": {"paused": 15}}
    paused = sale if pauses == "campaign" else Number.objects.get()
    assert paused.pause_reason in holds.hold_on(sale, timezone.now())
    assert paused.pause_code in fault.values()

    sandbox.clear_scripts()
    (actions if pauses == "campaign" else connections).resume(paused, STAFF)
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 15}
    assert sum(request.delivered for request in sandbox.requests) == 15


@pytest.mark.parametrize("channel", ["error", "fail"])
@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        (131049, "retry_scheduled"),
        (131026, "undeliverable"),
        (130472, "experiment"),
        (131050, "skipped"),
        (424242, "failed"),
    ],
)
def test_a_code_means_the_same_in_a_response_as_in_a_webhook(shop, sandbox, channel, code, outcome):
    shop.person()
    sandbox.script(**{channel: code})
    sale = shop.launch()
    shop.run()
    delivery = shop.delivery(sale)
    assert (delivery.outcome, delivery.error_code) == (outcome, code)
    assert delivery.attempts.get().error_detail


@pytest.mark.parametrize("code", [1, 131000])
def test_a_passing_error_gets_three_tries(shop, sandbox, code):
    shop.person()
    sandbox.script(error=code)
    sale = shop.launch()
    for _ in range(5):
        shop.later(minutes=20)
    delivery = shop.delivery(sale)
    assert (delivery.outcome, delivery.error_code, len(sandbox.requests)) == ("failed", code, 3)


@pytest.mark.parametrize(
    "silence",
    [{"reset": True}, {"status": 503, "taken": True}, {"html": True, "status": 200, "taken": True}],
)
def test_a_send_with_no_clear_answer_is_unknown_until_a_webhook_settles_it(shop, sandbox, silence):
    shop.person()
    sandbox.script(**silence)
    sale = shop.launch()
    worker.work()
    shop.wait(hours=1)
    worker.work()
    assert shop.where(sale) == ("unknown", "")
    shop.run()
    assert (len(sandbox.requests), *shop.where(sale)) == (1, "delivered", "")


def test_a_provider_that_is_down_is_not_fed_the_whole_audience(shop, sandbox):
    shop.people(60)
    sandbox.script(status=502)
    sale = shop.launch()
    shop.run()
    lost = shop.outcomes(sale)["unknown"]
    assert lost < 20
    shop.later(minutes=10)
    assert shop.outcomes(sale)["unknown"] == lost + 1

    sandbox.clear_scripts()
    shop.later(minutes=10)
    assert shop.outcomes(sale) == {"unknown": lost + 1, "delivered": 59 - lost}


def test_no_connection_is_no_request_and_goes_back_to_the_queue(shop, sandbox):
    shop.person()
    sale = shop.launch()
    Number.objects.update(api_url="http://127.0.0.1:9/v25.0")
    shop.run()
    assert (shop.delivery(sale).requests, *shop.where(sale)) == (0, "queued", "throttled")
    Number.objects.update(api_url=shop.number.api_url)
    shop.later(minutes=1)
    assert (shop.delivery(sale).requests, *shop.where(sale)) == (1, "delivered", "")


def test_throttled_sends_do_not_use_up_the_daily_limit(shop, sandbox):
    shop.people(15)
    Number.objects.update(messaging_limit=20, sync_due_at=None)
    sandbox.script(error=130429, times=10)
    sale = shop.launch()
    shop.run()
    shop.later(seconds=20)
    assert shop.outcomes(sale) == {"delivered": 15}


def test_a_withheld_send_gives_its_place_in_the_daily_limit_back(shop, sandbox):
    shop.people(3)
    Number.objects.update(messaging_limit=2, sync_due_at=None)
    sandbox.script(fail=131049, times=1)
    sale = shop.launch()
    shop.run()
    shop.later(minutes=11)
    assert shop.outcomes(sale) == {"delivered": 2, "retry_scheduled": 1}


def test_our_cap_does_not_hold_someone_for_a_message_that_never_went(shop, sandbox):
    shop.person()
    sandbox.script(fail=132012, times=1)
    shop.launch()
    second = shop.launch()
    shop.run()
    assert shop.where(second) == ("delivered", "")


def test_one_numbers_unreadable_secrets_stop_no_other_number(shop, sandbox):
    shop.person(), shop.person(tag="others")
    broken = sandbox.connect(sandbox.add_number())
    stuck, sale = shop.launch(number=broken, tag="others"), shop.launch()
    secrets = [field.name for field in Number._meta.fields if field.name.startswith("sealed_")]
    Number.objects.filter(pk=broken.pk).update(**dict.fromkeys(secrets, "spoilt"))
    shop.run()
    assert (shop.where(sale), shop.where(stuck)) == (("delivered", ""), ("queued", ""))
    assert "cannot be read" in Number.objects.get(pk=broken.pk).pause_reason


def test_a_failure_from_before_the_resume_does_not_pause_the_number_again(shop, sandbox):
    shop.people(2)
    sandbox.script(fail=131042, times=2)
    sale = shop.launch()
    worker.work()
    *early, late = sandbox.take_webhooks()
    shop.hear(early)
    worker.work()
    connections.resume(shop.number, STAFF)
    shop.hear([late])
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 2}


def test_a_campaigns_own_hours_take_the_place_of_the_policys(shop):
    shop.person()
    sale = shop.launch(own_hours=True, quiet_start=time(17), quiet_end=time(22))
    shop.run()
    assert shop.where(sale) == ("queued", "quiet_hours")
    shop.later(hours=4, minutes=1)
    assert shop.where(sale) == ("delivered", "")


def test_us_numbers_are_sent_to_once_the_pause_is_switched_off(shop, sandbox):
    shop.policy(us_paused=False)
    shop.person(phone="+12025550143", time_zone="Asia/Kolkata")
    shop.launch()
    shop.run()
    assert len(sandbox.requests) == 1


def test_a_stranger_who_wrote_from_an_ad_has_an_open_window_once_imported(shop, sandbox):
    sandbox.person("+12025550143").write("Hello", from_ad=True)
    shop.run()
    shop.person(phone="+12025550143", time_zone="Asia/Kolkata")
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("delivered", "")


def test_a_step_that_loses_a_deadlock_is_repeated_with_its_answers(shop, monkeypatch):
    shop.person()
    sale, record = shop.launch(), recording.record

    def lose_once(*arguments):
        monkeypatch.setattr(recording, "record", record)
        raise OperationalError from psycopg.errors.DeadlockDetected()

    monkeypatch.setattr(recording, "record", lose_once)
    worker.work()
    assert sale.attempts.get().state == "accepted"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's own steps.")
def test_the_workers_read_no_more_for_a_large_past_than_for_a_small_one(shop, sandbox):
    sale = shop.launch(tag=shop.person().tags.get(), send_on_reply=True)
    shop.run()

    def steps_with(more):
        crowd = Contact.everyone.bulk_create(Contact() for _ in range(more))
        done = Delivery.objects.bulk_create(
            Delivery(campaign=sale, contact=contact, outcome="delivered") for contact in crowd
        )
        Attempt.objects.bulk_create(
            Attempt(
                **{"delivery": one, "campaign": sale, "contact": one.contact, "kind": "first"},
                **{"number": shop.number, "state": "delivered", "started_at": timezone.now()},
            )
            for one in done
        )
        writer = shop.person(tag="others")
        sandbox.person(writer.phone).write("Hello")
        shop.run()
        windows.send_now(writer, sale, STAFF)
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 100)
        shop.run()
        connection.connection.set_progress_handler(None, 0)
        assert shop.where(sale, writer) == ("delivered", "")
        return len(steps)

    # One pass over the added rows would take at least 150.
    few = steps_with(0)
    assert steps_with(5000) < few * 3 + 100


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"held": True}, "accepted"),
        ({"statuses": ["sent"]}, "accepted"),
        ({"reset": True, "taken": False}, "unknown"),
    ],
)
def test_a_message_that_may_yet_arrive_is_not_billed_and_counts_toward_our_cap(
    shop, sandbox, answer, outcome
):
    shop.person()
    sandbox.script(times=1, **answer)
    first = shop.launch()
    shop.run()
    second = shop.launch()
    shop.later(minutes=5)
    assert (shop.outcomes(first), shop.report(first)["billable"]) == ({outcome: 1}, 0)
    assert shop.where(second) == ("queued", "frequency_cap")


@pytest.mark.parametrize(
    ("setting", "changed"),
    [({"cap_hours": 1}, ("delivered", "")), ({"cap_per_week": 1}, ("skipped", "frequency_cap"))],
)
def test_our_cap_follows_its_settings(shop, setting, changed):
    shop.person()
    shop.launch()
    shop.run()
    sale = shop.launch()
    shop.later(hours=2)
    assert shop.where(sale) == ("queued", "frequency_cap")
    shop.policy(**setting)
    shop.run()
    assert shop.where(sale) == changed


def test_the_length_of_a_rest_follows_its_setting(shop):
    shop.person(withheld_streak=3, last_withheld_at=timezone.now() - timedelta(hours=46))
    shop.policy(resting_days=2)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("queued", "resting")
    shop.later(hours=2, minutes=1)
    assert shop.where(sale) == ("delivered", "")


def test_the_daily_limit_is_shared_by_all_numbers(shop, sandbox):
    shop.people(2), shop.people(2, tag="others")
    other = sandbox.connect(sandbox.add_number())
    Number.objects.update(messaging_limit=3, sync_due_at=None)
    shop.launch()
    shop.run()
    sale = shop.launch(number=other, tag="others")
    shop.run()
    assert len(sandbox.requests) == 3
    assert shop.report(sale)["reasons"] == {"queued": {"messaging_limit": 1}}


def test_a_phone_is_sent_in_full_with_its_plus(shop, sandbox):
    shop.person(phone="+5541980000001")
    shop.launch()
    shop.run()
    assert [request.body["to"] for request in sandbox.requests] == ["+5541980000001"]
