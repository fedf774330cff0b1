"""Campaigns, deliveries and attempts at the admin's own addresses."""

import logging

import pytest
from django.contrib import admin
from django.utils import timezone

from config.logs import RedactingFormatter
from deliveries.models import Delivery
from tests.factories.campaigns import CampaignFactory
from tests.factories.deliveries import AttemptFactory, DeliveryFactory
from tests.factories.users import UserFactory

pytestmark = pytest.mark.django_db

CAMPAIGNS = "/admin/campaigns/campaign/"
DELIVERIES, ATTEMPTS = "/admin/deliveries/delivery/", "/admin/deliveries/attempt/"


@pytest.fixture
def ada(client):
    client.force_login(UserFactory(role="Admin"))
    return client


@pytest.fixture
def attempt():
    """Meera's, beside someone else's in another campaign."""
    AttemptFactory(message_id="wamid.other")
    delivery = DeliveryFactory(
        contact__name="Meera Rao",
        contact__phone="+919000054321",
        campaign__slug="lamps-2027",
        campaign__name="Diwali offer",
        campaign__launched_at=timezone.now(),
        outcome="failed",
        note="Rang her twice",
    )
    return AttemptFactory(
        delivery=delivery, message_id="wamid.hers", state="failed", text="Your parcel"
    )


def listed(client, url, **query):
    return client.get(url, query).context["cl"].result_list


@pytest.mark.parametrize(
    "query",
    [
        *({"q": q} for q in ("meera", "lamps-2027", "diwali", "wamid.hers")),
        *({"q": q} for q in ("+91 90000 54321", "9000054321")),
        {"campaign": "lamps-2027"},
    ],
)
def test_a_search_finds_the_delivery_and_its_attempt(ada, attempt, query):
    assert listed(ada, DELIVERIES, **query) == [attempt.delivery]
    assert listed(ada, ATTEMPTS, **query) == [attempt]


def test_they_are_filtered_by_how_they_ended(ada, attempt):
    assert listed(ada, DELIVERIES, outcome__exact="failed") == [attempt.delivery]
    assert listed(ada, ATTEMPTS, state__exact="failed") == [attempt]


@pytest.mark.parametrize("text", ["12", "\0", "+", "wamid.", "9" * 400])
def test_a_search_that_names_nobody_lists_nobody(ada, attempt, text):
    assert listed(ada, DELIVERIES, q=text) == listed(ada, ATTEMPTS, q=text) == []


def test_a_row_opens_without_its_note_or_text_and_cannot_be_changed(admin_client, attempt):
    for row in (f"{DELIVERIES}{attempt.delivery_id}/", f"{ATTEMPTS}{attempt.pk}/"):
        html = admin_client.get(f"{row}change/").text
        assert "Meera Rao" in html
        assert "Rang her" not in html
        assert "Your parcel" not in html
        assert admin_client.post(f"{row}change/", {"outcome": "queued"}).status_code == 403
        assert admin_client.post(f"{row}delete/", {"post": "yes"}).status_code == 403
    assert Delivery.objects.get(pk=attempt.delivery_id).outcome == "failed"


def test_a_list_cannot_be_filtered_by_a_column_that_it_hides(ada):
    for url, lookup in [
        (DELIVERIES, "note__contains"),
        (ATTEMPTS, "text__contains"),
        ("/admin/campaigns/number/", "sealed_token__startswith"),
        ("/admin/config/apikey/", "digest__startswith"),
    ]:
        assert ada.get(url, {lookup: "a"}).url == f"{url}?e=1"


def test_support_learns_of_no_draft(client, attempt):
    draft = CampaignFactory(name="Secret launch")
    AttemptFactory(kind="test", campaign=draft)
    client.force_login(UserFactory(role="Support"))

    assert "Secret launch" not in client.get(ATTEMPTS).text + client.get(DELIVERIES).text


def test_listing_people_needs_the_right_to_see_contacts(client):
    client.force_login(UserFactory(permissions=["deliveries.view_delivery"]))

    assert client.get(DELIVERIES).status_code == 403


def test_a_campaigns_addresses_lead_to_its_own_pages(ada):
    draft, paused = CampaignFactory(slug="next"), CampaignFactory(slug="sale", state="paused")

    assert ada.get(f"{CAMPAIGNS}add/").url == "/admin/compose/"
    assert ada.get(f"{CAMPAIGNS}{draft.pk}/change/").url == "/admin/results/next/check/"
    assert ada.get(f"{CAMPAIGNS}{paused.pk}/change/").url == "/admin/results/sale/"
    assert ada.get("/admin/results/?state=paused&q=a").url == f"{CAMPAIGNS}?state=paused&q=a"


def test_the_campaign_list_refreshes_only_while_something_is_sending(ada):
    assert "every 6s" not in ada.get(CAMPAIGNS).text
    CampaignFactory(name="Sale", state="running")

    panel = ada.get(CAMPAIGNS, headers={"HX-Request": "true"}).text

    assert "every 6s" in panel
    assert "Sale" in panel
    assert "<h1" not in panel


def test_every_apps_index_and_list_opens_and_logs_no_error(admin_client, attempt, caplog):
    apps = admin.site.get_app_list(admin_client.get("/admin/").wsgi_request)
    pages = [app["app_url"] for app in apps]
    pages += [model["admin_url"] for app in apps for model in app["models"]]

    assert {admin_client.get(page, follow=True).status_code for page in pages} == {200}
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_a_refused_page_is_logged_without_a_traceback(admin_client, caplog):
    assert admin_client.get("/admin/autocomplete/").status_code == 403

    (line,) = map(RedactingFormatter().format, caplog.records)
    assert line.endswith("Forbidden (Permission denied): /admin/autocomplete/")
