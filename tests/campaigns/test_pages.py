"""The pages for numbers, templates and the sending policy."""

from decimal import Decimal

import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse
from django.utils import timezone

from campaigns import switch
from campaigns.models import Number, Policy, Price, Template, TestRecipient
from campaigns.numbers import syncing
from campaigns.prices import price_list
from deliveries.worker import work
from tests.factories.campaigns import CampaignFactory, NumberFactory
from tests.factories.users import UserFactory

POLICY = {
    "cap_hours": 20,
    "cap_per_week": 3,
    "resting_days": 7,
    "currency": "USD",
    "quiet_start": "",
    "quiet_end": "",
}


def url(name, *args):
    return reverse(f"admin:campaigns_{name}", args=args)


@pytest.fixture
def admin(as_role):
    return as_role("Admin")


@pytest.fixture
def connection(sandbox):
    fields = (
        "provider",
        "phone_number_id",
        "account_id",
        "token",
        "webhook_secret",
        "verify_token",
    )
    return {"api_url": sandbox.api_url, **{name: getattr(sandbox.number, name) for name in fields}}


def test_no_page_shows_a_secret_even_one_just_typed(admin, sandbox, connection):
    refused = admin.post(url("number_add"), {**connection, "account_id": "7"})
    connected = admin.post(url("number_add"), connection, follow=True)
    pk = Number.objects.get().pk

    assert "Nothing was saved" in refused.text
    assert "/webhooks/meta/" in connected.text
    pages = [
        refused,
        connected,
        admin.get(url("number_edit", pk)),
        admin.get(url("number_changelist")),
    ]
    hidden = [*sandbox.secrets().values(), Number.objects.get().sealed_token]
    assert not [secret for secret in hidden for page in pages if secret in page.text]


def test_editing_keeps_blank_secrets_but_not_for_a_new_address(
    admin, number, connection, new_sandbox
):
    blank = {**connection, "token": "", "webhook_secret": "", "verify_token": ""}
    other = new_sandbox()

    admin.post(url("number_edit", number.pk), {**blank, "rate": 7})
    moved = admin.post(url("number_edit", number.pk), {**blank, "api_url": other.api_url})

    assert Number.objects.get().rate == 7
    assert "enter the token" in moved.text
    assert not other.calls


def test_the_checklist_proves_the_token_and_that_events_arrive(admin, sandbox, number, client):
    assert "None yet" in admin.get(url("number_change", number.pk)).text

    sandbox.person("+919000000001").write("hi")
    sandbox.deliver(client)
    work()
    sandbox.number.token = "rotated"
    page = admin.post(url("number_check", number.pk), follow=True).text

    assert "The last signed event came" in page
    assert "error 190" in page


def test_a_held_or_paused_number_says_why_and_can_be_resumed(admin):
    number = NumberFactory(unheard=500, unheard_since=timezone.now() - syncing.SYNC_EVERY)
    assert "would miss a STOP" in admin.get(url("number_change", number.pk)).text
    assert "An admin paused it" in admin.post(url("number_pause", number.pk), follow=True).text

    admin.post(url("number_resume", number.pk))

    assert Number.objects.values_list("pause_reason", "unheard").get() == ("", 0)


def test_every_kind_of_template_has_a_page_and_can_be_found(admin, sandbox, number):
    sandbox.manager().add_template("late_addition", "<script>Hello</script>")

    admin.post(url("template_sync"))

    found = admin.get(url("template_changelist"), {"q": "Late add"})
    assert [item.name for item in found.context["cl"].result_list] == ["late_addition"]
    for template in Template.objects.all():
        page = admin.get(url("template_change", template.pk)).text
        assert "rp-message" in page
        assert "<script>Hello" not in page


def test_the_policy_is_saved_and_logged_without_undoing_the_stop_switch(admin):
    switch.set_paused(True, "test")

    admin.post(url("policy_changelist"), {**POLICY, "cap_per_week": 2, "currency": "inr"})

    policy = Policy.load()
    assert (policy.cap_per_week, policy.quiet_start, policy.currency) == (2, None, "INR")
    assert policy.sending_paused
    assert "Offers in any 7 days: 3 to 2" in LogEntry.objects.latest("pk").change_message
    admin.post(url("policy_switch"), {"sending": "on"})
    assert not Policy.load().sending_paused


@pytest.mark.parametrize(
    "fields",
    [
        {"quiet_start": "21:00"},
        {"quiet_start": "21:00", "quiet_end": "21:00"},
        {"quiet_start": "late"},
        {"cap_hours": -1},
        {"resting_days": 91},
        {"currency": "₹"},
    ],
)
def test_a_policy_that_makes_no_sense_is_refused(admin, fields):
    before = Policy.load().changed_at

    assert "Nothing was saved" in admin.post(url("policy_changelist"), {**POLICY, **fields}).text
    assert Policy.load().changed_at == before


def test_a_country_has_its_own_price_or_that_of_the_others(admin):
    for country, amount in [("IN", "0.0107"), ("", "0.06"), ("", "9"), ("IN", "9"), ("BR", "-1")]:
        admin.post(
            url("price_add"), {"country": country, "category": "MARKETING", "amount": amount}
        )

    prices = price_list()
    assert Price.objects.count() == 2
    assert (prices.of("IN", True), prices.of("BR", True)) == (Decimal("0.0107"), Decimal("0.06"))
    assert prices.of("IN", False) is None
    assert "India" in admin.get(url("price_changelist")).text


def test_a_test_number_is_stored_in_one_form_and_once(admin):
    for phone in ("+91 90000 00009", "0091-9000000009", "12"):
        admin.post(url("testrecipient_add"), {"name": "Tess", "phone": phone})

    assert TestRecipient.objects.get().phone == "+919000000009"


def test_looking_gives_no_right_to_change(client):
    campaign = CampaignFactory()
    models = ("campaign", "number", "template", "policy", "price", "testrecipient")
    client.force_login(UserFactory(permissions=[f"campaigns.view_{model}" for model in models]))
    changes = [
        *(reverse(f"campaigns:{name}") for name in ("new", "preview", "values", "count")),
        reverse("campaigns:edit", args=[campaign.slug]),
        *(url(f"{model}_add") for model in ("number", "template", "price", "testrecipient")),
        *(url(f"number_{act}", campaign.number_id) for act in ("edit", "check", "pause", "resume")),
        *map(url, ("template_sync", "template_preview", "policy_changelist", "policy_switch")),
    ]

    assert {client.post(address).status_code for address in changes} == {403}
