from unittest.mock import ANY

import pytest
from django.contrib.admin.models import LogEntry

from campaigns.models import Media, Price
from tests.factories.campaigns import CampaignFactory

SALE = {"slug": "sale", "template": "hello", "tag": "customers"}


@pytest.fixture
def sent(shop, api):
    """Three people, the first of whom had their message withheld."""
    people = shop.people(3)
    shop.sandbox.withhold(people[0].phone)
    api.post("campaigns", SALE, 201)
    api.post("campaigns/sale/launch")
    shop.run()
    return people


def test_a_draft_is_made_and_previewed(shop, api):
    shop.person()
    shop.person(no_consent=True)

    draft = api.post("campaigns", SALE | {"offer_ends_at": "2027-01-10T23:00:00+05:30"}, 201)

    assert draft == api.get("campaigns/sale")
    assert draft == SALE | {
        **dict.fromkeys(["on_event", "delay", "valid_for", "repeat_after", "cancel_on"]),
        "on_entry": False,
        "name": "sale",
        "state": "draft",
        "pause_reason": None,
        "number": shop.number.phone_number_id,
        "language": "en_US",
        "segment": None,
        "everyone": False,
        "exclude_tags": [],
        "exclude_segments": [],
        "params": {},
        "link_url": None,
        "starts_at": None,
        "offer_ends_at": "2027-01-10T17:30:00+00:00",
        "retry": True,
        "max_retries": 2,
        "retry_timing": "soon",
        "send_on_reply": False,
        "only_on_reply": False,
        "reply_words": [],
        "holdout_percent": 0,
        "exclude_inactive": False,
        "exclude_unlikely": False,
        "translate": True,
        "own_hours": False,
        "quiet_start": None,
        "quiet_end": None,
        "created_at": ANY,
        "launched_at": None,
    }
    assert api.get("campaigns/sale/preview") == {
        "audience": 2,
        "sendable": 1,
        "skipped": {"no_consent": 1},
        "waiting": {},
        "expected_withheld": None,
        "estimated": False,
    }
    assert not shop.sandbox.requests


def test_a_repeated_request_sends_nothing_twice(shop, api, sent):
    api.post("campaigns", SALE, 409)
    api.post("campaigns/sale/launch", status=409)
    shop.run()

    assert len(shop.sandbox.requests) == 3
    assert (
        LogEntry.objects.filter(
            user__username=f"[{api.key.actor}]", change_message__startswith="Launched"
        ).count()
        == 1
    )


def test_the_report_is_the_command_s(shop, api, sent):
    report = api.get("campaigns/sale/report")

    assert report == shop.report(sent[0].deliveries.get().campaign)
    assert (report["outcomes"]["delivered"], report["withheld_ever"]) == (2, 1)


def test_the_toggle_drops_and_replans_the_retries(api, sent):
    def scheduled():
        return api.get("campaigns/sale/report")["outcomes"]["retry_scheduled"]

    assert api.patch("campaigns/sale", {"retry": False, "tag": None})["retry"] is False
    assert scheduled() == 0
    api.patch("campaigns/sale", {"retry": True})
    assert scheduled() == 1


def test_a_campaign_is_paused_resumed_and_cancelled(api, sent):
    states = [api.post(f"campaigns/sale/{step}")["state"] for step in ("pause", "resume", "cancel")]

    assert states == ["paused", "running", "cancelled"]


def test_the_holdout_cannot_change_after_the_launch(api, sent):
    refusal = api.patch("campaigns/sale", {"holdout_percent": 10}, 409)

    assert "after the launch" in refusal["error"]["message"]


def test_deliveries_come_in_pages_and_by_outcome(api, sent):
    pages = api.pages("campaigns/sale/deliveries", limit=2)

    assert [item["phone"] for page in pages for item in page["items"]] == [p.phone for p in sent]
    assert api.get("campaigns/sale/deliveries", outcome="retry_scheduled")["items"] == [
        {
            "phone": sent[0].phone,
            "name": sent[0].name,
            "outcome": "retry_scheduled",
            "reason": None,
            "error_code": 131049,
            "attempts": 1,
            "next_attempt_at": ANY,
            "delivered_at": None,
            "read_at": None,
        }
    ]


def test_campaigns_come_in_pages_at_a_constant_cost(api, django_assert_max_num_queries):
    slugs = [campaign.slug for campaign in CampaignFactory.create_batch(5)]

    with django_assert_max_num_queries(8):
        pages = api.pages("campaigns", limit=3)

    assert [item["slug"] for page in pages for item in page["items"]] == slugs


def test_a_media_header_is_never_read_from_a_path(shop, api, tmp_path):
    shop.person()
    (path := tmp_path / "catalogue.pdf").write_bytes(b"%PDF-1.4 made up")
    draft = SALE | {"template": "catalogue", "params": {"header": str(path)}}

    api.post("campaigns", draft | {"local_files": True}, 422)
    api.post("campaigns", draft, 201)
    api.patch("campaigns/sale", {"params": draft["params"]})

    assert "https" in api.post("campaigns/sale/launch", status=409)["error"]["message"]
    assert not Media.objects.exists()


def test_a_carousel_is_launched_with_a_link_for_each_card(shop, api):
    shop.person()
    card = {"header": "https://files.example/a.jpg", "1": "₹900", "button.0": "coats"}
    params = {f"card.{n}.{key}": value for n in (0, 1) for key, value in card.items()}
    api.post("campaigns", SALE | {"template": "lookbook", "params": params | {"1": "you"}}, 201)

    api.post("campaigns/sale/launch")
    shop.run()

    assert [request.template for request in shop.sandbox.taken] == ["lookbook"]


def test_a_conversion_is_counted_once_and_shows_in_the_proof(api, sent):
    Price.objects.create(country="IN", amount="0.0118")
    sale = {"idempotency_key": "order-1", "phone": sent[1].phone, "amount": 1499.9}

    first = api.post("conversions", sale, 201)

    assert first == {
        "idempotency_key": "order-1",
        "campaign": "sale",
        "amount": "1499.9",
        "at": ANY,
    }
    assert api.post("conversions", sale | {"amount": "1499.90", "campaign": "sale"}) == first
    api.post("conversions", sale | {"amount": 5}, 409)
    figures = {"sent": 3, "delivered": 2, "read": 0, "clicked": 0, "converted": 1, "opted_out": 0}
    assert api.get("campaigns/sale/proof") == {
        "currency": "USD",
        "rounds": [{"name": "first", **figures, "amount": "1499.9", "cost": "0.0236"}],
        "converted_unreached": 0,
        "amount_unreached": "0",
        "comparison": None,
        "forecast": {"tried": 3, "withheld": 1, "expected": None},
    }


def test_the_proof_sets_the_holdout_beside_the_others(shop, api):
    shop.people(2)
    campaign = shop.launch(holdout_percent=50)
    campaign.deliveries.update(held_out=False)
    campaign.deliveries.filter(pk=campaign.deliveries.first().pk).update(held_out=True)
    arm = {"people": 1, "converted": 0, "amount": "0"}

    assert api.get(f"campaigns/{campaign.slug}/proof")["comparison"] == {
        "holdout": arm,
        "others": arm,
        "extra": {"low": -1, "mid": 0, "high": 1},
    }


@pytest.mark.parametrize("amount", [-1, "NaN", "1e30", "1e-30", 0.0001, True, "ten"])
def test_an_amount_must_be_one(api, amount):
    sale = {"idempotency_key": "order-1", "phone": "+919000000001", "amount": amount}

    assert api.post("conversions", sale, 422)["error"]["fields"][0]["field"] == "amount"
