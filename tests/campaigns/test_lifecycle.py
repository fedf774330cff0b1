from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.utils import timezone

from campaigns import editing, states
from campaigns.models import Campaign, Policy
from core.refusals import Refusal
from tests.factories.campaigns import CampaignFactory, NumberFactory, TemplateFactory
from tests.factories.contacts import ContactFactory, SegmentFactory, TagFactory

NOW = datetime(2027, 1, 8, 12, tzinfo=UTC)
DAY = timedelta(days=1)
State = Campaign.State


@pytest.fixture(autouse=True)
def _stopped_clock(time_machine):
    time_machine.move_to(NOW, tick=False)


@pytest.fixture
def create():
    NumberFactory()
    TemplateFactory(name="sale")
    TagFactory(name="vip")
    return lambda **given: editing.create(
        "test", **{"slug": "sale", "template": "sale", "tag": "vip", **given}
    )


def launched(**options):
    return states.launch(CampaignFactory(**options), "test")


def test_a_draft_needs_no_number_or_language_when_there_is_only_one(create):
    Policy(retry_default=False).save()

    campaign = create(retry=None)

    assert (campaign.state, campaign.retry, campaign.max_retries) == (State.DRAFT, False, 2)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"slug": "a b"}, "A slug is"),
        ({"slug": "sale\n"}, "A slug is"),
        ({"template": "nope\0"}, "has no template"),
        ({"language": "fr"}, "has no language 'fr'"),
        ({"number": "7"}, "no number '7'"),
        ({"tag": "nope"}, "no tag"),
        ({"tag": None}, "Choose a tag or a segment"),
        ({"segment": "engaged"}, "Choose one audience"),
        ({"max_retries": 0}, "1 or 2"),
        ({"max_retries": 3}, "1 or 2"),
        ({"holdout_percent": 100}, "0 to 99"),
        ({"holdout_percent": -1}, "0 to 99"),
        ({"starts_at": "Friday"}, "is not a time"),
        ({"starts_at": "9999-12-31T23:59"}, "cannot be meant"),
        ({"link_url": "javascript:alert(1)"}, "whole address"),
        ({"name": "x" * 201}, "at most 200"),
        ({"params": {"1": "x" * 2001}}, "2,000 characters"),
        ({"own_hours": True, "quiet_start": time(9)}, "both ends"),
        ({"state": "running"}, "no option state"),
    ],
)
def test_bad_input_is_refused_with_its_cause(create, given, cause):
    with pytest.raises(Refusal, match=cause):
        create(**given)

    assert not Campaign.objects.exists()


def test_a_slug_is_taken_once(create):
    create()

    with pytest.raises(Refusal, match="already exists"):
        create()


def test_with_several_languages_or_numbers_one_must_be_named(create):
    TemplateFactory(name="sale", language="pt_BR")
    with pytest.raises(Refusal, match="en, pt_BR"):
        create()
    second = NumberFactory()
    with pytest.raises(Refusal, match="several numbers"):
        create(language="en")

    campaign = create(language="pt-br", number=second.phone_number_id)

    assert (campaign.template.language, campaign.number) == ("pt_BR", second)


def test_an_authentication_template_is_not_for_campaigns(create):
    TemplateFactory(name="code", category="AUTHENTICATION")

    with pytest.raises(Refusal, match="not for campaigns"):
        create(template="code")


def test_text_that_no_database_takes_is_cleaned(create):
    campaign = create(name="Sa\0le", params={"first_name": "a\0\ud800b"})

    campaign.refresh_from_db()
    assert campaign.name == "Sale"
    assert campaign.params["first_name"].encode().endswith(b"b")


def test_a_time_without_an_offset_is_in_the_workspaces_zone(create, settings):
    settings.TIME_ZONE = "Pacific/Auckland"

    campaign = create(starts_at="2027-01-09T15:50", offer_ends_at="2027-01-10T18:00+05:30")

    assert campaign.starts_at == datetime(2027, 1, 9, 2, 50, tzinfo=UTC)
    assert campaign.offer_ends_at == datetime(2027, 1, 10, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize("typed", ["2027-03-28T02:30", "2027-10-31T02:30"])
def test_a_time_that_the_clocks_skip_or_repeat_is_not_guessed(create, settings, typed):
    settings.TIME_ZONE = "Europe/Berlin"

    with pytest.raises(Refusal, match="twice or not at all"):
        create(starts_at=typed)


@pytest.mark.parametrize(
    ("asked", "state", "start"),
    [
        (None, State.RUNNING, NOW),
        (NOW - DAY, State.RUNNING, NOW),
        (NOW + DAY, State.SCHEDULED, NOW + DAY),
    ],
)
def test_a_launch_fills_in_the_start_and_an_offer_of_seven_days(asked, state, start):
    campaign = launched(starts_at=asked)

    assert (campaign.state, campaign.starts_at) == (state, start)
    assert campaign.offer_ends_at == start + 7 * DAY


@pytest.mark.django_db(transaction=True)
def test_of_several_launches_at_once_one_is_taken():
    campaign = CampaignFactory()

    def attempt(_):
        try:
            return states.launch(campaign, "test").state
        except Refusal as refusal:
            return "refused" if "already running" in str(refusal) else refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(attempt, range(3))) == ["refused", "refused", "running"]


def test_pausing_and_resuming_twice_count_once():
    campaign = launched()

    for step in (states.pause, states.pause, states.resume, states.resume):
        state = step(campaign, "test").state

    assert state == State.RUNNING
    logged = LogEntry.objects.order_by("pk").values_list("change_message", flat=True)
    assert list(logged)[1:] == ["Paused.", "Resumed."]


def test_a_scheduled_campaign_resumes_as_scheduled():
    campaign = states.pause(launched(starts_at=NOW + DAY), "test")

    assert states.resume(campaign, "test").state == State.SCHEDULED


def test_a_finished_campaign_can_be_paused_until_its_offer_ends(time_machine):
    on, over = launched(), launched(offer_ends_at=NOW + DAY)
    Campaign.objects.update(state=State.FINISHED)
    time_machine.shift(2 * DAY)

    assert states.pause(on, "test").state == State.PAUSED
    with pytest.raises(Refusal, match="nothing to pause"):
        states.pause(over, "test")


def test_the_products_own_pause_keeps_its_first_reason_until_resumed():
    campaign = launched()

    states.pause_for(campaign, "The template is paused.", 132015)
    campaign = states.pause_for(campaign, "Something else.", 100)

    assert (campaign.pause_reason, campaign.pause_code) == ("The template is paused.", 132015)
    assert states.resume(campaign, "test").pause_reason == ""


def test_nothing_brings_a_cancelled_campaign_back():
    campaign = states.cancel(launched(), "test")

    for step in (states.launch, states.pause, states.resume):
        with pytest.raises(Refusal, match="cancelled"):
            step(campaign, "test")
    with pytest.raises(Refusal, match="cancelled"):
        editing.change(campaign, "test", retry=False)
    assert states.pause_for(campaign, "Late news.", 132015).state == State.CANCELLED


def test_the_toggles_and_the_offers_end_change_after_launch_and_are_logged(time_machine):
    campaign = launched()
    time_machine.shift(60)

    campaign = editing.change(campaign, "test", retry=False, offer_ends_at=NOW + DAY)

    assert campaign.changed_at == timezone.now()
    assert LogEntry.objects.latest("pk").change_message == (
        "Changed: retry withheld messages off; offer end 9 Jan 2027, 12:00 UTC."
    )
    assert editing.change(campaign, "test", offer_ends_at=None).offer_ends_at == NOW + 7 * DAY


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"holdout_percent": 10}, "cannot change after the launch"),
        ({"only_on_reply": True}, "cannot change after the launch"),
        ({"segment": "engaged"}, "cannot change after the launch"),
        ({"starts_at": NOW + DAY}, "cannot change after the launch"),
        ({"params": {"first_name": "friend"}}, "Pause the campaign first"),
        ({"accept_template": True}, "Pause the campaign first"),
        ({"offer_ends_at": NOW - DAY}, "in the past"),
    ],
)
def test_what_is_fixed_at_launch_stays_fixed(change, cause):
    with pytest.raises(Refusal, match=cause):
        editing.change(launched(), "test", **change)


def test_a_scheduled_start_can_move_but_not_past_the_offers_end():
    campaign = launched(starts_at=NOW + DAY)

    assert editing.change(campaign, "test", starts_at=NOW + 2 * DAY).starts_at == NOW + 2 * DAY
    with pytest.raises(Refusal, match="ends before"):
        editing.change(campaign, "test", starts_at=NOW + 9 * DAY)


def test_a_paused_campaigns_values_can_be_corrected_but_not_broken():
    campaign = states.pause(launched(), "test")

    editing.change(campaign, "test", params={"first_name": "friend"})
    with pytest.raises(Refusal, match="No contact has a field"):
        editing.change(campaign, "test", params={"first_name": "{nope}"})

    campaign.refresh_from_db()
    assert campaign.params == {"first_name": "friend"}


def test_a_duplicate_is_a_draft_with_no_dates_and_its_own_holdout():
    original = launched(slug="sale", holdout_percent=10, segment=SegmentFactory(), retry=False)

    first, second = (editing.duplicate(original, "test") for _ in range(2))

    assert (first.slug, second.slug) == ("sale-copy", "sale-copy-2")
    assert (first.state, first.offer_ends_at, first.content) == (State.DRAFT, None, {})
    assert (first.segment, first.params, first.retry) == (original.segment, original.params, False)
    assert first.holdout_seed != original.holdout_seed


def test_the_audience_can_leave_out_the_inactive():
    campaign = CampaignFactory(exclude_inactive=True)
    new = ContactFactory(tags=[campaign.tag])
    ContactFactory(tags=[campaign.tag], marketing_delivered=3)
    ContactFactory()

    assert list(campaign.audience(NOW)) == [new]
