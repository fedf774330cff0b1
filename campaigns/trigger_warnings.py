"""What a marketer should know before launching a triggered campaign."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from campaigns import received
from campaigns.messages.event_values import keys_used
from campaigns.models import Campaign
from campaigns.models.campaign import live_at


def warnings(campaign: Campaign, now: datetime) -> list[str]:
    if not campaign.is_triggered:
        return []
    return [*_twins(campaign, now), *_unreported(campaign)]


def _twins(campaign: Campaign, now: datetime) -> Iterator[str]:
    """With another delay it is a series. With the same, it is likely a copy of the first."""
    others = Campaign.objects.filter(live_at(now)).exclude(pk=campaign.pk)
    for other in others.filter(on_event=campaign.on_event, on_entry=campaign.on_entry):
        is_rival = campaign.on_event or other.audience_in_words == campaign.audience_in_words
        if is_rival and (other.delay or timedelta()) == (campaign.delay or timedelta()):
            yield (
                f"“{other}” has the same trigger and the same wait, so someone in both audiences"
                " may get both. If this replaces it, cancel that one."
            )


def _unreported(campaign: Campaign) -> Iterator[str]:
    """A fallback would hide a misspelt value for good, as silence would a misspelt order."""
    if campaign.on_event and (events := received.newest(campaign.on_event)):
        known = received.value_keys(events)
        for key in sorted({*keys_used(campaign)} - {*known}):
            yield (
                f"None of the latest {campaign.on_event} events has the value {key}. They have:"
                f" {', '.join(known[:12]) or 'none'}."
            )
    if campaign.cancel_on and not received.newest(campaign.cancel_on, 1):
        yield (
            f"No {campaign.cancel_on} event has arrived lately. Until your shop reports it,"
            " nothing cancels a message."
        )
