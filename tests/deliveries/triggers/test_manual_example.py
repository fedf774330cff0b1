"""The manual's cart example, run from the page's own text."""

import re
from decimal import Decimal
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command

from campaigns.models import Campaign
from campaigns.numbers import syncing
from deliveries.models import Conversion
from tests.fixtures.curl import curl, words_of

PAGE = (Path(__file__).resolve().parents[3] / "docs/triggered-campaigns.md").read_text()
TEMPLATE, COMMANDS, CART, MESSAGE, ORDER = re.findall(r"```\w+\n(.*?)\n```", PAGE, re.DOTALL)


@pytest.fixture
def key(shop):
    """Follows the page as far as the key."""
    shop.person(name="Asha Rao", phone="+919000000001")
    shop.sandbox.manager().add_template("cart_reminder", TEMPLATE)
    syncing.sync(shop.number)
    for line in COMMANDS.replace("\\\n", "").splitlines():
        _, *arguments = words_of(line)
        call_command(*arguments, stdout=(printed := StringIO()))
    return printed.getvalue().strip()


def test_the_reminder_goes_after_an_hour_and_the_order_counts(shop, key):
    assert [curl(shop.client, CART, key).status_code for _ in range(2)] == [201, 200]
    shop.later(minutes=58)
    assert not shop.sandbox.requests

    shop.later(minutes=3)
    [request] = shop.sandbox.requests
    [body] = request.body["template"]["components"]
    values = {one["parameter_name"]: one["text"] for one in body["parameters"]}
    assert re.sub(r"{{(\w+)}}", lambda found: values[found[1]], TEMPLATE).startswith(MESSAGE)
    assert shop.client.get(values["link"]).url == "https://shop.example/cart/7731"

    curl(shop.client, ORDER, key)
    assert Conversion.objects.get().amount == Decimal(1499)


def test_an_order_that_comes_first_stops_the_reminder(shop, key):
    curl(shop.client, CART, key)
    shop.later(minutes=20)
    curl(shop.client, ORDER, key)
    shop.later(hours=1)

    assert not shop.sandbox.requests
    assert shop.where(Campaign.objects.get()) == ("skipped", "converted")
    assert Conversion.objects.get().amount == Decimal(1499)
