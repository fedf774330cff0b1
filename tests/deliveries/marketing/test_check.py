from decimal import Decimal
from unittest.mock import Mock

import pytest
from django.urls import reverse
from django.utils import timezone

from campaigns.models import Campaign, Price
from contacts import tagging
from contacts.models import Contact
from contacts.segments import counting
from core.time_limit import TooSlow
from deliveries.pages.marketing import check
from deliveries.reports import launch_check, launch_lists
from deliveries.reports.samples import EVERYONE
from deliveries.rules.outcomes import State
from tests.deliveries.runs.test_in_campaigns import one_in_ten
from tests.factories.campaigns import TestRecipientFactory

PAGE = "/admin/results/next/check/"


def test_it_says_who_is_left_out_who_waits_and_who_had_it_lately(marketer, shop, sale):
    shop.person(no_consent=True)
    shop.draft(slug="next")

    text = marketer.text(PAGE)

    assert "In the audience 11" in text
    assert "Opted out 2" in text
    assert "No recorded opt-in 1" in text
    assert "Withheld in the last 24 hours 1" in text
    assert "6 of these people had this template in the last 30 days" in text
    assert "Up to 4.00 USD" in text


def test_each_number_opens_its_people_even_when_checked_a_few_at_a_time(
    marketer, shop, sale, monkeypatch
):
    shop.person(marketing_delivered=3)
    shop.draft(slug="next")
    figures = marketer.figures(PAGE)
    monkeypatch.setattr(launch_lists, "AT_ONCE", 4)
    monkeypatch.setattr(check, "PAGE_SIZE", 3)

    assert len(figures) >= 7
    assert {url: len(marketer.rows(url)) for url in figures} == figures


def test_it_says_how_many_retries_fit(marketer, shop):
    shop.person()
    shop.draft(slug="next")

    def ending(at):
        marketer.press("/admin/results/next/offer/", offer_ends_at=at, max_retries=2)
        return marketer.text(PAGE)

    assert "Saturday 18:00 IST; then Monday 18:00 IST." in marketer.text(PAGE)
    assert "1 retry fits" in ending("2027-01-10T12:00")
    assert "None fits" in ending("2027-01-09T12:00")


def test_one_click_leaves_out_the_inactive(marketer, shop):
    shop.people(2)
    shop.person(marketing_delivered=3)
    shop.draft(slug="next")
    assert "In the audience 3" in marketer.text(PAGE)

    said = marketer.press("/admin/results/next/switch/", exclude_inactive="on")

    assert said == "The inactive are left out."
    assert "In the audience 2" in marketer.text(PAGE)


def test_a_country_with_no_price_is_named_and_never_counted_as_free(marketer, shop):
    shop.people(2)
    shop.person(phone="+5511987650001")
    shop.draft(slug="next")
    assert "Cost Not known" in marketer.text(PAGE)

    Price.objects.create(country="IN", amount=Decimal("0.75"))

    text = marketer.text(PAGE)
    assert "Up to 1.50 USD, for the countries that have a price" in text
    assert "No price for: Brazil." in text


def test_a_daily_limit_can_spread_sending_past_the_offer(shop):
    shop.people(9)
    shop.number.messaging_limit = 1
    shop.number.save()

    found = launch_check.launch_check(shop.draft(), timezone.now())

    assert (found.days_by_limit, found.outlasts_offer) == (7, True)


def test_a_sampled_audience_is_called_an_estimate(marketer, shop, monkeypatch):
    monkeypatch.setattr(launch_check, "EXACT_UP_TO", 3)
    monkeypatch.setattr(launch_check, "SAMPLE", 3)
    shop.people(6)  # Of only four, some runs of ids are all drawn, and the count is exact.
    shop.draft(slug="next")

    assert "These are estimates" in marketer.text(PAGE)
    assert "Count exactly" in marketer.text(PAGE)
    assert "These are estimates" not in marketer.text(f"{PAGE}?exactly=1")


@pytest.fixture
def too_many_to_count(monkeypatch):
    """One contact in ten is sampled, and no count of everyone ends in time."""
    monkeypatch.setattr(counting, "DRAWN", 100)
    monkeypatch.setattr(counting, "time_limit", Mock(side_effect=TooSlow))
    monkeypatch.setattr(launch_check, "EXACT_UP_TO", 40)
    monkeypatch.setattr(launch_check, "SAMPLE", 40)
    return Contact.objects.bulk_create(
        Contact(phone=f"+9191{n:08}", marketing_delivered=3 if n < 300 else 0) for n in range(1000)
    )


def test_a_few_among_very_many_are_still_checked_exactly(marketer, shop, too_many_to_count):
    tagging.named("customers").contacts.add(too_many_to_count[-2])
    shop.draft(slug="next")

    text = marketer.text(PAGE)

    assert "In the audience 1 " in text
    assert "These are estimates" not in text
    assert "Nobody is in this audience" not in text


def test_counts_that_take_too_long_are_estimated_but_never_for_the_command(
    marketer, shop, too_many_to_count
):
    tagging.named("customers").contacts.add(*too_many_to_count[1:-1])
    shop.draft(slug="next", exclude_inactive=True)

    text = marketer.text(PAGE)
    exact = launch_check.launch_check(Campaign.objects.get(), timezone.now(), EVERYONE)

    assert "These are estimates" in text
    assert "In the audience 700" in text
    assert "About 290 got three or more" in text
    assert (exact.preview.audience, exact.inactive) == (699, counting.Size(299))


@pytest.mark.parametrize("exclude_inactive", [False, True])
def test_a_sample_is_not_misled_by_a_pattern_in_the_file(shop, monkeypatch, exclude_inactive):
    monkeypatch.setattr(launch_check, "EXACT_UP_TO", 100)
    tag = tagging.named("customers")
    campaign = shop.draft(exclude_inactive=exclude_inactive)
    everyone = Contact.objects.bulk_create(
        Contact(phone=f"+9191{n:08}", marketing_delivered=3 if n % 4 == 0 else 0)
        for n in range(2000)
    )
    tag.contacts.add(*everyone)

    found = launch_check.launch_check(campaign, timezone.now(), sample=200)

    assert found.preview.audience == (1500 if exclude_inactive else 2000)
    assert found.preview.sample_size == pytest.approx(200, abs=20)
    assert found.inactive.total == pytest.approx(500, abs=0 if exclude_inactive else 60)


def test_an_audience_larger_than_the_sample_may_still_be_counted_exactly(shop):
    shop.people(4)

    assert not launch_check.launch_check(shop.draft(), timezone.now(), sample=2).preview.sampled


def test_a_test_goes_to_a_team_number_and_to_nobody_else(marketer, shop):
    shop.person()
    shop.draft(slug="next")
    tester = TestRecipientFactory()

    assert "Choose one" in marketer.press("/admin/results/next/test/", recipient="+919000000001")
    assert "queued for Tess" in marketer.press("/admin/results/next/test/", recipient=tester.pk)
    shop.run()

    assert [request.to for request in shop.sandbox.requests] == [tester.phone]


def test_a_draft_with_a_problem_is_not_launched_and_a_good_one_only_once(marketer, shop):
    shop.person()
    shop.draft("weekend_sale", slug="next")
    shop.draft(slug="good")

    assert "It cannot be launched yet" in marketer.text(PAGE)
    assert "has no value" in marketer.press("/admin/results/next/launch/")
    assert "Launched" in marketer.press("/admin/results/good/launch/")
    assert "Only a draft" in marketer.press("/admin/results/good/launch/")


@pytest.mark.parametrize(("left_out", "count"), [(False, 1), (True, 2)])
def test_the_least_likely_open_as_a_list(marketer, shop, left_out, count):
    one_in_ten(shop, (60, {"state": State.WITHHELD, "withheld_lately": True}))
    shop.person()
    shop.person(last_withheld_at=timezone.now())
    shop.person(last_withheld_at=timezone.now(), no_consent=True)
    shop.wait(days=2)
    shop.draft(slug="next", exclude_unlikely=left_out)
    url = f"{reverse('marketing:check_people', args=['next'])}?show=unlikely"

    assert marketer.figures(PAGE)[url] == len(marketer.rows(url)) == count
