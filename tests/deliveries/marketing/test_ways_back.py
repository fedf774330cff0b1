"""Discarding, postponing and taking back a campaign, and buttons on a page that has gone stale."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns import editing, states
from campaigns.models import Campaign, Media, Template
from contacts.models import Segment, Tag
from contacts.models.conditions import Condition
from core.refusals import Refusal
from deliveries.housekeeping import restoring
from deliveries.models import Forecast, Run
from deliveries.runs import actions, enrolment
from tests.campaigns.files import PNG
from tests.factories.contacts import SegmentFactory
from tests.factories.users import UserFactory

PAGE, EDIT = "/admin/results/sale/", "/admin/compose/sale/edit/"


def shown(marketer, button, page=PAGE):
    """The snapshots in the form that holds this button."""
    forms = re.findall(r"(?s)<form.*?</form>", marketer.get(page, follow=True).text)
    form = next(form for form in forms if f"{PAGE}{button}/" in form)
    return re.findall(r'name="shown" value="([^"]+)"', form)


def in_days(days):
    return timezone.now() + timedelta(days=days)


@pytest.fixture
def draft(shop):
    shop.people(2)
    return shop.draft(slug="sale")


@pytest.fixture
def scheduled(shop):
    shop.people(2)
    return shop.launch(slug="sale", starts_at=in_days(1))


@pytest.mark.parametrize("was_cancelled", [False, True])
def test_discard_deletes_a_draft_and_frees_its_tag(marketer, draft, was_cancelled):
    file = Media.objects.create(filename="a.png", content_type="image/png", size=1, data=PNG)
    editing.change(draft, "test", files={"header": file})
    if was_cancelled:
        assert actions.cancel(draft, "test").state == "cancelled"
    seen = shown(marketer, "discard")

    assert "was discarded" in marketer.press(f"{PAGE}discard/", shown=seen)

    Tag.objects.get(name="customers").delete()
    assert not Media.objects.exists()
    assert "Nothing was done" in marketer.press(f"{PAGE}launch/", shown=seen)


def test_a_campaign_that_was_launched_is_never_discarded(marketer, scheduled):
    actions.cancel(scheduled, "test")

    assert "cannot be discarded" in marketer.press(f"{PAGE}discard/")


@pytest.mark.parametrize("button", ["discard", "back-to-draft"])
def test_only_those_who_change_campaigns_have_a_way_back(client, draft, button):
    client.force_login(UserFactory(role="Support"))

    assert client.post(f"{PAGE}{button}/").status_code == 403


def test_launch_notices_a_new_definition_and_new_wording(marketer, shop):
    segment = SegmentFactory(where=[Condition("country", "any", values=["IN"])])
    draft = shop.draft(slug="sale", segment=segment)
    seen = shown(marketer, "launch")
    Segment.objects.filter(pk=segment.pk).update(rules={})
    Template.objects.filter(pk=draft.template_id).update(
        components=[{"type": "BODY", "text": "Everything is free."}]
    )

    said = marketer.press(f"{PAGE}launch/", shown=seen)

    assert "“Segment's conditions” has changed; “Template's wording” has changed" in said
    assert "Launched" in marketer.press(f"{PAGE}launch/", shown=shown(marketer, "launch"))


def test_schedule_does_not_send_at_once_when_the_start_has_passed_since(marketer, shop, draft):
    editing.change(draft, "test", starts_at=in_days(1))
    seen = shown(marketer, "launch")
    shop.wait(days=2)

    assert "“Start” is now in the past" in marketer.press(f"{PAGE}launch/", shown=seen)
    assert Campaign.objects.get().is_draft


def test_resume_asks_when_the_start_has_passed(marketer, shop, scheduled):
    actions.pause(scheduled, "test")
    assert "Start sending now?" not in marketer.get(PAGE).text
    seen = shown(marketer, "resume")
    shop.later(days=2)

    assert "“Start” is now in the past" in marketer.press(f"{PAGE}resume/", shown=seen)
    assert "Start sending now?" in marketer.get(PAGE).text

    marketer.press(f"{PAGE}resume/", shown=shown(marketer, "resume"))
    shop.run()
    assert shop.outcomes(scheduled) == {"delivered": 2}


def test_cancel_leaves_a_campaign_that_is_a_draft_again(marketer, scheduled):
    seen = shown(marketer, "cancel")
    states.back_to_draft(scheduled, "test")

    assert "“sale” is now a draft" in marketer.press(f"{PAGE}cancel/", shown=seen)


@pytest.mark.parametrize("page", [PAGE, "/admin/campaigns/campaign/"])
def test_a_drafts_switch_does_not_steer_a_launched_campaign(marketer, draft, page):
    seen = shown(marketer, "switch", page)
    actions.launch(draft, "test")

    assert "is now launched" in marketer.press(f"{PAGE}switch/", shown=seen, retry="off")
    assert Campaign.objects.get().retry


def test_the_offer_form_keeps_both_peoples_changes(marketer, shop, draft):
    posted = {"shown": shown(marketer, "offer"), "max_retries": 2, "offer_ends_at": "2099-01-01"}
    shop.wait(hours=1)
    editing.change(draft, "test", max_retries=1)

    answer = marketer.post(f"{PAGE}offer/", posted)

    form = answer.context["offer_form"]
    assert "this page, “Retry each person” is now Once. Check it" in answer.text
    assert (form["max_retries"].value(), form["offer_ends_at"].value()) == ("1", "2099-01-01")
    assert Campaign.objects.get().offer_ends_at is None


@pytest.mark.parametrize("days_paused", [None, 0, 2])
def test_it_can_be_postponed_until_it_begins(shop, scheduled, days_paused):
    if days_paused is not None:
        actions.pause(scheduled, "test")
        shop.later(days=days_paused)

    actions.change(scheduled, "test", starts_at=in_days(3))

    assert actions.resume(scheduled, "test").state == "scheduled"
    shop.later(days=2)
    assert not scheduled.deliveries.exists()
    shop.later(days=1)
    assert shop.outcomes(scheduled) == {"delivered": 2}


@pytest.mark.parametrize("is_paused", [False, True])
def test_back_in_draft_it_is_as_before_the_launch(shop, draft, is_paused):
    editing.change(draft, "test", starts_at=in_days(1))
    before = Campaign.objects.values().get()
    actions.launch(draft, "test")
    if is_paused:
        actions.pause(draft, "test")

    states.back_to_draft(draft, "test")
    shop.later(days=2)

    assert Campaign.objects.values().get() | {"changed_at": before["changed_at"]} == before
    assert not draft.deliveries.exists()


def test_one_left_paused_until_its_offer_ends_reports_its_audience(shop, scheduled):
    actions.pause(scheduled, "test")
    shop.later(days=9)

    assert shop.outcomes(scheduled) == {"skipped": 2}


def test_a_restore_doubts_one_that_was_paused_before_its_start(shop, scheduled):
    backed_up_at = actions.pause(scheduled, "test").paused_at
    shop.wait(days=2)

    restoring.after_restore(backed_up_at)

    assert shop.outcomes(scheduled) == {"unknown": 2}


WAYS_BACK = {
    "draft": lambda campaign: states.back_to_draft(campaign, "test"),
    "postponed": lambda campaign: editing.change(campaign, "test", starts_at=in_days(1)),
}


@pytest.mark.parametrize("way", WAYS_BACK)
def test_a_worker_that_was_about_to_start_it_does_not(shop, scheduled, monkeypatch, way):
    remember = enrolment.remember

    def just_then(campaign, now):
        remember(campaign, now)
        WAYS_BACK[way](campaign)

    monkeypatch.setattr(enrolment, "remember", just_then)
    shop.later(days=1)

    assert not Run.objects.exists()
    assert not Forecast.objects.exists()


@pytest.mark.parametrize("way", WAYS_BACK)
def test_there_is_no_way_back_once_a_worker_has_started_it(shop, scheduled, way):
    shop.wait(days=1)
    enrolment.enrol_next(timezone.now())
    actions.pause(scheduled, "test")

    with pytest.raises(Refusal):
        WAYS_BACK[way](scheduled)


def open_editor(marketer):
    """What a browser would post from the editor, untouched."""
    page = marketer.get(EDIT)
    fields = [*page.context["form"], *page.context["values"]]
    posted = {f.name: f.value() for f in fields if not f.field.disabled and f.value() is not None}
    posted = {name: "on" if v is True else v for name, v in posted.items() if v is not False}
    return posted | {"shown": re.search(r'name="shown" value="([^"]+)"', page.text)[1]}


def test_an_open_editor_takes_in_another_template_and_its_values(marketer, draft):
    posted = open_editor(marketer)
    other = Template.objects.get(name="winter_sale", language="en_US")
    editing.change(draft, "test", template=other, params={"first_name": "friend"})

    answer = marketer.post(EDIT, posted | {"name": "Coats"})

    assert "“Template” is now winter_sale" in answer.text
    assert answer.context["form"]["name"].value() == "Coats"
    assert answer.context["values"]["value:first_name"].value() == "friend"


def test_choosing_another_template_is_nobody_elses_change(marketer, draft):
    other = Template.objects.get(name="winter_sale", language="en_US")

    marketer.post(EDIT, open_editor(marketer) | {"template": other.pk, "value:first_name": "you"})

    assert Campaign.objects.get().params == {"first_name": "you"}


def test_an_open_editor_says_that_its_draft_was_launched(marketer, draft):
    posted = open_editor(marketer)
    actions.launch(draft, "test")

    page = marketer.post(EDIT, posted | {"holdout_percent": 10}).text

    assert "“sale” is now launched" in page
    assert "(%)” can no longer be changed" in page
