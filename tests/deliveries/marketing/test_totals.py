"""The figures that a manager asks for, on a campaign's page, in the list and on Home."""

import csv
import io
import re
from decimal import Decimal

import pytest
from django.utils import timezone

from campaigns.models import Campaign, Number, Price
from deliveries.admin.campaigns import CampaignAdmin
from deliveries.impact import clicks, conversions
from deliveries.models import OutsideMessage
from deliveries.reports import caching
from tests.factories.campaigns import CampaignFactory
from tests.factories.deliveries import DeliveryFactory
from tests.factories.users import UserFactory

HOME, PAGE, LIST = "/admin/", "/admin/results/sale/", "/admin/campaigns/campaign/"


@pytest.fixture
def sold(sale):
    """Six of nine were reached. One of each round bought, as did someone not reached."""
    first, retried = (
        sale.deliveries.filter(outcome="delivered", recovered_by=round).first()
        for round in ("", "retry_1")
    )
    missed = sale.deliveries.get(outcome="failed")
    for key, (one, amount) in enumerate([(first, 5), (retried, 30), (retried, 10), (missed, 900)]):
        conversions.record(one.contact.phone, key=str(key), amount=Decimal(amount))
    Campaign.objects.update(link_url="https://shop.example/")
    clicks.record(first, timezone.now())
    return sale


def table(response):
    text = b"".join(response.streaming_content).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def listed(client, query):
    return [one.name for one in client.get(f"{LIST}?{query}").context["cl"].result_list]


@pytest.mark.parametrize("page", [PAGE, HOME])
def test_each_figure_has_one_percentage_and_names_its_base(marketer, sold, page):
    text = marketer.text(page)

    assert "Reached 6 66.7% of those sent to" in text
    assert "Clicked 1 16.7% of those reached with a link" in text
    assert "Sales, USD 45.00 From 2 people, 33.3% of those reached" in text
    assert "Cost, USD 3.00 Sales are 15.00 times the cost" in text
    assert "retries 2 66.7% of those ever withheld 40.00 USD in sales, for 1.00 USD" in text
    assert "Ever withheld 3 33.3% of those sent to" in text
    assert re.findall(r"\d% (?!of those)", text) == []


def test_the_list_and_its_export_give_the_pages_figures(marketer, sold):
    [row] = table(marketer.get(f"{LIST}export/"))

    assert "6 of 9 sent to 16.7% 16.7% 45.00 3.00" in marketer.text(LIST)
    assert (row["Campaign"], row["Reached"], row["Sent to"]) == ("Weekend sale", "6", "9")
    assert row["Clicked, % of those reached with a link"] == "16.67"
    assert (row["Sales, USD"], row["Cost, USD"]) == ("45.0", "3.0")
    for page in (HOME, PAGE, LIST):
        assert all(len(marketer.rows(url)) == n for url, n in marketer.figures(page).items())


def test_what_is_not_known_is_never_shown_as_zero(marketer, sale):
    Price.objects.update(country="BR")

    for page in (HOME, PAGE):
        text = marketer.text(page)
        assert "Clicked – No clicks tracked" in text
        assert "Sales, USD – None reported Cost, USD Not known" in text
        assert "For a cost not known" in text
    assert "– – Not known" in marketer.text(LIST)
    for url in (f"{LIST}export/", "/admin/figures/?since=2027-01-08&until=2027-01-08"):
        [row] = table(marketer.get(url))
        assert (row["Clicked"], row["Sales, USD"], row["Cost, USD"]) == ("", "", "")


def test_home_counts_and_exports_the_chosen_days(marketer, sold):
    saturday = marketer.text(f"{HOME}?since=2027-01-09&until=2027-01-09")
    rows = table(marketer.get("/admin/figures/?since=2027-01-07&until=2027-01-09"))

    assert "Reached 2 66.7% of those sent to Down from 4" in saturday
    assert "Sales, USD 40.00" in saturday
    assert "Cost, USD 1.00" in saturday
    assert [(r["From"], r["Reached"], r["Sales, USD"], r["Cost, USD"]) for r in rows] == [
        ("2027-01-07", "0", "", "0.0"),
        ("2027-01-08", "4", "5.0", "2.0"),
        ("2027-01-09", "2", "40.0", "1.0"),
    ]
    assert len(table(marketer.get("/admin/figures/?since=2000-01-01&until=2199-12-31"))) <= 31


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("since=soon", "Give a date"),
        ("until=0001-01-01", "cannot be meant"),
        ("since=2027-02-01&until=2027-01-01", "The first date is after the last"),
    ],
)
def test_dates_that_cannot_be_meant_say_why(marketer, query, cause):
    CampaignFactory(state="finished", launched_at=timezone.now())

    assert cause in marketer.text(f"{HOME}?{query}")
    assert cause in marketer.text(f"{LIST}?{query}")
    assert marketer.get(f"/admin/figures/?{query}").status_code == 404
    assert marketer.get(f"{LIST}export/?{query}").status_code == 404


@pytest.fixture
def three(db, clock):
    for name, day, read, unread in [("half", 1, 2, 2), ("all", 2, 1, 0), ("=none", 3, 0, 2)]:
        at = timezone.now().replace(day=day)
        campaign = CampaignFactory(name=name, state="finished", starts_at=at)
        for read_at in [at] * read + [None] * unread:
            DeliveryFactory(campaign=campaign, outcome="delivered", sent_at=at, read_at=read_at)
    CampaignFactory(name="draft")


def test_the_list_sorts_by_rate_across_its_pages_with_the_unknown_last(
    marketer, three, monkeypatch
):
    assert listed(marketer, "sort=read") == ["=none", "half", "all", "draft"]
    assert listed(marketer, "sort=nonsense") == ["draft", "=none", "all", "half"]
    monkeypatch.setattr(CampaignAdmin, "list_per_page", 2)
    half = Campaign.objects.get(name="half")

    assert listed(marketer, "sort=-read") == ["all", "half"]
    assert listed(marketer, f"sort=-read&after={half.pk}") == ["=none", "draft"]


def test_the_list_and_its_export_keep_to_the_dates(marketer, three):
    query = "since=2027-01-02&until=2027-01-03&sort=-reached"

    assert listed(marketer, query) == ["=none", "all"]
    exported = table(marketer.get(f"{LIST}export/?{query}"))
    assert [row["Campaign"] for row in exported] == ["'=none", "all"]


def test_a_large_workspaces_list_is_counted_and_sorted_in_the_background(
    marketer, three, monkeypatch
):
    monkeypatch.setattr(caching, "MANY_ROWS", 1)
    url = f"{LIST}?sort=-read"

    assert "Counting…" in marketer.text(url)
    assert "100%" in marketer.text(url, headers={"HX-Request": "true"})
    assert listed(marketer, "sort=-read")[0] == "all"


def test_very_many_outside_messages_are_counted_in_the_background(marketer, shop, monkeypatch):
    monkeypatch.setattr(caching, "MANY_ROWS", 1)
    Number.objects.update(watch_outside=True)
    now = timezone.now()
    for name in ("delivered_at", "withheld_at"):
        OutsideMessage.objects.create(message=name, marketing=True, sent_at=now, **{name: now})
    share = "50% of those delivered or withheld"

    first = marketer.get(HOME).text

    assert share not in first
    assert 'hx-get="/admin/outside/"' in first
    assert share in marketer.text("/admin/outside/", headers={"HX-Request": "true"})
    assert share in marketer.text(HOME)


def test_replies_are_shown_only_to_those_who_may_read_them(marketer, sale):
    url = "/admin/people/?show=replied&campaign=sale"
    assert "blue one" not in marketer.text(url)

    marketer.force_login(UserFactory(role="Admin"))
    assert "Is the blue one in stock?" in marketer.text(url)


def test_a_triggered_campaign_says_what_starts_it_and_shows_its_own_period(marketer, shop, sale):
    options = {"on_event": "cart_abandoned", "delay": "2h", "cancel_on": "order_placed"}
    cart = shop.launch(slug="cart", **options)
    page = "/admin/results/cart/"
    assert "Nothing has started it yet" in marketer.text(page)
    for day in (1, 8):
        at = timezone.now().replace(day=day)
        DeliveryFactory(campaign=cart, outcome="delivered", sent_at=at)

    week = marketer.text(f"{page}?days=7")

    assert (
        "It is due 2 hours after your shop reports cart_abandoned for one of them, unless"
        " order_placed comes before it is sent. It starts at most once in 7 days for each person."
        " Each offer lasts 3 days."
    ) in week
    assert "Reached 1 100% of those sent to The same as 1" in week
    assert "Reached 2" in marketer.text(page)
    assert sum(int(row["Reached"]) for row in table(marketer.get(f"{page}figures/?days=7"))) == 1
    marketer.press(f"{page}pause/")
    assert "Messages that start meanwhile wait" in marketer.text(page)
    assert marketer.press(f"{page}resume/") == "Resumed."
    assert marketer.press(f"{page}offer/", max_retries=1) == "Each offer gets up to 1 retry."
