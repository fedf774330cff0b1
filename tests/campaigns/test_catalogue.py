"""Template sync and template webhooks, against the sandbox."""

from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns import editing, states
from campaigns.messages import catalogue
from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Template
from campaigns.numbers import connections, syncing
from core.refusals import Refusal
from deliveries.worker import work
from tests.factories.contacts import ContactFactory
from whatsapp.events import TemplateChange


def stored(name="winter_sale", language="en_US"):
    return Template.objects.get(name=name, language=language)


def hear(number, name="winter_sale", **facts):
    change = TemplateChange(number.account_id, name=name, language="en_US", **facts)
    connections.apply_change(change, [number])


def edit_at_meta(sandbox, text):
    sandbox.manager().templates["winter_sale", "en_US"]["components"][0]["text"] = text


@pytest.fixture
def running(draft):
    return states.launch(draft(), "test")


def test_three_hundred_templates_in_three_pages_are_all_synced(sandbox):
    manager = sandbox.manager()
    manager.templates.clear()
    for n in range(300):
        manager.add_template(f"offer_{n}", "Hello there.")

    sandbox.connect()

    assert Template.objects.filter(status="APPROVED").count() == 300


def test_a_sync_that_fails_midway_loses_nothing(sandbox, number, monkeypatch):
    before = list(Template.objects.values())
    sandbox.manager().templates.pop(("hello", "en_US"))
    monkeypatch.setattr("whatsapp.sandbox.templates.LARGEST_PAGE", 4)
    sandbox.script(management=True, times=2)
    sandbox.script(management=True, status=503)
    calls = len(sandbox.calls)

    with pytest.raises(Refusal, match="templates could not be read"):
        syncing.sync(number)

    assert len(sandbox.calls) - calls == 3
    assert list(Template.objects.values()) == before
    number.refresh_from_db()
    assert "503" in number.sync_error


def test_odd_entries_in_a_listing_do_not_stop_the_rest():
    good = {"name": "a", "language": "en-US", "status": "approved", "category": "utility"}
    listing = [
        {},
        {**good, "components": [{"type": "body", "text": "Hi\0\ud800"}, 7], "quality_score": 3},
        {**good, "status": "PENDING_DELETION"},
        {"name": "b", "language": "en", "components": None, "message_send_ttl_seconds": 10**12},
    ]

    catalogue.store("1", listing, timezone.now())

    assert stored("a").is_approved
    assert not stored("a").is_marketing
    assert stored("a").components[0]["text"] == "Hi"
    assert stored("b", "en").is_marketing
    assert not stored("b", "en").is_approved


def test_a_template_gone_from_meta_pauses_its_campaign_and_says_what_to_do(
    sandbox, number, running
):
    sandbox.manager().templates.pop(("winter_sale", "en_US"))

    syncing.sync(number)
    work()

    running.refresh_from_db()
    assert running.state == Campaign.State.PAUSED
    assert "no longer exists at Meta" in running.pause_reason
    assert "duplicate the campaign" in running.pause_reason
    assert not sandbox.requests


@pytest.mark.parametrize("event", ["APPROVED", "REINSTATED"])
def test_a_paused_template_holds_its_campaign_until_meta_lifts_it(
    sandbox, client, number, running, event
):
    sandbox.manager().change_template("winter_sale", status="PAUSED")
    sandbox.deliver(client)
    work()
    assert "Meta paused it" in Composer(running).hold
    assert not sandbox.requests

    sandbox.manager().change_template("winter_sale", status="APPROVED")
    hear(number, status=event)
    work()

    assert len(sandbox.taken) == 1


def test_an_edit_at_meta_goes_out_only_once_someone_has_accepted_it(sandbox, client, running, asha):
    edit_at_meta(sandbox, "Hi {{first_name}}, all is 90% off.")
    sandbox.manager().change_template("winter_sale", status="APPROVED")
    sandbox.deliver(client)

    work()

    running.refresh_from_db()
    assert "was edited at Meta" in running.pause_reason
    with pytest.raises(Refusal, match="was edited"):
        states.resume(running, "test")
    assert not sandbox.requests

    editing.change(running, "test", accept_template=True)
    states.resume(running, "test")
    work()
    assert len(sandbox.taken) == 1
    running.refresh_from_db()
    assert Composer(running).compose(asha).text == "Hi Asha, all is 90% off."


def test_an_approval_holds_sending_until_the_wording_has_been_read_again(number, running):
    hear(number, status="APPROVED")
    assert "read it again" in Composer(running).hold

    assert syncing.refresh_next(timezone.now())

    assert not Composer(running).hold


def test_an_edit_with_a_new_variable_is_accepted_only_with_its_value(sandbox, number, running):
    edit_at_meta(sandbox, "Hi {{first_name}}, use {{code}} today.")
    syncing.sync(number)

    with pytest.raises(Refusal, match="code has no value"):
        editing.change(running, "test", accept_template=True)
    params = {**running.params, "code": "W26"}
    campaign = editing.change(running, "test", accept_template=True, params=params)

    assert not Composer(campaign).hold


def test_new_review_samples_are_not_an_edit(sandbox, number, running):
    [body, *_] = sandbox.manager().templates["winter_sale", "en_US"]["components"]
    body["example"] = {"body_text_named_params": [{"param_name": "first_name", "example": "Jo"}]}

    syncing.sync(number)

    assert not Composer(running).hold


def test_a_language_added_after_launch_is_not_used(sandbox, number, running):
    sandbox.manager().add_template("winter_sale", "Oi {{first_name}}!", language="pt_BR")
    syncing.sync(number)
    ContactFactory(name="Bia Exemplo", language="pt", tags=["vip"])
    ContactFactory(name="Eva Ejemplo", language="es-MX", tags=["vip"])

    work()

    assert sorted(request.language for request in sandbox.taken) == ["en_US", "en_US", "es"]


def test_a_campaign_can_go_on_without_a_translation_that_meta_disabled(sandbox, number, running):
    sandbox.manager().templates["winter_sale", "es"]["status"] = "DISABLED"
    syncing.sync(number)
    running.refresh_from_db()
    assert "go on without that language" in running.pause_reason

    composer = Composer(editing.change(running, "test", accept_template=True))

    assert not composer.hold
    assert composer.compose(ContactFactory(language="es")).template.language == "en_US"


def test_recategorisation_takes_effect_at_once_and_outlasts_a_lagging_list(number, draft):
    campaign = states.launch(draft("order_update", {"1": "{name}", "2": "7"}), "test")
    assert not Composer(campaign).marketing

    hear(number, "order_update", category="MARKETING")
    assert Composer(campaign).marketing

    assert syncing.refresh_next(timezone.now())
    assert Composer(campaign).marketing


def test_a_late_webhook_is_put_right_by_the_list_a_little_later(number, time_machine):
    hear(number, status="PAUSED")
    syncing.refresh_next(timezone.now())
    assert stored().status == "PAUSED"

    time_machine.move_to(timezone.now() + catalogue.LAG + timedelta(seconds=1))
    assert syncing.refresh_next(timezone.now())

    assert stored().is_approved


def test_a_listing_asked_for_before_a_webhook_does_not_undo_it(sandbox, number):
    asked_at = timezone.now()
    hear(number, status="PAUSED")

    settled = catalogue.store(
        number.account_id, list(sandbox.manager().templates.values()), asked_at, trust=True
    )

    assert (settled, stored().status) == (False, "PAUSED")


def test_quality_and_a_rejections_reason_are_kept(sandbox, client, number):
    sandbox.manager().change_template("hello", quality="RED")
    sandbox.manager().change_template("winter_sale", status="REJECTED")
    sandbox.deliver(client)
    work()

    hear(number, status="REJECTED", reason="Too pushy.")
    syncing.sync(number)

    assert (stored("hello").quality, stored().status_reason) == ("RED", "Too pushy.")


def test_a_webhook_about_another_account_changes_nothing(number):
    change = TemplateChange("999", name="winter_sale", language="en_US", status="DISABLED")

    connections.apply_change(change, [number])

    assert stored().is_approved
