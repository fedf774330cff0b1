"""The pages that Django's admin draws read like the rest of the product."""

from decimal import Decimal

import pytest
from django.contrib.admin.models import LogEntry
from django.forms.models import model_to_dict

from campaigns.models import Price
from contacts.models import Import
from core import audit
from optouts.ledger import by_staff
from optouts.models import Review, Rule
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import ContactFactory, TagFactory
from tests.factories.deliveries import DeliveryFactory
from tests.factories.users import UserFactory
from tests.fixtures.guard import hidden_inputs
from tests.optouts.stories import says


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


def test_the_audit_log_describes_each_subject_but_names_no_person(clock, ada):
    delivery = DeliveryFactory(campaign__name="Sale", contact__name="Asha Rao")
    asha, job = delivery.contact, Import.objects.create(filename="Asha Rao.csv")
    says(asha.phone, "Asha here, near the bus stop")
    by_staff.opt_out(asha.phone, "all", "tests")
    for subject in (delivery, asha, job, Review.objects.get()):
        audit.log("tests", subject, "Looked at it.")

    html = ada.get("/admin/admin/logentry/").text

    for words in (
        "Opt-out of one person",
        f"Delivery of “Sale” to contact {asha.pk}",
        f"Contact {asha.pk}, added on 8 Jan 2027, 12:30 UTC",
        "Import of the file given on 8 Jan 2027, 12:30 UTC",
        "Review of a message written on 8 Jan 2027, 12:30 UTC",
    ):
        assert words in html
    assert "Asha" not in html
    assert asha.phone[3:] not in html


def test_an_open_user_does_not_switch_a_leaver_back_on_and_the_log_says_off(ada):
    sami = UserFactory(role="Support", username="sami")
    url = f"/admin/auth/user/{sami.pk}/change/"
    form = {"username": "sami", "email": sami.email, "groups": sami.groups.get().pk}
    form |= hidden_inputs(ada.get(url))

    ada.post(url, form)
    stale = ada.post(url, form | {"is_active": "on", "first_name": "Sami"})

    assert "page, “Active” is now off. Check it" in stale.text
    assert 'value="Sami"' in stale.text
    assert LogEntry.objects.get().get_change_message() == "Active: on to off."


def test_a_tag_in_use_says_so_in_plain_words(ada):
    campaign = CampaignFactory(name="Sale")

    html = ada.get(f"/admin/contacts/tag/{campaign.tag.pk}/delete/").text

    assert "is in use, so it cannot be deleted" in html
    assert "Campaign: Sale" in html


def test_a_tag_that_gained_people_is_not_deleted_unseen(ada):
    url = f"/admin/contacts/tag/{TagFactory(name='vip').pk}/delete/"
    form = {"post": "yes", **hidden_inputs(ada.get(url))}
    asha = ContactFactory(tags=["vip"])

    stale = ada.post(url, form, follow=True)

    assert "Nothing was done" in stale.text
    assert asha.tags.exists()
    ada.post(url, form | hidden_inputs(stale))
    assert not asha.tags.exists()
