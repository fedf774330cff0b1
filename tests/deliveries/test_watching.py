"""Another app sends from our number, and we are shown its statuses."""

import io
from datetime import timedelta
from itertools import permutations

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from campaigns.models import Number
from deliveries import worker
from deliveries.housekeeping import erasure, pruning
from deliveries.models import Attempt, OutsideMessage, SetAside
from deliveries.reports.outside import outside_figures
from deliveries.support import lookup
from deliveries.support.explanations import explain
from deliveries.support.outlook import outlook_of
from deliveries.support.timeline import timeline
from tests.factories.users import UserFactory
from tests.fixtures.shop import STAFF
from tests.optouts.stories import ASHA, RAVI

WITHHELD = 131049


@pytest.fixture(autouse=True)
def watched(shop):
    shop.number = shop.sandbox.connect(watch_outside=True)
    yield
    assert not SetAside.objects.exists()


@pytest.fixture
def asha(shop):
    return shop.person(phone=ASHA)


def other_app_sends(shop, phone=ASHA, number=None, **what):
    shop.sandbox.person(phone, number).sent_by_other_app(**what)
    shop.run()


def figures():
    return tuple(outside_figures(timezone.now()))


def told(shop, campaign):
    delivery, now = shop.delivery(campaign), timezone.now()
    return explain(delivery, outlook_of(delivery, now), list(delivery.attempts.all()), now)


def drop_our_tag(monkeypatch):
    monkeypatch.setattr("deliveries.sending.callbacks.attempt_id", lambda text: None)
    monkeypatch.setattr("deliveries.sending.callbacks.tag", lambda *_: "")


def test_the_command_keeps_the_setting_unless_told(shop):
    def connect(*options):
        call_command("connect", *shop.sandbox.connect_arguments(), *options, stdout=io.StringIO())
        return Number.objects.get().watch_outside

    found = [connect(), connect("--no-watch-outside"), connect(), connect("--watch-outside")]
    assert found == [True, False, False, True]


def test_an_outside_131049_starts_the_cooldown_and_changes_no_figure_of_ours(shop, asha):
    other_app_sends(shop, fail=WITHHELD)
    sale = shop.launch()
    shop.later(hours=23)
    assert shop.where(sale) == ("queued", "cooldown")
    assert "another of our tools" in told(shop, sale).next
    shop.later(hours=1, minutes=1)
    assert (shop.outcomes(sale), shop.report(sale)["withheld_ever"]) == ({"delivered": 1}, 0)


def test_their_timeline_shows_the_outside_marketing_that_we_go_by(shop, asha):
    for what in ({}, {"category": "utility"}, {"statuses": ["sent"]}, {"fail": WITHHELD}):
        shop.wait(minutes=1)
        other_app_sends(shop, **what)
    other_app_sends(shop, RAVI)
    entries = timeline(lookup.at(ASHA), {}, timezone.now(), 10, consent=False)
    assert [entry.badge for entry in entries] == ["Withheld", "Delivered"]


def test_it_moves_a_retry_that_is_planned(shop, asha):
    shop.sandbox.withhold(ASHA)
    sale = shop.launch()
    shop.run()
    planned = shop.delivery(sale).due_at
    shop.wait(hours=2)
    other_app_sends(shop, fail=WITHHELD)
    assert shop.where(sale) == ("retry_scheduled", "cooldown")
    assert round((shop.delivery(sale).due_at - planned) / timedelta(hours=1)) == 2


def test_it_holds_for_our_other_numbers(shop, asha):
    second = shop.sandbox.connect(shop.sandbox.add_number())
    other_app_sends(shop, fail=WITHHELD)
    sale = shop.launch(number=second)
    shop.run()
    assert shop.where(sale) == ("queued", "cooldown")


def test_it_holds_for_someone_imported_since(shop):
    other_app_sends(shop, fail=WITHHELD)
    shop.person(phone=ASHA)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("queued", "cooldown")


def test_it_follows_them_to_a_new_number(shop, asha):
    other_app_sends(shop, fail=WITHHELD)
    shop.wait(seconds=5)
    shop.sandbox.person(ASHA).change_number(RAVI)
    shop.later(seconds=5)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("queued", "cooldown")


def test_a_late_delivered_ends_the_cooldown(shop, asha):
    shop.policy(cap_hours=0)
    shop.sandbox.person(ASHA).sent_by_other_app(statuses=["failed", "delivered"], fail=WITHHELD)
    failed, delivered = shop.sandbox.take_webhooks()
    shop.hear([failed])
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("queued", "cooldown")
    shop.hear([delivered])
    shop.run()
    assert (shop.where(sale), figures()) == (("delivered", ""), (1, 0, 0))


@pytest.mark.parametrize(
    ("what", "where"),
    [
        ({}, ("queued", "frequency_cap")),
        ({"category": "marketing_lite"}, ("queued", "frequency_cap")),
        ({"category": "utility"}, ("delivered", "")),
        ({"statuses": ["sent"]}, ("delivered", "")),
        ({"fail": 131026}, ("delivered", "")),
    ],
)
def test_only_delivered_marketing_counts_toward_our_cap(shop, asha, what, where):
    other_app_sends(shop, **what)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == where
    assert ("another of our tools" in told(shop, sale).next) == (where[0] == "queued")


def test_a_number_that_is_not_watched_takes_no_notice_and_runs_no_query_for_it(shop, asha):
    Number.objects.update(watch_outside=False)
    shop.number.refresh_from_db()
    with CaptureQueriesContext(connection) as queries:
        other_app_sends(shop, fail=WITHHELD)
        sale = shop.launch()
        shop.run()
    assert shop.where(sale) == ("delivered", "")
    asked = [one["sql"] for one in queries if "outsidemessage" in one["sql"]]
    assert [sql for sql in asked if '"sent_at" <' not in sql] == []  # But for pruning.


def test_any_order_and_any_repeat_gives_the_same(shop, asha):
    shop.sandbox.person(ASHA).sent_by_other_app(statuses=["sent", "read", "failed"], fail=WITHHELD)
    for order in permutations(shop.sandbox.take_webhooks()):
        OutsideMessage.objects.all().delete()
        for webhook in (*order, order[0]):
            shop.hear([webhook])
            worker.work()
        assert figures() == (1, 0, 0)
    asha.refresh_from_db()
    assert asha.last_engaged_at == asha.last_read_at is not None
    assert (asha.last_wrote_at, asha.marketing_delivered) == (None, 0)


def test_kapso_shows_them_too(shop, asha):
    number = shop.sandbox.add_number(provider="kapso")
    shop.sandbox.connect(number, watch_outside=True)
    other_app_sends(shop, ASHA, number, fail=WITHHELD)
    other_app_sends(shop, RAVI, number)
    assert figures() == (1, 1, 0)


def test_a_status_of_ours_that_overtakes_its_answer_is_never_outside(shop, asha, monkeypatch):
    drop_our_tag(monkeypatch)
    sale = shop.launch()
    worker.work()
    answered = Attempt.objects.values("state", "message_id").get()
    Attempt.objects.update(state="sending", message_id="")
    shop.run()
    assert (OutsideMessage.objects.count(), figures()) == (1, (0, 0, 0))
    Attempt.objects.update(**answered)
    shop.run()
    assert (OutsideMessage.objects.count(), shop.where(sale)) == (0, ("delivered", ""))


def test_one_that_may_be_about_our_unanswered_send_is_left_out(shop, asha, monkeypatch):
    drop_our_tag(monkeypatch)
    shop.sandbox.script(ASHA, reset=True, taken=True, times=1)
    sale = shop.launch()
    shop.run()
    assert (shop.where(sale)[0], figures()) == ("unknown", (0, 0, 0))
    other_app_sends(shop, callback="their-campaign-7")
    assert figures() == (1, 0, 0)
    shop.wait(hours=1)
    other_app_sends(shop)
    assert figures() == (2, 0, 0)


def test_one_that_came_while_our_send_was_in_flight_counts_once_that_is_answered(shop, asha):
    shop.sandbox.script(ASHA, statuses=[], times=1)
    shop.launch()
    worker.work()
    answered = Attempt.objects.values("state", "message_id").get()
    Attempt.objects.update(state="sending", message_id="")
    other_app_sends(shop)
    assert figures() == (0, 0, 0)
    Attempt.objects.update(**answered)
    assert figures() == (1, 0, 0)


def test_home_shows_them_to_a_team_with_no_contacts_and_no_campaign(shop):
    other_app_sends(shop, ASHA, fail=WITHHELD)
    other_app_sends(shop, RAVI, fail=WITHHELD)
    shop.wait(hours=2)
    other_app_sends(shop, ASHA, fail=WITHHELD)
    other_app_sends(shop, RAVI, category="utility")
    shop.wait(hours=23)
    other_app_sends(shop, RAVI)
    assert figures() == (1, 3, 1)
    shop.client.force_login(UserFactory(role="Marketer"))
    page = shop.client.get("/admin/").text
    assert "75% of those delivered or withheld" in page
    assert "Meta does not always show us" in page


def test_erasure_and_pruning_remove_them(shop):
    other_app_sends(shop, ASHA)
    other_app_sends(shop, RAVI)
    erasure.erase(ASHA, STAFF)
    pruning.prune(timezone.now() + timedelta(days=30))
    assert OutsideMessage.objects.count() == 1
    pruning.prune(timezone.now() + timedelta(days=32))
    assert not OutsideMessage.objects.exists()
