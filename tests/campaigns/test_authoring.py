"""Writing a template and submitting it to the sandbox."""

import pytest
from django.urls import reverse

from campaigns import states
from campaigns.messages import authoring
from campaigns.models import Template
from deliveries.worker import work
from optouts.keywords import actions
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
