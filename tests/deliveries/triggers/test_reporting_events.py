from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from campaigns.models import Event
from contacts.models import Contact
from deliveries.models import Delivery
from tests.config.api.conftest import Api
from tests.deliveries.triggers.conftest import said

STRANGER = "+919000099999"
PROFILE = {"name": "Ravi Das", "tags": ["customers"], "consent": {"source": "checkout"}}


def test_a_repeat_of_a_key_does_nothing(cart, asha, api, event):
    cart("order_update")
    first = api.post("events", body := event(asha, " Cart "), 201)

    assert api.post("events", body | {"contact": {"name": "Other"}}, 200) == first
    assert first["results"] == [{"campaign": "sale-1", "result": "started"}]
    assert (Delivery.objects.count(), Contact.objects.get().name) == (1, "Asha Rao")


def test_each_campaign_says_why_it_started_nothing(shop, cart, happens):
    cart(), shop.draft(on_event="cart")
    assert happens(STRANGER) == ["not_a_contact", "not_running"]
    assert happens(shop.person(tag="staff")) == ["not_in_audience", "not_running"]
    assert happens(STRANGER, "other") == []
    assert not Delivery.objects.exists()


def test_the_contact_is_saved_first_with_that_scope(shop, sandbox, client, cart, happens, event):
    cart()
    Api(client, ["events"]).post("events", event(STRANGER, contact=PROFILE), 403)
    Api(client, ["contacts"]).post("events", event(STRANGER), 403)
    assert not Event.objects.exists()

    assert happens(STRANGER, contact=PROFILE) == ["started"]
    shop.run()
    assert said(sandbox) == [["Ravi", "Blue kurta"]]


def test_values_are_kept_as_text_under_the_names_that_a_message_uses(asha, happens):
    happens(asha, values={"Order Total": 12.5, "count": 2, "gift": True, "note": None})
    assert Event.objects.get().values == {"order_total": "12.5", "count": "2", "gift": "true"}


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"name": "{cart}"}, "will not do as a name"),
        ({"phone": "soon"}, "soon"),
        ({"values": {f"v{n}": "" for n in range(51)}}, "50 values"),
        ({"values": {"item": "x" * 1001}}, "1,000 characters"),
        ({"values": {"items": ["kurta"]}}, "text or a number"),
        ({"link": "shop.example"}, "https://"),
        ({"link": "https://shop.example/" + "x" * 2000}, "2,000 characters"),
        ({"at": "2030-01-01"}, "still to come"),
    ],
)
def test_a_bad_event_is_refused_and_its_neighbours_are_taken(asha, api, event, wrong, cause):
    bad, good = event(asha) | wrong, event(asha)
    assert cause in api.post("events", bad, 422)["error"]["message"]

    answer = api.post("events/bulk", {"events": [good, bad, good]})
    [rejected] = answer.pop("rejected")
    assert answer == {"rows": 3, "created": 1, "repeats": 1}
    assert rejected["index"] == 1
    assert cause in rejected["reason"]


def test_more_events_take_no_more_queries(shop, cart, api, event):
    cart(cancel_on="order")

    def queries(count):
        people = shop.people(count)
        orders = [event(one, "order", values={"amount": 5}) for one in people]
        with CaptureQueriesContext(connection) as made:
            api.post("events/bulk", {"events": [*map(event, people), *orders]})
        return len(made)

    queries(1)
    assert queries(20) == queries(2)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("same_key", [True, False])
def test_two_requests_that_race_make_one_delivery(cart, asha, event, same_key):
    cart("order_update" if same_key else "weekend_sale")
    first = event(asha)
    together = Barrier(2)

    def post(api, body):
        together.wait()
        try:
            return api.call("POST", "events", body).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        apis = [Api(Client(), ["events"]) for _ in range(2)]
        statuses = sorted(pool.map(post, apis, [first, first if same_key else event(asha)]))

    assert statuses == ([200, 201] if same_key else [201, 201])
    assert Delivery.objects.count() == 1
