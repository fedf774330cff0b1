"""What a marketer is shown of a triggered campaign, against what then happens."""

import json
from collections import Counter
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from campaigns import checks, editing
from campaigns.models import Event, Price, Template
from config.api import keys
from core import clock
from deliveries.runs import actions
from deliveries.support import campaign_history, lookup
from tests.deliveries.triggers.conftest import CART, said
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory
from tests.fixtures.curl import curl
from tests.fixtures.guard import hidden_inputs
from tests.fixtures.shop import STAFF


@pytest.fixture
def marketer(shop):
    client = Client()
    client.force_login(UserFactory(role="Marketer"))
    return client


@pytest.fixture
def draft(shop, asha):
    return shop.draft("weekend_sale", on_event="cart", params=CART, cancel_on="it/is.paid")


def as_shown(client, campaign):
    page = client.get(reverse("campaigns:edit", args=[campaign.slug]))
    fields = [*page.context["form"], *page.context["values"]]
    typed = {f.name: f.value() for f in fields if not f.field.disabled and f.value()}
    return hidden_inputs(page) | typed


def check(client, campaign):
    return client.get(reverse("marketing:check", args=[campaign.slug]))


def preview(campaign, *flags):
    call_command("campaign", "preview", campaign.slug, *flags, stdout=(printed := StringIO()))
    return printed.getvalue()


def test_the_trial_foretells_what_the_same_events_then_do(shop, marketer, draft, asha, happens):
    Price.objects.create(country="IN", category="MARKETING", amount=2)
    unasked, lacking, outsider = shop.person(no_consent=True), shop.person(), ContactFactory()

    def shop_reports():
        for who in (asha, unasked, outsider, "+919000099999"):
            happens(who)
        happens(lacking, values={"itme": "Rug"})

    happens(asha, ago=24 * 8)
    shop_reports()
    page, printed = check(marketer, draft), preview(draft)
    actions.launch(draft, STAFF)
    shop.run()
    assert not shop.sandbox.requests
    shop_reports()
    shop.run()

    figures = page.context["counts"].figures
    unsent = [one.reason_label for one in draft.deliveries.filter(outcome="skipped")]
    unsent += ["They are not a contact", "They are not in the audience"]
    assert figures.trial.unsent == Counter(unsent)
    assert figures.trial.sendable == len(shop.sandbox.requests) == 1
    assert "5 events in the last 7 days" in page.text
    assert "Up to 2.00 USD for those events" in page.text
    assert "1  Could be sent" in printed
    assert "Will be sent to" not in page.text + printed


def test_a_launch_is_previewed_as_sending_nothing(shop, marketer, asha):
    welcome = shop.draft(on_entry=True)
    assert json.loads(preview(welcome, "--json"))["sendable"] == 0
    assert "not to those in it now: 1 person" in check(marketer, welcome).text


def test_with_no_event_yet_the_check_gives_requests_that_work(shop, marketer, draft):
    _, key = keys.issue(STAFF, name="Shop", scopes=["events"])
    page = check(marketer, draft)

    for line in page.context["requests"].values():
        assert curl(shop.client, line, key).status_code == 201

    assert "Hi Asha, our weekend sale is on, with [item] off" in page.context["message"].text
    assert list(Event.objects.order_by("pk").values_list("name", "values")) == [
        ("cart", {"item": "Example item"}),
        ("it/is.paid", {"amount": "1499.00"}),
    ]


def test_the_check_warns_of_a_twin_and_of_what_the_shop_never_sent(shop, cart, asha, happens):
    happens(asha, values={"product": "Rug"})
    first = cart(name="First", delay="1h")
    copy = editing.duplicate(first, STAFF)

    twin, value = checks.warnings(copy, clock.now())
    later = editing.change(copy, STAFF, delay="1d", cancel_on="payed")
    _, order = checks.warnings(later, clock.now())

    assert twin.startswith("“First” has the same trigger and the same wait")
    assert value.endswith("has the value item. They have: product.")
    assert order.startswith("No payed event has arrived")


def test_the_preview_steps_through_real_events(marketer, draft, asha, happens):
    happens(asha, values={})
    happens(asha)
    url, typed = f"{reverse('campaigns:preview')}?campaign={draft.slug}", as_shown(marketer, draft)

    newest, older = (marketer.post(url, typed | {"person": n}).context for n in (0, 1))

    assert "Hi Asha, our weekend sale is on, with Blue kurta off" in newest["message"].text
    assert "no event.item" in older["skipped"]


def test_a_running_campaigns_message_is_changed_for_later_events(
    shop, marketer, cart, asha, happens
):
    running, other = cart(delay="1h"), Template.objects.get(name="winter_sale", language="en_US")
    happens(asha)
    typed = as_shown(marketer, running) | {"template": other.pk}
    boxes = marketer.post(f"{reverse('campaigns:values')}?campaign={running.slug}", typed)

    saved = marketer.post(
        reverse("campaigns:edit", args=[running.slug]), typed | {"value:first_name": "friend"}
    )
    happens(shop.person())
    shop.later(minutes=61)

    assert 'name="value:first_name"' in boxes.text
    assert saved.status_code == 302
    assert sorted(said(shop.sandbox)) == [["Asha", "Blue kurta"], ["friend"]]


def test_support_is_told_what_would_start_it(shop, cart, asha):
    cart()
    shop.run()
    [status] = campaign_history.campaign_history(lookup.at(asha.phone), clock.now(), 5)
    assert status.explanation.what.endswith("the tag “customers” when our shop reports cart.")
