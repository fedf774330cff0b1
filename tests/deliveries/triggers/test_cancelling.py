from decimal import Decimal
from itertools import permutations

import pytest

from contacts import segments
from contacts.models.conditions import Condition, Group
from core import clock
from deliveries import worker
from deliveries.models import Conversion, EventResult
from deliveries.reports.segment_kinds import CAMPAIGN
from deliveries.reports.unreached import unreached


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_events_count_by_their_own_time_whatever_their_arrival(
    shop, sandbox, cart, asha, api, event, order
):
    campaign = cart(cancel_on="order", repeat_after="0")
    bodies = [
        event(asha, ago=3),
        event(asha, "order", ago=2, values={"amount": 1499.5}),
        event(asha, ago=1),
    ]
    for index in order:
        api.post("events", bodies[index], 201)
    shop.run()

    earlier, later = campaign.deliveries.order_by("triggered_at")
    assert (earlier.outcome, earlier.reason, later.outcome) == ("skipped", "converted", "delivered")
    assert [(one.delivery, one.amount) for one in Conversion.objects.all()] == [
        (earlier, Decimal("1499.5"))
    ]
    assert EventResult.objects.get(event__name="order").result == "converted"
    asha.refresh_from_db()
    assert (asha.purchases, asha.spent) == (1, Decimal("1499.5"))


def test_undated_events_in_one_request_happened_in_its_order(shop, cart, asha, api, event):
    campaign, ravi = cart(cancel_on="order"), shop.person()
    events = [event(asha), event(asha, "order"), event(ravi, "order"), event(ravi)]
    api.post("events/bulk", {"events": events})
    assert shop.where(campaign, asha) == ("skipped", "converted")
    assert shop.where(campaign, ravi) == ("queued", "")


@pytest.mark.parametrize("amount", ["1,499.50", "1.499,50", " 1499,5", 1499.5000001])
def test_an_amount_is_read_as_shops_write_it(cart, asha, happens, amount):
    cart(cancel_on="order")
    happens(asha)
    assert happens(asha, "order", values={"amount": amount}) == ["converted"]
    assert Conversion.objects.get().amount == Decimal("1499.5")


@pytest.mark.parametrize("values", [{}, *({"amount": one} for one in ["₹5", -1, "NaN", 1e30])])
def test_with_no_plain_amount_it_cancels_and_is_no_conversion(shop, cart, asha, happens, values):
    campaign = cart(cancel_on="order", delay="1h")
    happens(asha)
    assert happens(asha, "order", values=values) == ["cancelled"]
    assert shop.where(campaign) == ("skipped", "converted")
    assert (shop.delivery(campaign).converted_at, Conversion.objects.count()) == (None, 0)


def test_a_131049_that_comes_after_the_order_plans_no_retry(shop, sandbox, cart, asha, happens):
    campaign = cart(cancel_on="order")
    sandbox.withhold(asha.phone)
    happens(asha)
    worker.work()
    assert happens(asha, "order") == ["nothing_waited"]
    shop.run()
    assert shop.where(campaign) == ("withheld", "converted")


def test_someone_who_has_ordered_is_not_unreached(shop, sandbox, cart, asha, happens):
    campaign = cart(cancel_on="order", retry=False)
    sandbox.withhold(asha.phone)
    happens(asha)
    shop.run()
    assert campaign.deliveries.filter(unreached()).count() == 1
    happens(asha, "order")
    assert campaign.deliveries.filter(unreached()).count() == 0


def test_a_sale_counts_once_in_a_series(shop, cart, asha, happens):
    first, second = cart(cancel_on="order"), cart(cancel_on="order", delay="1d")
    happens(asha)
    shop.run()
    assert happens(asha, "order", values={"amount": "20"}) == ["converted", "cancelled"]
    assert Conversion.objects.get().campaign == first
    assert shop.where(second) == ("skipped", "converted")


@pytest.mark.parametrize("holdout", [0, 1])
def test_a_sale_passes_over_a_reminder_that_was_due_but_had_not_gone(
    shop, cart, asha, happens, holdout
):
    first = cart(cancel_on="order")
    second = cart(cancel_on="order", delay="1h", holdout_percent=holdout)
    happens(asha)
    shop.run()
    shop.later(hours=2)  # Our own cap holds the second back.
    happens(asha, "order", values={"amount": "20"})
    assert Conversion.objects.get().campaign == (second if holdout else first)


def test_someone_who_ordered_is_not_followed_up_as_not_converted(shop, cart, asha, happens):
    campaign, ravi = cart(cancel_on="order"), shop.person()
    happens(asha), happens(ravi)
    shop.run()
    happens(asha, "order")
    asked = Condition(CAMPAIGN, "not_converted", str(campaign.pk))
    segment, _ = segments.find_or_make("Undecided", Group([asked]))
    assert list(segment.contacts(clock.now())) == [ravi]


def test_a_reported_conversion_passes_over_the_orders_own_update(shop, cart, asha, happens, api):
    offer, update = cart(), cart("order_update", on_event="order")
    happens(asha), happens(asha, "order")
    answer = api.post("conversions", {"idempotency_key": "1001", "phone": asha.phone}, 201)
    shop.run()
    assert answer["campaign"] == offer.slug
    assert shop.where(update) == ("delivered", "")
