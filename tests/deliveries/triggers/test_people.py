"""Events as personal data, and what support is told about triggered deliveries."""

from campaigns.models import Event
from core import clock
from deliveries.housekeeping import corrections, erasure, pruning
from deliveries.models import Delivery
from deliveries.sending import direct
from deliveries.support import lookup
from deliveries.support.campaign_history import campaign_history
from tests.deliveries.triggers.conftest import said
from tests.factories.campaigns import TestRecipientFactory
from tests.fixtures.shop import STAFF

LINK = "https://shop.example/cart/7731"
NEW = "+919000099999"


def test_erasure_removes_events_and_what_deliveries_kept_of_them(shop, cart, asha, happens):
    campaign = cart(delay="1h")
    happens(asha, link=LINK), happens(NEW)
    erasure.erase(asha.phone, STAFF)
    erasure.erase(NEW, STAFF)

    assert not Event.objects.exists()
    assert list(Delivery.objects.values_list("event_values", "link_url")) == [(None, None)]
    assert shop.where(campaign) == ("skipped", "opted_out")


def test_deleting_a_contact_does_too(cart, asha, happens):
    cart(delay="1h")
    happens(asha, link=LINK)
    corrections.delete(asha, STAFF)
    assert not Event.objects.exists()
    assert list(Delivery.objects.values_list("event_values", "link_url")) == [(None, None)]


def test_an_event_is_kept_while_a_campaign_could_use_it(shop, cart, asha, happens):
    cart(delay="40d")
    happens(asha)
    for days, kept in [(42, 1), (2, 0)]:
        shop.wait(days=days)
        pruning.prune(clock.now())
        assert Event.objects.count() == kept


def test_an_order_from_before_a_change_of_number_still_cancels(shop, sandbox, cart, asha, happens):
    campaign = cart(cancel_on="order")
    happens(asha, "order", ago=1)
    sandbox.person(asha.phone).change_number(NEW)
    shop.run()
    happens(NEW, ago=2)
    assert shop.where(campaign) == ("skipped", "converted")


def test_a_merge_keeps_each_events_delivery(shop, sandbox, cart, asha, happens):
    campaign, other = cart("order_update", delay="1h"), shop.person()
    happens(asha, values={"item": "1"}), happens(other, values={"item": "2"})
    sandbox.person(asha.phone).change_number(other.phone)
    shop.run()
    shop.later(hours=1)

    assert shop.outcomes(campaign) == {"delivered": 2}
    assert {request.to for request in sandbox.requests} == {other.phone}
    assert asha.events.count() == 2


def test_a_test_send_borrows_the_newest_events_values(shop, sandbox, cart, asha, happens):
    campaign, recipient = cart(delay="1d"), TestRecipientFactory()
    direct.send_test(campaign, recipient, STAFF)
    happens(asha)
    shop.run()
    direct.send_test(campaign, recipient, STAFF)
    shop.run()
    assert said(sandbox) == [["Asha", "[item]"], ["Asha", "Blue kurta"]]


def test_support_is_told_of_each_delivery(shop, cart, asha, happens):
    cart("order_update", delay="2h")

    def told():
        history = campaign_history(lookup.at(asha.phone), clock.now(), 10)
        return [f"{one.explanation.what} {one.explanation.next}" for one in history]

    happens(asha, ago=80), happens(asha)
    newest, oldest = told()
    assert "We will send it" in newest
    assert "the offer ended" in oldest
