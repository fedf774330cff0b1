from campaigns import editing
from campaigns.claims import claim_link
from core import clock
from deliveries.reports import export, retry_timing
from deliveries.reports.periods import Days
from deliveries.reports.results import results
from deliveries.reports.saturation import saturation
from deliveries.reports.templates import template_rates
from deliveries.reports.totals import by_campaign
from tests.fixtures.shop import STAFF


def test_clicks_have_a_rate_only_where_the_message_has_a_link(shop, cart, asha, happens):
    shop.policy(cap_hours=0)
    linked = cart(params={"1": "{first_name}", "2": "{link}"})
    unlinked = cart(link_url="https://shop.example/")
    happens(asha, link="https://shop.example/cart")
    shop.run()

    for campaign, share in (linked, 0), (unlinked, None):
        for totals in results(campaign).totals, by_campaign()[campaign.pk]:
            assert (totals.counts["delivered"], totals.rate("clicked").share) == (1, share)


def test_the_export_has_no_claim_link_once_their_own_offer_is_over(
    shop, sandbox, cart, asha, happens
):
    def links():
        header, lines = export.unreached_table(campaign, "jsonl")
        return [line[header.index("claim_link")] for line in lines]

    campaign = cart(retry=False, valid_for="1d")
    sandbox.withhold(asha.phone)
    happens(asha)
    shop.run()
    assert links() == [claim_link(campaign)]
    shop.later(days=1, minutes=1)
    assert links() == [None]


def test_its_retries_inform_the_advice_on_timing(shop, sandbox, cart, asha, happens):
    cart()
    sandbox.withhold(asha.phone)
    happens(asha)
    shop.run()
    shop.later(hours=25)
    assert [(one.day, one.sent) for one in retry_timing.history(clock.now())] == [(1, 1)]


def test_each_template_keeps_its_own_results_after_a_change(shop, cart, asha, happens):
    campaign = cart()
    happens(asha), happens(shop.person(name="Ravi"))
    editing.change(campaign, STAFF, template="hello", params={})
    happens(shop.person())
    shop.run()

    today = clock.now().date()
    rates = [row.delivered for row in template_rates(Days.until(today, 7))]
    trends = [trend.total.whole for trend in saturation(today).tables["Template"]]
    for figures in rates, trends:
        assert [(one.cohort.template, one.count) for one in figures] == [
            ("weekend_sale", 2),
            ("hello", 1),
        ]
        assert [one.cohort.deliveries().count() for one in figures] == [2, 1]
