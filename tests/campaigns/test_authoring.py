"""Writing a template and submitting it to the sandbox."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from campaigns import states
from campaigns.messages import authoring
from campaigns.models import Number, Template
from campaigns.numbers import syncing
from deliveries.worker import work
from optouts.keywords import actions
from tests.campaigns.files import JPEG, MP4, PDF, PNG, sample
from whatsapp import templates

WRITE = reverse("admin:campaigns_template_add")


@pytest.fixture
def submit(as_role, number):
    client = as_role("Marketer")
    usual = {
        "number": number.pk,
        "name": "spring",
        "language": "en_US",
        "category": "MARKETING",
        "body": "Hi {{first_name}},\r\nspring is here.",
        "example:first_name": "Asha",
        "opt_out": "on",
    }
    return lambda url=WRITE, **fields: client.post(url, {**usual, **fields})


def test_a_template_is_submitted_approved_and_sent(submit, sandbox, client, draft):
    submit(
        header="For {{city}}",
        header_example="Pune",
        replies="Tell me more",
        link_label="Shop",
        track_link="on",
        phone_label="Call us",
        phone="+91 90000 00009",
        code="SPRING",
        ttl_hours=24,
    )
    template = Template.objects.get(name="spring")
    layout = templates.read(template.components)
    assert (template.status, template.ttl_seconds) == ("PENDING", 86_400)
    assert layout.body == "Hi {{first_name}},\nspring is here."
    assert [button.label for button in layout.buttons][-2:] == ["Tell me more", "Stop promotions"]

    sandbox.manager().change_template("spring", status="APPROVED")
    sandbox.deliver(client)
    work()
    params = {"first_name": "{name}", "header": "{city}", "button.2": "S27"}
    states.launch(draft("spring", params, link_url="https://shop.example/"), "test")
    work()

    assert [request.template for request in sandbox.taken] == ["spring"]


def test_numbered_variables_are_submitted_with_their_examples_in_order(submit, sandbox):
    submit(body="Use {{2}}, dear {{1}}.", **{"example:1": "Asha", "example:2": "W26"})

    sent = sandbox.manager().templates["spring", "en_US"]
    assert sent["parameter_format"] == "POSITIONAL"
    assert sent["components"][0]["example"] == {"body_text": [["Asha", "W26"]]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "Spring Sale"}, "small letters"),
        ({"name": "winter_sale"}, "already taken"),
        ({"body": "{{first_name}}, hello."}, "cannot start or end"),
        ({"body": "Hi {{First Name}}."}, "Write a variable like"),
        ({"body": "Hi {{first_name}} and {{1}}."}, "not both"),
        ({"body": "Hi {{2}}."}, "no gaps"),
        ({"body": "x" * 1025}, "1,024"),
        ({"example:first_name": ""}, "reviewers need one"),
        ({"header": "{{a}} {{b}}"}, "one variable at most"),
        ({"footer": "By {{shop}}"}, "cannot have variables"),
        ({"replies": "x" * 26}, "25 characters"),
        ({"link_label": "Shop"}, "Give the button an address"),
        ({"link_label": "Shop", "link_url": "shop"}, "whole address"),
        ({"link_label": "Shop", "link_url": "https://shop.example/{{1}}/x"}, "at its end"),
        ({"opt_out_label": "Maybe later"}, "a tap would do nothing"),
        ({"category": "AUTHENTICATION"}, "valid choice"),
    ],
)
def test_what_meta_would_refuse_is_caught_first(submit, sandbox, fields, cause):
    calls = len(sandbox.calls)

    assert cause in submit(**fields).text
    assert len(sandbox.calls) == calls


def test_metas_refusal_is_shown_and_the_wording_is_kept(submit, sandbox):
    sandbox.manager().add_template("spring", "Made in WhatsApp Manager a moment ago.")

    page = submit().text

    assert "already exists in this language" in page
    assert "spring is here." in page
    assert not Template.objects.filter(name="spring").exists()


@pytest.mark.parametrize("label", authoring.OPT_OUT_LABELS.values())
def test_each_opt_out_label_fits_a_button_and_stops_marketing(label):
    verdict = actions.verdict_on(label)

    assert (verdict.action, verdict.rule.scope) == ("opt_out", "marketing")
    assert len(label) <= templates.MAX_LABEL


def test_the_preview_warns_of_a_promotion_written_as_utility(submit):
    preview = reverse("admin:campaigns_template_preview")

    assert "reads like a promotion" in submit(preview, category="UTILITY", body="20% off!").text
    assert "reads like a promotion" not in submit(preview, body="20% off!").text


def test_a_translation_starts_from_the_original(as_role, number):
    original = Template.objects.get(name="winter_sale", language="en_US")

    form = as_role("Marketer").get(WRITE, {"translate": original.pk}).context["form"]

    assert (form["name"].value(), form["replies"].value()) == ("winter_sale", "Tell me more")
    assert "example:first_name" in form.fields


def upload(name="coats.png", data=PNG):
    return SimpleUploadedFile(name, data)


def kept_in(response):
    return dict(re.findall(r'name="([^"]+:kept)" value="([^"]+)"', response.text))


def cards():
    return {
        "format": "image_cards",
        "link_label": "Shop",
        "link_url": "https://shop.example/{{1}}",
        "card.0.image": upload(),
        "card.0.body": "Coats from {{price}} today.",
        "card.0.example:price": "₹900",
        "card.1.image": upload("scarves.jpg", JPEG),
        "card.1.body": "Scarves.",
        "card.1.link_url": "https://shop.example/scarves",
    }


@pytest.mark.parametrize(
    ("format", "data"),
    [("image", PNG), ("video", MP4), ("document", PDF), ("location", b"")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_header_is_submitted_with_its_sample(submit, sandbox, format, data):
    submit(format=format, header="Typed before the format changed", **{format: upload("a", data)})

    layout = templates.read(sandbox.manager().templates["spring", "en_US"]["components"])
    assert (layout.header_slot.kind, layout.header) == (format, "")


def test_a_carousel_is_written_approved_and_sent(submit, sandbox, number, draft):
    submit(footer="A carousel has none", **cards())
    sandbox.manager().change_template("spring", status="APPROVED")
    syncing.sync(number)
    layout = templates.read(Template.objects.get(name="spring").components)
    params = {"first_name": "{name}", "card.0.price": "₹800", "card.0.button.0": "coats"}
    params |= {f"card.{n}.header": "https://files.example/a.png" for n in (0, 1)}
    states.launch(draft("spring", params), "test")
    work()

    assert [[(b.label, b.target) for b in card.buttons] for card in layout.cards] == [
        [("Shop", "https://shop.example/{{1}}"), ("Stop promotions", "")],
        [("Shop", "https://shop.example/scarves"), ("Stop promotions", "")],
    ]
    assert [request.template for request in sandbox.taken] == ["spring"]


@pytest.mark.parametrize(
    ("fields", "name", "cause"),
    [
        ({"category": "UTILITY"}, "category", "marketing only"),
        ({"card_count": 3}, "card.2.image", "reviewers need one"),
        ({"card.1.image": upload("a.pdf", PDF)}, "card.1.image", "takes JPEG or PNG"),
        ({"card.1.image": upload("a.jpg", sample("cmyk.jpg"))}, "card.1.image", "CMYK"),
        ({"card.1.body": ""}, "card.1.body", "they all need some"),
        ({"card.1.body": "x" * 161}, "card.1.body", "160 characters"),
        ({"card.1.body": "From {{1}} now."}, "card.1.body", "not both"),
        ({"card.0.example:price": ""}, "card.0.example:price", "reviewers need one"),
        ({"replies": "More"}, "replies", "room for two"),
        ({"opt_out": "", "card.0.reply": "More"}, "card.1.reply", "same kinds"),
        ({"link_url": ""}, "link_url", "Give the button an address"),
    ],
)
def test_a_faulty_card_is_caught_first(submit, sandbox, fields, name, cause):
    calls = len(sandbox.calls)

    assert cause in submit(**cards() | fields).context["form"].errors[name][0]
    assert len(sandbox.calls) == calls


def test_a_sample_is_kept_through_a_typo_and_a_failed_upload(submit, sandbox):
    mistyped = submit(name="Spring", format="image", image=upload())
    sandbox.script(management=True, status=503, times=1)
    failed = submit(format="image", **kept_in(mistyped))
    assert "was not submitted" in failed.text

    submit(format="image", **kept_in(failed))

    assert Template.objects.filter(name="spring").exists()


def test_a_provider_that_takes_no_sample_says_what_to_do(submit, number):
    Number.objects.update(provider="kapso")
    preview = reverse("admin:campaigns_template_preview")

    assert "Make this template in WhatsApp Manager" in submit(preview, format="image").text
    assert [*submit(format="image").context["form"].errors] == ["format"]


def test_a_carousels_translation_starts_from_its_cards(submit, client):
    submit(**cards())
    original = Template.objects.get(name="spring")
    form = client.get(WRITE, {"translate": original.pk}).context["form"]
    typed = {field.name: field.value() for field in form if field.value()}

    files = {"card.0.image": upload(), "card.1.image": upload()}
    submit(**typed | files | {"language": "en_GB"})

    translation = Template.objects.get(name="spring", language="en_GB")
    assert templates.read(translation.components) == templates.read(original.components)
