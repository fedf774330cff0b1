from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns.models import Template
from core.refusals import Refusal
from deliveries import worker
from deliveries.models import Attempt
from deliveries.runs import actions
from deliveries.sending import direct, windows
from optouts import ledger
from optouts.models import Source
from tests.factories.campaigns import TestRecipientFactory
from tests.fixtures.shop import STAFF


@pytest.fixture
def asha(shop, sandbox):
    """Someone whose first message is withheld."""
    contact = shop.person()
    sandbox.withhold(contact.phone, times=1)
    return contact


def write(shop, contact, text="Hello"):
    shop.sandbox.person(contact.phone).write(text)
    shop.run()
    contact.refresh_from_db()


def offers_sent(sandbox):
    return sum(bool(request.template) for request in sandbox.requests)


def test_a_withheld_offer_goes_five_minutes_after_their_last_message(shop, sandbox, asha):
    sale = shop.launch(send_on_reply=True)
    shop.run()
    write(shop, asha)
    shop.later(minutes=4)
    write(shop, asha, "Are you open?")
    shop.later(minutes=4)
    assert offers_sent(sandbox) == 1
    shop.later(minutes=2)
    assert shop.delivery(sale).recovered_by == "window"
    shop.later(days=1)
    assert offers_sent(sandbox) == 2


def test_nothing_goes_unasked_while_the_toggle_is_off(shop, sandbox, asha):
    sale = shop.launch(send_on_reply=True)
    shop.run()
    write(shop, asha)
    actions.change(sale, STAFF, send_on_reply=False)
    shop.later(minutes=10)
    write(shop, asha)
    shop.later(minutes=10)
    assert (offers_sent(sandbox), *shop.where(sale)) == (1, "retry_scheduled", "")


@pytest.mark.parametrize("last_word", ["STOP", "cancel"])
def test_it_never_follows_a_message_that_may_be_an_opt_out(shop, sandbox, asha, last_word):
    shop.launch(send_on_reply=True)
    shop.run()
    write(shop, asha)
    shop.wait(minutes=1)
    write(shop, asha, last_word)
    shop.later(minutes=10)
    assert offers_sent(sandbox) == 1


def test_it_happens_once_for_a_delivery_and_uses_no_retry(shop, sandbox, asha):
    sandbox.withhold(asha.phone, times=None)
    sale = shop.launch(send_on_reply=True)
    shop.run()
    for _ in range(2):
        write(shop, asha)
        shop.later(minutes=6)
    assert offers_sent(sandbox) == 2
    for _ in range(6):
        shop.later(days=1, minutes=1)
    assert [attempt.round for attempt in sale.attempts.order_by("pk")] == [
        *("first", "window", "retry_1", "retry_2")
    ]


def test_one_window_gets_one_offer_and_it_is_the_one_that_ends_first(shop, sandbox):
    shop.policy(cap_hours=0, cap_per_week=0)
    american = shop.person(phone="+12025550143", time_zone="Asia/Kolkata")
    later = shop.launch(send_on_reply=True)
    sooner = shop.launch(send_on_reply=True, offer_ends_at=timezone.now() + timedelta(days=5))
    shop.run()
    for _ in range(2):
        write(shop, american)
        shop.later(minutes=6)
    assert (shop.where(sooner), shop.where(later)) == (("delivered", ""), ("skipped", "us_paused"))
    shop.wait(hours=25)
    write(shop, american)
    shop.later(minutes=6)
    assert shop.where(later) == ("delivered", "")


def test_it_waits_out_quiet_hours_and_is_dropped_if_the_window_closes_first(shop, sandbox, asha):
    sale = shop.launch(send_on_reply=True, retry=False)
    shop.run()
    shop.wait(hours=4)
    write(shop, asha)
    shop.later(minutes=10)
    assert shop.delivery(sale).window_due_at > timezone.now() + timedelta(hours=9)
    actions.pause(sale, STAFF)
    shop.later(hours=36)
    actions.resume(sale, STAFF)
    shop.run()
    assert (offers_sent(sandbox), *shop.where(sale)) == (1, "withheld", "retry_off")


def test_a_throttled_window_send_is_tried_again(shop, sandbox, asha):
    sale = shop.launch(send_on_reply=True, retry=False)
    shop.run()
    write(shop, asha)
    sandbox.script(error=130429, times=1)
    shop.later(minutes=6)
    assert shop.where(sale) == ("withheld", "retry_off")
    shop.later(minutes=1)
    assert shop.delivery(sale).recovered_by == "window"


def test_a_campaign_only_for_those_who_write_broadcasts_nothing(shop, sandbox):
    writes, _silent = shop.people(2)
    outsider = shop.person(tag="others")
    sale = shop.launch(only_on_reply=True)
    shop.run()
    assert (shop.report(sale)["audience"], sale.state) == (0, "running")
    write(shop, writes)
    write(shop, outsider)
    shop.later(minutes=6)
    assert [request.to for request in sandbox.requests] == [writes.phone]
    shop.later(days=7)
    assert (shop.outcomes(sale), sale.state) == ({"delivered": 1}, "finished")


def test_staff_send_a_running_offer_to_anyone_whose_window_is_open(shop, sandbox, asha):
    outsider = shop.person(tag="others", time_zone="Asia/Tokyo")
    sale = shop.launch()
    shop.run()
    with pytest.raises(Refusal, match="window is closed"):
        windows.send_now(asha, sale, STAFF)
    for contact in (asha, outsider):
        write(shop, contact)
        assert windows.offers_for(contact, timezone.now()) == [sale]
        windows.send_now(contact, sale, STAFF)
        with pytest.raises(Refusal, match="already on its way"):
            windows.send_now(contact, sale, STAFF)
    shop.run()
    assert shop.outcomes(sale) == {"delivered": 2}
    assert windows.offers_for(asha, timezone.now()) == []


def test_staff_cannot_get_past_a_stop(shop, asha):
    sale = shop.launch()
    shop.run()
    write(shop, asha, "STOP")
    with pytest.raises(Refusal, match="Opted out"):
        windows.send_now(asha, sale, STAFF)


def test_a_window_is_open_toward_one_number_only(shop, sandbox):
    asha = shop.person()
    other = sandbox.connect(sandbox.add_number())
    write(shop, asha)
    with pytest.raises(Refusal, match="window closed"):
        direct.reply(other, asha.phone, "Hello", STAFF)
    direct.reply(shop.number, asha.phone, "Hello", STAFF)
    with pytest.raises(Refusal, match="a moment ago"):
        direct.reply(shop.number, asha.phone, "Hello", STAFF)
    sandbox.script(error=130429, times=1)
    shop.run()
    shop.later(minutes=1)
    assert [request.text for request in sandbox.taken] == ["Hello"]


def test_staff_may_answer_a_question_from_someone_who_opted_out_but_not_their_stop(shop):
    asha = shop.person()
    write(shop, asha, "STOP")
    with pytest.raises(Refusal, match="Opted out"):
        direct.reply(shop.number, asha.phone, "Please stay", STAFF)
    shop.wait(minutes=1)
    write(shop, asha, "Where is my parcel?")
    assert direct.reply(shop.number, asha.phone, "On its way", STAFF).state == "queued"


def test_a_one_off_is_a_utility_template_and_passes_the_gate_when_it_goes(shop, sandbox):
    asha, leaver = shop.people(2)
    update, values = Template.objects.get(name="order_update"), {"1": "{name}", "2": "4412"}
    with pytest.raises(Refusal, match="Only a utility template"):
        direct.one_off(shop.number, asha, Template.objects.get(name="hello"), {}, STAFF)
    for contact in (asha, leaver):
        direct.one_off(shop.number, contact, update, values, STAFF)
    ledger.opt_out(leaver.phone, scope="all", source=Source.STAFF)
    shop.run()
    assert [request.to for request in sandbox.requests] == [asha.phone]
    assert Attempt.objects.get(contact=leaver).reason == "opted_out"


def test_a_test_send_skips_quiet_hours_stays_out_of_reports_and_keeps_the_cooldown(shop, sandbox):
    shop.person()
    tester, sale = TestRecipientFactory(), shop.draft()
    shop.wait(hours=5)
    sandbox.withhold(tester.phone)
    direct.send_test(sale, tester, STAFF)
    shop.run()
    assert [request.to for request in sandbox.requests] == [tester.phone]
    assert shop.report(sale)["audience"] == sale.attempts.count() == 0
    shop.wait(minutes=1)
    with pytest.raises(Refusal, match="last 24 hours"):
        direct.send_test(sale, tester, STAFF)


def test_a_throttled_window_send_does_not_become_an_ordinary_one(shop, sandbox):
    american = shop.person(phone="+12025550143", time_zone="Asia/Kolkata")
    sale = shop.launch(send_on_reply=True)
    shop.run()
    write(shop, american)
    sandbox.script(error=131056, times=1)
    shop.later(minutes=6)
    assert shop.where(sale) == ("skipped", "us_paused")
    shop.later(minutes=1)
    assert [attempt.kind for attempt in sale.attempts.all()] == ["window", "window"]


def test_a_message_that_overtakes_the_131049_is_no_reply_and_still_gets_the_offer(
    shop, sandbox, asha
):
    sale = shop.launch(send_on_reply=True)
    worker.work()
    late = sandbox.take_webhooks()
    shop.wait(minutes=1)
    write(shop, asha)
    shop.hear(late)
    shop.run()
    assert shop.report(sale)["replied"] == 0
    shop.later(minutes=6)
    assert shop.delivery(sale).recovered_by == "window"


def test_a_paused_campaign_does_not_use_up_the_window(shop):
    asha = shop.person()
    paused, running = shop.launch(only_on_reply=True), shop.launch(only_on_reply=True)
    actions.pause(paused, STAFF)
    write(shop, asha)
    shop.later(minutes=6)
    assert shop.where(running) == ("delivered", "")
    actions.resume(paused, STAFF)
    shop.run()
    assert shop.where(paused) == ("skipped", "window_closed")


@pytest.mark.parametrize(
    ("code", "before", "after"),
    [
        (131049, "withheld", "delivered"),
        (130472, "experiment", "delivered"),
        (131026, "undeliverable", "undeliverable"),
        (130403, "failed", "failed"),
    ],
)
def test_it_follows_the_limit_and_the_experiment_but_no_fault(shop, sandbox, code, before, after):
    asha = shop.person()
    sandbox.script(fail=code, times=1)
    sale = shop.launch(send_on_reply=True, retry=False)
    shop.run()
    assert shop.delivery(sale).outcome == before
    write(shop, asha)
    shop.later(minutes=6)
    assert shop.delivery(sale).outcome == after


@pytest.mark.parametrize(("hours_ago", "wait"), [(1, "cooldown"), (150, "resting")])
def test_it_ends_a_cooldown_and_a_rest(shop, hours_ago, wait):
    last = timezone.now() - timedelta(hours=hours_ago)
    asha = shop.person(last_withheld_at=last, withheld_streak=3 if wait == "resting" else 1)
    sale = shop.launch(send_on_reply=True)
    shop.run()
    assert shop.where(sale) == ("queued", wait)
    write(shop, asha)
    shop.later(minutes=6)
    assert shop.where(sale) == ("delivered", "")


def test_it_goes_even_when_both_retries_are_used(shop, sandbox):
    asha = shop.person()
    sandbox.withhold(asha.phone, times=3)
    sale = shop.launch(send_on_reply=True)
    for hours in (0, 25, 49):
        shop.later(hours=hours)
    assert shop.where(sale) == ("withheld", "retries_used")
    write(shop, asha)
    shop.later(minutes=6)
    assert shop.delivery(sale).recovered_by == "window"


def test_the_toggle_is_off_unless_asked_for(shop, sandbox, asha):
    shop.launch()
    shop.run()
    write(shop, asha)
    shop.later(minutes=10)
    assert offers_sent(sandbox) == 1


def test_our_cap_holds_the_automatic_form_and_a_pause_holds_staff_too(shop, sandbox):
    asha = shop.person()
    shop.launch()
    shop.run()
    sale = shop.launch(only_on_reply=True)
    write(shop, asha)
    shop.later(minutes=10)
    assert offers_sent(sandbox) == 1

    actions.pause(sale, STAFF)
    with pytest.raises(Refusal, match="paused"):
        windows.send_now(asha, sale, STAFF)
    actions.resume(sale, STAFF)
    windows.send_now(asha, sale, STAFF)
    shop.run()
    assert shop.where(sale) == ("delivered", "")


def test_only_when_they_write_takes_no_stop_and_nobody_after_the_offer(shop, sandbox):
    stops, unclear, late = shop.people(3)
    sale = shop.launch(only_on_reply=True, offer_ends_at=timezone.now() + timedelta(hours=1))
    write(shop, stops, "STOP")
    write(shop, unclear, "cancel")
    shop.later(minutes=10)
    shop.later(hours=1)
    write(shop, late)
    shop.later(minutes=10)
    assert offers_sent(sandbox) == 0
    assert not sale.deliveries.filter(contact=late).exists()


def test_a_test_send_skips_our_cap(shop, sandbox):
    tester = TestRecipientFactory(phone=shop.person().phone)
    shop.launch()
    shop.run()
    direct.send_test(shop.draft(), tester, STAFF)
    shop.run()
    assert offers_sent(sandbox) == 2


def test_confirmations_replies_and_one_offs_are_attempts_with_no_delivery(shop):
    asha = shop.person()
    write(shop, asha, "Stop promotions")
    direct.reply(shop.number, asha.phone, "Done", STAFF)
    update = Template.objects.get(name="order_update")
    direct.one_off(shop.number, asha, update, {"1": "Asha", "2": "4412"}, STAFF)
    shop.run()
    assert sorted(Attempt.objects.values_list("kind", "state", "delivery")) == [
        (kind, "delivered", None) for kind in ("confirmation", "one_off", "reply")
    ]
