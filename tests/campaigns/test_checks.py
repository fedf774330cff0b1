from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns import checks, editing, states
from campaigns.messages.promotions import promotion_warning
from core.refusals import Refusal
from tests.factories.campaigns import CampaignFactory, TemplateFactory
from tests.factories.contacts import ContactFactory
from whatsapp.sandbox.samples import buttons, header, link

NAME = {"1": "{name}"}
SHOP = buttons(link("Shop", "https://shop.example/{{1}}"))
OFFER = {"type": "LIMITED_TIME_OFFER", "limited_time_offer": {"text": "30% off"}}
CODE = buttons({"type": "COPY_CODE"})
TRACKED = buttons(link("Shop", "http://127.0.0.1:8000/l/{{1}}"))


def problems(campaign):
    return " ".join(checks.problems(campaign, timezone.now()))


def warnings(campaign):
    return " ".join(checks.warnings(campaign, timezone.now()))


@pytest.mark.parametrize(
    ("extra", "params", "cause"),
    [
        ([], {}, "variable 1 has no value"),
        ([], {"1": "  "}, "variable 1 has no value"),
        ([], {**NAME, "2": "x"}, "no variable 2. It has: 1."),
        ([], {"1": "{cty|there}"}, "No contact has a field {cty}. Did you mean {city}?"),
        ([], {"1": "{{name}}"}, "stray {"),
        ([], {"1": "x" * 1021}, "too long for everyone"),
        ([OFFER], {"1": "x" * 597}, "allows 600 in a limited-time offer"),
        ([OFFER, CODE], {**NAME, "button.0": "X" * 16}, "allows 15 in a limited-time offer"),
        ([{**OFFER, "limited_time_offer": {"text": "x" * 17}}], NAME, "allows 16"),
        ([], {"1": "{link}"}, "give the address that it leads to"),
        ([header("TEXT", "For {{1}}")], NAME, "variable header has no value"),
        ([header("DOCUMENT")], NAME, "document header has no file"),
        ([header("DOCUMENT")], {**NAME, "header": "https://f.example/a.JPG?x=1"}, "takes PDF"),
        ([header("IMAGE")], {**NAME, "header": "https://f.example/a.webp"}, "JPEG or PNG"),
        ([header("IMAGE")], {**NAME, "header": "http://f.example/a.png"}, "must look like"),
        ([header("IMAGE")], {**NAME, "header": "https://{city}/a.png"}, "must look like"),
        ([header("GIF")], NAME, "gif header, which Reprise cannot send"),
        ([header("LOCATION")], NAME, "takes a latitude and a longitude"),
        ([header("LOCATION")], {**NAME, "header": "Pune"}, "takes a latitude and a longitude"),
        ([{"type": "CAROUSEL"}], NAME, "a carousel"),
        ([buttons({"type": "FLOW", "text": "Go"})], NAME, "kind FLOW"),
        ([SHOP], NAME, "variable button.0, for “Shop”, has no value"),
        ([SHOP], {**NAME, "button.0": "{link}"}, "cannot hold {link}"),
        ([TRACKED], {**NAME, "button.0": "sale"}, "must be {link}"),
    ],
)
def test_a_message_that_cannot_be_sent_is_refused_before_launch(asha, extra, params, cause):
    campaign = CampaignFactory(template__body="Hi {{1}}.", template__extra=extra, params=params)

    with pytest.raises(Refusal) as refusal:
        states.launch(campaign, "test")

    assert cause in str(refusal.value)
    campaign.refresh_from_db()
    assert campaign.is_draft


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"status": "PENDING"}, "still reviewing"),
        ({"status": "DELETED"}, "no longer exists"),
        ({"category": "AUTHENTICATION"}, "not for campaigns"),
        ({"account_id": "9"}, "another account"),
    ],
)
def test_a_template_that_may_not_be_sent_is_refused(facts, cause):
    assert cause in problems(CampaignFactory(template=TemplateFactory(**facts)))


def test_a_field_that_only_an_old_contact_has_is_known(asha, monkeypatch):
    monkeypatch.setattr(checks, "NEWEST_CONTACTS", 1)
    ContactFactory()

    assert not problems(CampaignFactory(params={"first_name": "{City|your town}"}))


def test_an_offer_must_end_after_now_and_after_the_start():
    now, day = timezone.now(), timedelta(days=1)

    assert "in the past" in problems(CampaignFactory(offer_ends_at=now - day))
    assert "before the campaign starts" in problems(
        CampaignFactory(starts_at=now + 2 * day, offer_ends_at=now + day)
    )


def test_a_translation_with_another_variable_needs_a_value_for_it():
    campaign = CampaignFactory()
    TemplateFactory(name=campaign.template.name, language="es", body="Hola {{nombre}}.")
    assert "In the es translation: The variable nombre has no value." in problems(campaign)

    campaign.params["nombre"] = "{name}"

    assert not problems(campaign)


def test_a_translation_with_fewer_numbered_variables_is_not_guessed_at():
    campaign = CampaignFactory(template__body="Hi {{1}}, use {{2}}.", params={**NAME, "2": "W26"})
    TemplateFactory(name=campaign.template.name, language="es", body="Usa {{1}} hoy.")
    assert "numbered variables differ" in problems(campaign)

    assert not problems(editing.change(campaign, "test", translate=False))
    params = {**campaign.params, "1@es": "W26"}
    assert not problems(editing.change(campaign, "test", translate=True, params=params))


def test_a_utility_template_draws_a_warning_even_if_the_promotion_is_in_a_value(asha):
    campaign = CampaignFactory(
        template__category="UTILITY", template__body="Your order: {{1}}.", tag=asha.tags.get()
    )
    campaign.params = {"1": "shipped"}
    assert not warnings(campaign)

    campaign.params = {"1": "shipped, and 20% off the next"}

    assert "reads like a promotion" in warnings(campaign)


@pytest.mark.parametrize(
    ("text", "promotes"),
    [
        ("Big SALE today", True),
        ("Grandes rebajas", True),
        ("Use o cupom", True),
        ("भारी छूट", True),
        ("خصم كبير", True),
        ("Your order from Salem is with our dealer", False),
        ("Your appointment is at the office", False),
    ],
)
def test_promotions_are_spotted_by_whole_words(text, promotes):
    assert bool(promotion_warning(text)) == promotes


def test_a_time_to_live_is_said_to_need_the_marketing_messages_api():
    campaign = CampaignFactory(template__ttl_seconds=43_200)
    assert "time to live" in warnings(campaign)

    campaign.number.marketing_api = True

    assert "time to live" not in warnings(campaign)
