"""Spread retries through the real pipeline, and what the pages say about them."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from core.refusals import Refusal
from deliveries.housekeeping import restoring
from deliveries.models import Delivery
from deliveries.pages.support.person import person_url
from deliveries.reports import retry_timing
from deliveries.rules.timing_advice import Retries
from deliveries.runs import actions
from tests.factories.users import UserFactory
from tests.fixtures.shop import IST, STAFF

PANEL = reverse("marketing:retry_timing")
SUNDAY_NIGHT = "2027-01-10 23:00"


@pytest.fixture
def asha(shop):
    contact = shop.person()
    shop.sandbox.withhold(contact.phone, times=None)
    return contact


def day_and_hour(moment):
    return f"{moment.astimezone(IST):%A %H:%M}"


def test_a_weekend_offer_gets_both_retries(shop, asha):
    sale = shop.launch(retry_timing="spread", offer_ends_at=SUNDAY_NIGHT)
    shop.run()
    for _ in range(6):
        shop.later(hours=12, seconds=5)

    sent = [day_and_hour(request.at) for request in shop.sandbox.requests]
    assert sent == ["Friday 18:00", "Saturday 18:00", "Sunday 18:00"]
    assert shop.where(sale) == ("withheld", "retries_used")


def test_a_running_campaign_is_replanned_for_its_timing_and_its_end(shop, asha):
    sale = shop.launch()
    shop.run()

    def planned(**options):
        return day_and_hour(actions.change(sale, STAFF, **options).first_at)

    assert planned(retry_timing="spread") == "Monday 08:00"
    assert planned(max_retries=1) == "Thursday 20:00"
    assert planned(offer_ends_at=SUNDAY_NIGHT) == "Sunday 17:42"
    assert planned(retry_timing="soon") == "Saturday 18:00"
    with pytest.raises(Refusal, match="soon or spread"):
        planned(retry_timing="later")


def test_a_retry_that_is_woken_early_goes_back_to_its_time(shop, asha):
    sale = shop.launch(retry_timing="spread")
    shop.run()
    shop.later(hours=25)
    Delivery.objects.update(due_at=timezone.now())
    shop.run()

    assert len(shop.sandbox.requests) == 1
    assert day_and_hour(shop.delivery(sale).due_at) == "Monday 08:00"


def test_a_restore_allows_for_a_timing_that_was_changed_after_the_backup(shop, asha):
    sale = shop.launch()
    shop.run()
    shop.later(hours=24, minutes=1)
    shop.wait(hours=25)

    restoring.after_restore(timezone.now() - timedelta(hours=25))

    assert shop.delivery(sale).outcome == "unknown"


def test_the_check_the_results_and_support_follow_the_timing(shop, asha, marketer, admin_client):
    sale = shop.draft(retry_timing="spread")
    check = marketer.text(reverse("marketing:check", args=[sale.slug]))
    assert "Monday 08:00 IST; then Thursday 20:00 IST" in check

    actions.launch(sale, STAFF)
    shop.run()

    results = marketer.text(reverse("marketing:campaign", args=[sale.slug]))
    assert "Next: Monday 08:00" in results
    assert "then a last call" in results
    assert "try again on Monday 08:00" in admin_client.get(person_url(asha.phone)).text


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ({}, "Thu 14 Jan, 20:00"),
        ({"offer_ends_at": "2027-01-09T12:00"}, "No retry fits"),
        ({"offer_ends_at": "2020-01-01"}, "Correct the schedule"),
        ({"starts_at": "soonish"}, "Correct the schedule"),
        ({"when_they_write": "only"}, "never retried on a timer"),
    ],
)
def test_the_timeline_needs_only_the_schedule(marketer, typed, says):
    panel = marketer.post(PANEL, {"max_retries": 2, **typed}).text
    assert says in panel
    assert "Your retries" not in panel


@pytest.fixture
def history(shop):
    """Of 60 people, 15 are reached a day later and 20 more two days after that."""
    for index, contact in enumerate(shop.people(60)):
        shop.sandbox.withhold(contact.phone, times=1 if index < 15 else 2 if index < 35 else None)
    shop.launch()
    shop.run()
    shop.later(hours=24, minutes=1)
    shop.later(hours=48, minutes=1)


def test_retries_are_counted_by_days_since_the_first_refusal(history, marketer):
    counted = retry_timing.history(timezone.now())
    assert sorted(counted) == [Retries(1, 60, 15), Retries(3, 45, 20, second=True)]

    week = marketer.post(PANEL, {"max_retries": 2}).text
    assert "15 of 60" in week
    assert "leans toward Spread" in week
    short = marketer.post(PANEL, {"max_retries": 2, "offer_ends_at": "2027-01-13T12:00"}).text
    assert "do not favour either" in short


def test_the_timeline_follows_the_typing(sign_in, sandbox):
    sandbox.connect()
    page = sign_in(UserFactory(role="Marketer"))
    page.goto(reverse("campaigns:new"))
    chosen = page.locator(".rp-lane.is-chosen")

    page.fill("[name=starts_at]", "2099-01-09")
    page.fill("[name=starts_at_time]", "18:00")
    expect(chosen).to_contain_text("Soon Sat 10 Jan, 18:00 then Mon 12 Jan, 18:00", timeout=30_000)
    page.get_by_label("Retry timing").select_option("spread")
    page.get_by_label("How often").select_option("1")
    page.fill("[name=offer_ends_at]", "2099-01-11")
    expect(chosen).to_contain_text("Spread Sun 11 Jan, 18:3", timeout=30_000)


def test_the_results_page_changes_the_timing(shop, asha, marketer):
    sale = shop.launch(offer_ends_at="2027-01-15T18:00")
    shop.run()

    said = marketer.press(
        reverse("marketing:offer", args=[sale.slug]),
        offer_ends_at="2027-01-15T18:00",
        max_retries=2,
        retry_timing="spread",
    )

    assert "2 retries spread over it" in said
    assert "Monday 08:00" in said
