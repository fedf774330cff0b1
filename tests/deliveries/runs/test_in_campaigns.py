import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from campaigns.models import Number
from contacts.models import Contact
from deliveries.impact.forecast_accuracy import forecast_accuracy
from deliveries.models import Attempt
from deliveries.reports.preview import preview
from deliveries.rules.outcomes import Kind, State
from deliveries.runs.attempt_counts import count_attempts
from deliveries.runs.forecaster import Forecaster, remember
from tests.factories.campaigns import CampaignFactory


def past_campaign(shop, *groups):
    """Each group is a count and what its attempts have in common."""
    now = timezone.now()
    campaign = CampaignFactory(state="finished", starts_at=now, launched_at=now, number=shop.number)
    usual = {"kind": Kind.FIRST, "marketing": True, "tier": "new", "country": "IN"}
    Attempt.objects.bulk_create(
        Attempt(campaign=campaign, number=shop.number, started_at=now, **usual | fields)
        for count, fields in groups
        for _ in range(count)
    )
    return campaign


def one_in_ten(shop, *more):
    return past_campaign(
        shop, (360, {"state": State.DELIVERED}), (40, {"state": State.WITHHELD}), *more
    )


def look_at(campaign):
    return preview(campaign, timezone.now())


def page_of(found):
    context = {"forecaster": found.forecaster, "expected": found.expected_withheld}
    return render_to_string("deliveries/impact/forecast.html", context)


def test_a_new_workspace_says_that_it_has_too_little_history(shop):
    shop.person()

    found = look_at(shop.draft())

    assert found.expected_withheld is None
    assert "too little history" in page_of(found)


def test_the_preview_expects_what_earlier_campaigns_saw(shop):
    one_in_ten(shop)
    shop.people(20)

    found = look_at(shop.draft())

    assert found.expected_withheld["low"] < found.expected_withheld["mid"] == 2
    assert "400 first messages in 1 earlier campaign" in page_of(found)
    assert "largely an assumption" in page_of(found)


@pytest.mark.parametrize(
    "noise",
    [
        {"state": State.WITHHELD, "kind": Kind.RETRY, "retry": 1},
        {"state": State.THROTTLED},
        {"state": State.DELIVERED, "marketing": False},
    ],
)
def test_only_first_marketing_sends_that_meta_took_are_history(shop, noise):
    one_in_ten(shop, (100, noise))
    shop.person()

    assert Forecaster.load(shop.draft(), timezone.now()).model.sends == 400


def test_a_campaign_whose_statuses_are_still_to_come_teaches_nothing(shop):
    past_campaign(shop, (400, {"state": State.ACCEPTED}))
    shop.person()

    assert look_at(shop.draft()).expected_withheld is None


def test_history_is_forgotten_after_half_a_year(shop):
    one_in_ten(shop)
    shop.person()
    shop.wait(days=181)

    assert look_at(shop.draft()).expected_withheld is None


def test_none_is_expected_for_people_in_an_exempt_country_or_an_open_window(shop):
    one_in_ten(shop)
    shop.person(phone="+447400123456")
    shop.sandbox.person(shop.person().phone).write("Is it in stock?")
    shop.run()

    assert look_at(shop.draft()).expected_withheld == {"low": 0, "mid": 0, "high": 0}


def test_none_is_expected_from_a_sender_in_an_exempt_country(shop):
    past_campaign(shop, (400, {"state": State.DELIVERED}))
    shop.people(3)
    Number.objects.update(country="DE")
    shop.number.refresh_from_db()

    [line] = look_at(shop.draft()).forecaster.lines()

    assert (line.label, line.people, line.withheld) == ("In a country where the limit is off", 3, 0)


def test_none_of_a_utility_campaign_is_withheld_whatever_the_history(shop):
    shop.person()

    found = look_at(shop.draft("order_update", params={"1": "a", "2": "b"}))

    assert found.expected_withheld == {"low": 0, "mid": 0, "high": 0}
    assert not page_of(found).strip()


def test_the_least_likely_are_left_out_of_the_preview_and_the_launch_alike(shop):
    one_in_ten(shop, (60, {"state": State.WITHHELD, "withheld_lately": True}))
    likely, unlikely = shop.people(2)
    Contact.objects.filter(pk=unlikely.pk).update(last_withheld_at=timezone.now())
    shop.wait(days=2)

    assert look_at(shop.draft()).forecaster.least_likely().people == 1
    assert look_at(shop.draft(exclude_unlikely=True)).audience == 1
    assert shop.launch(exclude_unlikely=True).deliveries.get().contact == likely


def test_the_forecast_is_judged_on_those_tried_by_what_was_known_before(shop):
    one_in_ten(shop)
    people = shop.people(10)
    shop.people(5, no_consent=True)
    shop.sandbox.withhold(*(person.phone for person in people[:8]))
    campaign = shop.launch()
    shop.run()
    past_campaign(shop, (400, {"state": State.WITHHELD}))
    remember(campaign, timezone.now())

    found = forecast_accuracy(campaign, count_attempts(campaign))

    assert (found.tried, found.withheld, found.expected.mid, found.verdict) == (10, 8, 1, "above")
    page = render_to_string("deliveries/impact/accuracy.html", {"accuracy": found})
    assert "Above the range" in page


def test_a_campaign_that_started_with_no_forecast_is_never_given_one(shop):
    shop.person()
    campaign = shop.launch()
    assert forecast_accuracy(campaign, count_attempts(campaign)) is None
    shop.run()
    one_in_ten(shop)

    assert forecast_accuracy(campaign, count_attempts(campaign)).expected is None
