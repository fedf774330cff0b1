from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from campaigns import states
from campaigns.models import Campaign
from deliveries.reports import caching
from deliveries.reports.results import results
from tests.factories.campaigns import CampaignFactory
from tests.factories.deliveries import DeliveryFactory
from tests.factories.users import UserFactory

PAGE = "/admin/results/sale/"
REFRESH = {"headers": {"HX-Request": "true"}}


@pytest.fixture
def withheld(shop):
    """Two people withheld on Friday at 18:00, with retries off."""
    shop.sandbox.withhold(*[person.phone for person in shop.people(2)], times=1)
    campaign = shop.launch(slug="sale", retry=False)
    shop.run()
    return campaign


def test_results_count_people_and_keep_withheld_apart_from_faults(sale):
    found = results(sale)

    groups = {
        name: {row.outcome: row.figure.count for row in rows} for name, rows in found.groups.items()
    }
    assert groups == {
        "Delivered or on the way": {"delivered": 6},
        "Held back by WhatsApp": {"retry_scheduled": 1},
        "Did not arrive": {"undeliverable": 1, "failed": 1},
        "Not sent": {"skipped": 1},
    }
    assert [figure.count for figure in found.funnel][:3] == [10, 9, 6]
    assert [(row.name, row.sent, row.delivered, row.cost) for row, _ in found.rounds] == [
        ("first", 9, 4, Decimal(2)),
        ("retry_1", 3, 2, Decimal(1)),
    ]


def test_the_toggle_says_what_it_planned_and_what_it_dropped(marketer, withheld):
    assert marketer.press(f"{PAGE}switch/", retry="on") == (
        "Retries are on. 2 retries planned, the first on Saturday 18:00 IST."
    )
    assert marketer.press(f"{PAGE}switch/", retry="off") == (
        "Retries are off. 2 planned retries dropped."
    )


def test_a_toggle_goes_back_to_our_own_pages_only(marketer, withheld):
    def lands_on(back):
        return marketer.post(f"{PAGE}switch/", {"retry": "on", "next": back}).url

    assert lands_on("/admin/results/?state=running") == "/admin/results/?state=running"
    assert lands_on("//example.com/") == PAGE


def test_the_offers_end_is_typed_in_the_workspaces_zone_and_replans(marketer, withheld):
    def end(at):
        return marketer.press(f"{PAGE}offer/", offer_ends_at=at, max_retries=2)

    marketer.press(f"{PAGE}switch/", retry="on")

    assert "2 planned retries dropped" in end("2027-01-09T12:00")
    assert "ends Monday 20:00 IST, with up to 2 retries. 2 retries planned" in end(
        "2027-01-11T20:00"
    )
    assert end("2027-01-11T20:00") == "Nothing was changed."
    for typed, cause in [("2027-01-01T20:00", "in the past"), ("soon", "Give a date and time")]:
        page = marketer.post(f"{PAGE}offer/", {"offer_ends_at": typed, "max_retries": 2}).text
        assert cause in page
        assert f'value="{typed[:10]}"' in page
    assert "The offer ends" not in end("9999-12-31T23:59")


def test_pause_resume_and_cancel_are_shown_and_a_refusal_is_too(marketer, shop):
    shop.people(2)
    shop.launch(slug="sale")

    marketer.press(f"{PAGE}pause/")
    assert "Nothing is going out. The campaign is paused." in marketer.text(PAGE)
    assert all(len(marketer.rows(url)) == n for url, n in marketer.figures(PAGE).items())
    marketer.press(f"{PAGE}resume/")
    assert "Nothing is going out" not in marketer.text(PAGE)
    marketer.press(f"{PAGE}cancel/")
    assert "The campaign was cancelled 2" in marketer.text(PAGE)
    assert "cannot be resumed" in marketer.press(f"{PAGE}resume/")


def test_a_pause_by_the_product_says_why_here_and_at_home(marketer, withheld):
    states.pause_for(withheld, "Meta paused the template. Choose another.", 132015)

    assert "Choose another. The error code is 132015." in marketer.text(PAGE)
    assert "is not sending. Meta paused the template." in marketer.text("/admin/")


def test_duplicating_leads_to_the_new_drafts_form(marketer, withheld):
    response = marketer.post(f"{PAGE}duplicate/")

    assert Campaign.objects.get(state="draft").slug in response.url


def test_controls_need_a_post_and_the_permission_to_change(client, marketer, withheld):
    client.force_login(UserFactory(permissions=["campaigns.view_campaign"]))
    names = ("switch", "offer", "launch", "pause", "resume", "cancel", "duplicate", "test")

    assert {marketer.get(f"{PAGE}{name}/").status_code for name in names} == {302}
    assert {client.post(f"{PAGE}{name}/").status_code for name in names} == {403}
    assert "Cancel campaign" not in client.get(PAGE).text


def test_a_large_campaign_is_counted_in_the_background_and_says_when(
    marketer, shop, withheld, monkeypatch
):
    monkeypatch.setattr(caching, "MANY_ROWS", 1)

    assert "Counting a lot of people" in marketer.text(PAGE)
    assert "Ever withheld 2" in marketer.text(PAGE, **REFRESH)
    DeliveryFactory(campaign=withheld)
    shop.wait(minutes=5)
    kept = marketer.text(PAGE)
    assert "stands 2 people" in kept
    assert "Counted 8 Jan 2027, 18:00 IST. Counting again" in kept
    assert "stands 3 people" in marketer.text(PAGE, **REFRESH)


def test_the_list_takes_the_same_queries_however_many_campaigns(marketer):
    def queries():
        with CaptureQueriesContext(connection) as made:
            marketer.text("/admin/results/")
        return len(made)

    DeliveryFactory()
    queries()  # The first visit makes the policy's row.
    few = queries()
    DeliveryFactory.create_batch(5)

    assert queries() == few


def test_the_list_is_searched_by_name_and_state(marketer):
    CampaignFactory(name="Diwali lamps")
    CampaignFactory(name="Winter coats", state="paused")

    assert "Winter coats" not in marketer.text("/admin/results/?q=lamps")
    assert "Diwali lamps" not in marketer.text("/admin/results/?state=paused")
    assert "Nothing matches" in marketer.text("/admin/results/?q=%00")
