"""The list of events, and what each one started."""

import pytest
from django.urls import reverse

from campaigns import received
from deliveries.models import EventResult
from tests.factories.campaigns import EventFactory
from tests.factories.contacts import ContactFactory
from tests.factories.deliveries import DeliveryFactory

PAGE = reverse("admin:campaigns_event_changelist")


@pytest.fixture
def cart(db):
    delivery = DeliveryFactory(campaign__name="Cart", outcome="skipped", reason="no_consent")
    cart = EventFactory(key="7731", contact=delivery.contact, values={"item": "<b>kurta</b>"})
    cart.results.create(campaign=delivery.campaign, delivery=delivery, result="started")
    return cart


def test_each_event_says_what_it_started_or_why_not(marketer, cart):
    result = cart.results.get()
    again = EventFactory(contact=cart.contact)
    again.results.create(campaign=result.campaign, result=EventResult.Result.TOO_SOON)
    EventFactory(name="browsed")

    html = marketer.get(PAGE).text

    browsed, too_soon, started = html.partition("<tbody")[2].split("<tr")[1:]
    assert "No launched campaign used it" in browsed
    assert "Not a contact" in browsed
    assert EventResult.Result.TOO_SOON.label in too_soon
    assert result.delivery.reason_label in started
    assert "item: &lt;b&gt;kurta" in started
    assert "{event.item}</code> <bdi>&lt;b&gt;" in marketer.get(f"{PAGE}{cart.pk}/change/").text


@pytest.mark.parametrize(
    "query", ["q=7731", "q=Cart_Abandoned", "name=cart_abandoned", "q={phone}"]
)
def test_an_event_is_found_by_its_key_name_or_phone(marketer, cart, query):
    EventFactory(name="browsed")
    page = marketer.get(f"{PAGE}?{query.format(phone=cart.address.replace('+', '%2B'))}")
    assert list(page.context["cl"].result_list) == [cart]


def test_a_name_that_never_came_lists_nothing(marketer, cart):
    assert not marketer.get(f"{PAGE}?name=other").context["cl"].result_list


def test_more_events_cost_no_more_queries(marketer, cart, django_assert_max_num_queries):
    result = cart.results.get()
    for contact in ContactFactory.create_batch(20):
        one = EventFactory(contact=contact)
        one.results.create(campaign=result.campaign, delivery=result.delivery, result="started")
    with django_assert_max_num_queries(19):
        marketer.get(PAGE)


def test_each_name_is_offered_once(cart):
    for name in ("paid", "browsed", "paid"):
        EventFactory(name=name)
    assert received.names() == ["browsed", "cart_abandoned", "paid"]
