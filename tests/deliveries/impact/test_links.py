import re

import pytest
from django.utils import timezone

from contacts.engagement import tier
from contacts.models import Contact
from deliveries.housekeeping.erasure import erase
from deliveries.sending.links import link_for, read, sample_link
from optouts import keyring
from tests.factories.deliveries import DeliveryFactory

SALE = "https://shop.example/sale?utm_source=whatsapp"
PHONE = "Mozilla/5.0 (Linux; Android 14; CUBOT X30) AppleWebKit/537.36 Chrome/130 Mobile Safari/537"


@pytest.fixture
def delivery(db):
    return DeliveryFactory(campaign__link_url=SALE)


def tap(client, link, **headers):
    return client.get(link, headers={"User-Agent": PHONE} | headers)


def clicked_at(delivery):
    delivery.refresh_from_db()
    return delivery.clicked_at


def test_the_link_in_a_sent_message_leads_to_the_offer_and_makes_the_person_engaged(shop, client):
    person = shop.person()
    campaign = shop.launch("weekend_sale", params={"1": "{name}", "2": "{link}"}, link_url=SALE)
    shop.run()
    [link] = re.findall(r"http\S+/l/\w+", str(shop.sandbox.requests[0].body))

    response = tap(client, link)

    assert (response.status_code, response["Location"]) == (302, SALE)
    assert "no-store" in response["Cache-Control"]
    person.refresh_from_db()
    assert person.last_clicked_at == shop.delivery(campaign).clicked_at
    assert tier(person.last_engaged_at, 0, timezone.now()) == "engaged"


def test_a_link_is_short_and_costs_no_query(db, django_assert_num_queries):
    link_for(1)
    with django_assert_num_queries(0):
        assert re.fullmatch(r"http://127.0.0.1:8000/l/[a-z0-9]{17}", link_for(1_000_000))


def test_the_delivery_keeps_the_first_click_and_the_contact_the_last(delivery, client, clock):
    tap(client, link_for(delivery.pk))
    first = clicked_at(delivery)
    clock.shift(3600)
    tap(client, link_for(delivery.pk))

    assert clicked_at(delivery) == first < Contact.objects.get().last_engaged_at


@pytest.mark.parametrize(
    "headers",
    [
        {"User-Agent": "WhatsApp/2.26.1.74 A"},
        {"User-Agent": "facebookexternalhit/1.1"},
        {"User-Agent": "Mozilla/5.0 (Macintosh) Safari/601 facebookexternalhit/1.1 Facebot"},
        {"User-Agent": "Mozilla/5.0 (compatible; Googlebot/2.1)"},
        {"User-Agent": "Mozilla/5.0 (Windows NT 6.1) SkypeUriPreview Preview/0.5"},
        {"User-Agent": "curl/8.5.0"},
        {"User-Agent": ""},
        {"Sec-Purpose": "prefetch"},
    ],
)
def test_a_preview_or_a_robot_is_led_on_but_is_no_click(delivery, client, headers):
    assert tap(client, link_for(delivery.pk), **headers)["Location"] == SALE
    assert clicked_at(delivery) is None
    assert Contact.objects.get().last_engaged_at is None


def test_only_a_get_is_a_click(delivery, client):
    assert client.head(link_for(delivery.pk), headers={"User-Agent": PHONE})["Location"] == SALE
    assert client.post(link_for(delivery.pk), headers={"User-Agent": PHONE}).status_code == 405
    assert clicked_at(delivery) is None


def test_nothing_in_the_request_changes_where_it_leads(delivery, client):
    assert tap(client, link_for(delivery.pk) + "?next=/elsewhere&url=/x")["Location"] == SALE


def test_a_token_with_any_character_changed_is_not_ours(db):
    token = link_for(1234).rpartition("/")[2]
    changed = [token[:i] + c + token[i + 1 :] for i in range(len(token)) for c in "0sz"]

    assert read(token).pk == 1234
    assert not any(read(other) for other in [*changed, f"d0{token[1:]}"] if other != token)


@pytest.mark.parametrize(
    "token", ["x", "d" + "z" * 24, "d1" + "0" * 12, "%00", "é" * 17, "1" * 999]
)
def test_a_broken_link_gets_a_plain_page(delivery, client, token):
    response = tap(client, f"/l/{token}")

    assert response.status_code == 404
    assert "This link does not work" in response.text


def test_a_link_outlives_a_change_of_secret_key(delivery, client, settings):
    link = link_for(delivery.pk)
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "the new key", [settings.SECRET_KEY]
    keyring.rewrap()
    settings.SECRET_KEY_FALLBACKS = []

    assert tap(client, link)["Location"] == SALE


def test_a_sample_link_leads_to_the_offer_and_counts_nothing(delivery, client):
    assert tap(client, sample_link(delivery.campaign))["Location"] == SALE
    assert clicked_at(delivery) is None


def test_a_sample_link_with_no_campaign_explains_itself(db, client):
    assert "A sample link" in tap(client, link_for(0)).text


def test_an_erased_person_s_link_still_works_and_notes_nothing_about_them(delivery, client):
    erase(delivery.contact.phone, "tests")

    assert tap(client, link_for(delivery.pk))["Location"] == SALE
    assert Contact.everyone.get().last_clicked_at is None
