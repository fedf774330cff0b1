"""The campaign form."""

from datetime import UTC, datetime, time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from campaigns import states
from campaigns.models import Campaign, Template
from campaigns.numbers import syncing
from tests.campaigns.files import JPEG, PNG
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory

NEW, PREVIEW = reverse("campaigns:new"), reverse("campaigns:preview")
EDIT = reverse("campaigns:edit", args=["sale"])


@pytest.fixture
def marketer(as_role):
    return as_role("Marketer")


@pytest.fixture
def typed(number, asha):
    def typed(template="winter_sale", **fields):
        return {
            "name": "Sale",
            "audience": f"tag:{asha.tags.get().pk}",
            "number": number.pk,
            "template": Template.objects.get(name=template, language="en_US").pk,
            "max_retries": 2,
            **{name.replace("__", ":"): value for name, value in fields.items()},
        }

    return typed


def as_shown(client):
    """What a browser would post from the edit page, untouched."""
    context = client.get(EDIT).context
    fields = [*context["form"], *context["values"]]
    return {f.name: f.value() for f in fields if not f.field.disabled and f.value()}


def test_the_form_makes_a_draft_with_every_option_and_leads_to_the_check(marketer, typed, settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    data = typed(
        value__first_name="{first_name}",
        fallback__first_name="there",
        starts_at="2099-01-08T18:00",
        offer_ends_at="2099-01-10T23:30",
        holdout_percent=10,
        own_hours="on",
        quiet_start="22:00",
        quiet_end="07:00",
        when_they_write="only",
        link_url="https://shop.example/sale",
    )

    response = marketer.post(NEW, data)

    assert response.url == reverse("marketing:check", args=["sale"])
    campaign = Campaign.objects.get()
    assert campaign.params == {"first_name": "{first_name|there}"}
    assert campaign.starts_at == datetime(2099, 1, 8, 12, 30, tzinfo=UTC)
    assert (campaign.holdout_percent, campaign.quiet_start) == (10, time(22))
    assert (campaign.only_on_reply, campaign.retry) == (True, False)


@pytest.mark.parametrize(
    ("template", "fields", "cause"),
    [
        ("hello", {"offer_ends_at": "2020-01-01T10:00"}, "in the past"),
        ("hello", {"starts_at": "soon"}, "is not a time"),
        ("hello", {"max_retries": 3}, "valid choice"),
        ("hello", {"audience": "tag:0"}, "valid choice"),
        ("hello", {"link_url": "shop"}, "whole address"),
        ("hello", {"link_url": "a\0"}, "Null characters"),
        ("hello", {"own_hours": "on", "quiet_end": "07:00"}, "both ends"),
        ("login_code", {}, "valid choice"),
        ("winter_sale", {"fallback__first_name": "{name}"}, "no braces"),
        ("catalogue", {"file:header": SimpleUploadedFile("a.pdf", JPEG)}, "takes PDF"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(marketer, typed, template, fields, cause):
    assert cause in marketer.post(NEW, typed(template, **fields)).text
    assert not Campaign.objects.exists()


def test_an_uploaded_picture_is_kept_through_edits_until_a_link_replaces_it(marketer, typed):
    marketer.post(NEW, typed("new_arrivals", file__header=SimpleUploadedFile("coats.png", PNG)))
    marketer.post(EDIT, as_shown(marketer))

    file = Campaign.objects.get().files["header"]
    picture = marketer.get(reverse("campaigns:picture", args=[file.pk]))
    assert (picture.content, picture["Content-Type"]) == (PNG, "image/png")

    marketer.post(EDIT, {**as_shown(marketer), "value:header": "https://files.example/a.png"})
    assert Campaign.objects.get().files == {}


@pytest.mark.parametrize("steps", [[], ["launch"], ["launch", "pause"], ["launch", "cancel"]])
def test_saving_the_form_untouched_changes_nothing(marketer, draft, steps):
    params = {"first_name": "{name|you} of {city}", "first_name@es": "{name|tú}", "button.0": "x"}
    campaign = draft(params=params, starts_at="2099-01-08T18:00:30", holdout_percent=5)
    for step in steps:
        getattr(states, step)(campaign, "test")
    before = Campaign.objects.values().get()

    assert marketer.post(EDIT, as_shown(marketer)).status_code == 302
    assert Campaign.objects.values().get() == before


def test_after_launch_the_form_changes_only_what_may_change(marketer, draft, typed):
    campaign = states.launch(draft(), "test")
    posted = typed("hello", value__first_name="friend", holdout_percent=50, max_retries=1)

    response = marketer.post(EDIT, posted)

    assert response.url == reverse("marketing:campaign", args=["sale"])
    after = Campaign.objects.get()
    assert (after.template, after.params) == (campaign.template, campaign.params)
    assert (after.holdout_percent, after.max_retries) == (0, 1)


def test_an_edited_template_is_shown_before_and_after_and_can_be_accepted(
    marketer, draft, sandbox, number
):
    campaign = states.launch(draft(), "test")
    sandbox.manager().templates["winter_sale", "en_US"]["components"][0]["text"] = "Use {{code}}!"
    syncing.sync(number)
    page = marketer.get(EDIT).text
    assert "our winter sale is open" in page
    assert "Use <mark>{{code}}</mark>!" in page

    given = {"accept_template": "on", "value:code": "W26", "value:first_name@es": "{name}"}
    marketer.post(EDIT, {**as_shown(marketer), **given})

    assert states.resume(campaign, "test").params["code"] == "W26"


def test_the_preview_steps_through_real_contacts_and_says_who_would_be_skipped(marketer, typed):
    ContactFactory(name="<i>Eva</i>\n  Ejemplo", language="es", tags=["vip"])
    ContactFactory(name="", tags=["vip"])

    asha, eva, nameless = (
        marketer.post(PREVIEW, typed(value__first_name="{name}", translate="on", person=n)).text
        for n in range(3)
    )

    assert "Hi Asha Rao, our winter sale" in asha
    assert "Hola &lt;i&gt;Eva&lt;/i&gt; Ejemplo, empiezan" in eva
    assert ("Would be skipped" in asha, "Would be skipped" in nameless) == (False, True)


def test_the_preview_shows_no_contact_to_someone_who_may_not_see_them(client, typed):
    client.force_login(UserFactory(permissions=["campaigns.add_campaign"]))

    page = client.post(PREVIEW, typed(value__first_name="{name}")).text

    assert "Hi Sam Sample" in page
    assert "Asha" not in page


@pytest.mark.parametrize("part", ["preview", "values", "count"])
def test_the_live_parts_take_an_empty_or_a_nonsense_form(marketer, typed, part):
    url = reverse(f"campaigns:{part}")
    nonsense = dict.fromkeys([*typed(), "person", "language", "starts_at", "file_name"], "9\0" * 40)

    for data in ({}, nonsense, {**nonsense, "template": typed("catalogue")["template"]}):
        assert marketer.post(url, data).status_code == 200


def test_with_no_number_the_page_says_what_to_do(marketer):
    assert "No WhatsApp number is connected yet" in marketer.get(NEW).text


def test_the_preview_collapses_a_values_white_space_as_the_send_does(marketer, typed, asha):
    asha.fields = {"street": "1 High\r\nStreet\t\tPune      West"}
    asha.save()

    page = marketer.post(PREVIEW, typed(value__first_name="{street}")).text

    assert "Hi 1 High Street Pune West, our winter sale" in page


def test_a_draft_that_cannot_be_launched_leads_from_its_check_back_to_the_form(marketer, typed):
    check = marketer.post(NEW, typed(), follow=True).text

    assert "It cannot be launched yet" in check
    assert f'href="{EDIT}">Change the campaign' in check
