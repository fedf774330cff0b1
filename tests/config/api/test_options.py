"""The editor, the command and the API offer the same options, and read them the same way."""

from datetime import time

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from campaigns.options import AUDIENCES, EXCLUSIONS, TYPED
from campaigns.pages.forms.kinds import REPLY_OPTIONS
from tests.factories.campaigns import CampaignFactory
from tests.factories.contacts import SegmentFactory, TagFactory

# Each option as it is typed in a command, and as the API takes and gives it.
EXAMPLES = {
    "name": ("--name Other", "Other"),
    "tag": ("--tag others", "others"),
    "segment": ("--segment regulars", "regulars"),
    "everyone": ("--everyone", True),
    "exclude_tags": ("--exclude-tag others --exclude-tag Others", ["others"]),
    "exclude_segments": ("--exclude-segment regulars", ["regulars"]),
    "exclude_inactive": ("--exclude-inactive", True),
    "exclude_unlikely": ("--exclude-unlikely", True),
    "holdout_percent": ("--holdout 10", 10),
    "params": ("--param 1=a --param 2=b", {"1": "a", "2": "b"}),
    "translate": ("--no-translate", False),
    "link_url": ("--link-url https://shop.example/", "https://shop.example/"),
    "starts_at": ("--start 2099-01-01T10:00Z", "2099-01-01T10:00:00+00:00"),
    "offer_ends_at": ("--offer-ends 2099-01-09T10:00Z", "2099-01-09T10:00:00+00:00"),
    "own_hours": ("--no-own-hours", False),
    "quiet_start": ("--quiet-start 0:00", "00:00"),
    "quiet_end": ("--quiet-end 07:30", "07:30"),
    "retry": ("--no-retry", False),
    "max_retries": ("--max-retries 1", 1),
    "retry_timing": ("--retry-timing Spread", "spread"),
    "send_on_reply": ("--send-on-reply", True),
    "only_on_reply": ("--only-on-reply", True),
    "reply_words": ("--reply-word YES --reply-word Sí", ["YES", "Sí"]),
    "on_event": ("--on-event Cart", "cart"),
    "on_entry": ("--on-entry", True),
    "delay": ("--delay 90m", "90m"),
    "valid_for": ("--valid-for 48h", "2d"),
    "repeat_after": ("--repeat-after 14d", "14d"),
    "cancel_on": ("--cancel-on order", "order"),
}
NEEDS_A_TRIGGER = ("delay", "valid_for", "repeat_after", "cancel_on")
each_option = pytest.mark.parametrize("name", [option.name for option in TYPED])


@pytest.fixture
def draft(db):
    TagFactory(name="others")
    SegmentFactory(slug="regulars")
    return CampaignFactory(
        slug="sale", params={}, own_hours=True, quiet_start=time(22), quiet_end=time(6)
    )


@each_option
def test_the_command_and_the_api_set_an_option_alike(draft, api, name):
    typed, value = EXAMPLES[name]
    if name in NEEDS_A_TRIGGER:
        draft.on_event = "cart"
        draft.save()
    assert api.get("campaigns/sale")[name] != value

    call_command("campaign", "set", "sale", *typed.split())
    by_command = api.get("campaigns/sale")
    draft.save()

    assert by_command[name] == value
    assert api.call("PATCH", "campaigns/sale", {name: value}).json() == by_command


def test_the_editor_shows_each_option_once(draft, admin_client):
    page = admin_client.get(reverse("campaigns:edit", args=["sale"])).text
    names = {option.name for option in TYPED} - {*AUDIENCES, *EXCLUSIONS, *REPLY_OPTIONS, "params"}
    inputs = dict.fromkeys(names, 1) | {"audience": 1, "on_entry": 2, "when_they_write": 3}
    assert {name: page.count(f' name="{name}"') for name in inputs} == inputs


def test_giving_quiet_hours_puts_them_in_force(db, api):
    CampaignFactory(slug="sale", own_hours=False)
    call_command("campaign", "set", "sale", "--quiet-start", "20:00", "--quiet-end", "10:00")
    assert api.get("campaigns/sale")["own_hours"]


def test_quiet_hours_are_cleared_by_a_blank_or_a_null(draft, api):
    call_command("campaign", "set", "sale", "--quiet-start", "", "--quiet-end", "")
    cleared = api.get("campaigns/sale")
    draft.save()

    nulls = {"quiet_start": None, "quiet_end": None}
    assert api.call("PATCH", "campaigns/sale", nulls).json() == cleared == cleared | nulls


@pytest.mark.parametrize(
    ("typed", "cause", "status"),
    [("late", "as 21:00", 422), ("24:00", "as 21:00", 422), ("06:00", "the same time", 409)],
)
def test_impossible_quiet_hours_are_refused(draft, api, typed, cause, status):
    with pytest.raises(CommandError, match=cause):
        call_command("campaign", "set", "sale", "--quiet-start", typed)
    assert api.call("PATCH", "campaigns/sale", {"quiet_start": typed}).status_code == status
