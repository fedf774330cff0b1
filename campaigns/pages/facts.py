"""What each of a campaign's buttons acts on, for `core.guard.stale`."""

from datetime import datetime
from typing import Any

from campaigns.editing import NOT_COPIED
from campaigns.messages.versions import versions_of
from campaigns.models import Campaign
from campaigns.options import OPTIONS
from core.formatting import stamp
from core.guard.stale import checksum

Facts = dict[str, str | int]
LABELS = {"params": "Values", "max_retries": "Retries for each person"}


def stage(campaign: Campaign) -> Facts:
    """Under its slug, since the list of campaigns is one form."""
    words = {Campaign.State.DRAFT: "a draft", Campaign.State.CANCELLED: "cancelled"}
    return {campaign.slug: words.get(Campaign.State(campaign.state), "launched")}


def state(campaign: Campaign) -> Facts:
    """What the results page keeps up to date."""
    return {
        # The workers move a campaign between running and finished, and nobody need be told.
        "State": "running" if campaign.state == Campaign.State.FINISHED else campaign.state,
        "Reason for the pause": campaign.pause_reason,
    }


def retries(campaign: Campaign) -> Facts:
    return stage(campaign) | _options(campaign, "offer_ends_at", "max_retries", "retry_timing")


def copied(campaign: Campaign) -> Facts:
    return _options(campaign, *(name for name in OPTIONS if name not in NOT_COPIED))


def everything(campaign: Campaign) -> Facts:
    facts = stage(campaign) | _options(campaign, *OPTIONS)
    if campaign.starts_at and campaign.start_has_passed:
        facts["Start"] = f"in the past ({stamp(campaign.starts_at)})"
    wording = [(version.template.pk, version.layout) for version in versions_of(campaign)]
    segments = filter(None, [campaign.segment, *campaign.exclude_segments])
    return facts | {
        "Segment's conditions": checksum([segment.conditions() for segment in segments]),
        "Template's wording": checksum(wording),
    }


def _options(campaign: Campaign, *names: str) -> Facts:
    return {
        LABELS.get(name) or OPTIONS[name].label or name.capitalize(): _in_words(campaign, name)
        for name in names
    }


def _in_words(campaign: Campaign, name: str) -> str | int:
    value: Any = getattr(campaign, name)
    if name == "params":
        # By id, as a new file may have the old one's name.
        files = sorted((key, file.pk) for key, file in campaign.files.items())
        return checksum([*sorted(value.items()), *files])
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, datetime):
        return stamp(value)
    return "" if value is None else str(value)
