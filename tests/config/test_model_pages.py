"""The pages that Django's admin draws read like the rest of the product."""

from decimal import Decimal

import pytest
from django.contrib.admin.models import LogEntry
from django.forms.models import model_to_dict

from campaigns.models import Price
from optouts.models import Rule
from tests.factories.users import UserFactory


@pytest.fixture
def ada(client, db):
    client.force_login(UserFactory(role="Admin"))
    return client


@pytest.mark.parametrize(
    ("path", "heading", "words"),
    [
        ("auth/user", "Users", "Add user"),
        ("admin/logentry", "Audit log", "Who did what"),
        ("optouts/rule", "Opt-out rules", "Add opt-out rule"),
        ("contacts/tag", "Tags", "Tag people as you import them"),
        ("campaigns/price", "Prices", "Add a price for each country"),
        ("campaigns/testrecipient", "Test numbers", "Once an admin adds your phone"),
        ("campaigns/price/add", "Add price", '<a href="/admin/campaigns/price/">Prices</a>'),
    ],
)
def test_each_has_one_heading_and_says_what_to_do(ada, path, heading, words):
    html = ada.get(f"/admin/{path}/").text

    assert html.count("<h1") == 1
    assert f"<h1>{heading}</h1>" in html
    assert words in html
    assert "Authentication and Authorization" not in html


def test_a_search_that_finds_nothing_offers_the_whole_list(ada):
    assert "Nothing matches" in ada.get("/admin/optouts/rule/?q=zzzz").text


def test_a_price_names_its_currency(ada):
    Price.objects.create(country="IN", amount=Decimal("0.80"))

    assert "0.8 USD" in ada.get("/admin/campaigns/price/").text


def test_saving_a_rule_untouched_is_not_logged_as_a_change(ada):
    rule = Rule.objects.filter(phrases__contains="\n").earliest("pk")
    posted = model_to_dict(rule) | {"phrases": rule.phrases.replace("\n", "\r\n")}

    ada.post(f"/admin/optouts/rule/{rule.pk}/change/", posted)
    ada.post(f"/admin/optouts/rule/{rule.pk}/change/", posted | {"phrases": "halt"})

    said = [entry.get_change_message() for entry in LogEntry.objects.order_by("pk")]
    assert said == ["No fields changed.", "Changed Phrases."]
