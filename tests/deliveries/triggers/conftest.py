from datetime import timedelta
from itertools import count

import pytest

from config.api.models import KeyScope
from core import clock
from tests.config.api.conftest import Api

CART = {"1": "{first_name}", "2": "{event.item}"}


@pytest.fixture
def api(shop, client):
    return Api(client, KeyScope.values)


@pytest.fixture
def asha(shop):
    return shop.person(name="Asha Rao")


@pytest.fixture
def event(shop):
    """An event's body, which happened `ago` hours ago."""
    keys = count(1)

    def body(who, name="cart", ago=None, **more):
        at = {"at": (clock.now() - timedelta(hours=ago)).isoformat()} if ago else {}
        own = {"idempotency_key": f"key-{next(keys)}", "values": {"item": "Blue kurta"}}
        return {**own, "name": name, "phone": getattr(who, "phone", who), **at, **more}

    return body


@pytest.fixture
def happens(api, event):
    """Reports one, and gives what it did in each campaign."""

    def report(*args, **more):
        answer = api.post("events", event(*args, **more), 201)
        return [one["result"] for one in answer["results"]]

    return report


@pytest.fixture
def cart(shop, asha):
    def launch(template="weekend_sale", **options):
        return shop.launch(template, **{"on_event": "cart", "params": CART, **options})

    return launch


def said(sandbox):
    """The values in each request's body."""
    return [
        [one["text"] for one in request.body["template"]["components"][-1]["parameters"]]
        for request in sandbox.requests
    ]
