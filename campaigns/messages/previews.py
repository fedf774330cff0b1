"""Messages for looking at, never for sending. They are drawn however much is missing."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from campaigns.messages.filling import Composed, Extras, TooLong, check_length, show, value_of
from campaigns.messages.patterns import MissingValue
from campaigns.messages.versions import Version, tracked_prefix
from campaigns.models import Campaign, Media, Template
from contacts.models import Contact
from core import clock

# As long as a real token, so that a message which fits here fits when it is sent.
SAMPLE_TOKEN = "their-own-link-id"
# How far into an audience to look for someone who has every value.
MOST_SAMPLED = 200


def preview_message(
    version: Version, contact: Contact | None = None, campaign: Campaign | None = None
) -> Composed:
    values = {}
    for slot in version.layout.slots:
        if contact:
            with suppress(MissingValue):
                values[slot.key] = value_of(version, slot, contact, _sample_link())
    if campaign is None:
        return show(version, values)
    return show(version, values, Extras(campaign.files, {}, campaign.offer_end(clock.now())))


def why_skipped(version: Version, contact: Contact) -> str:
    """Why the values given so far would not work for this person. Empty if they would."""
    try:
        for slot in version.layout.slots:
            if slot.key in version.patterns:
                value_of(version, slot, contact, _sample_link())
        check_length(preview_message(version, contact))
    except (MissingValue, TooLong) as error:
        return str(error)
    return ""


def first_suited(version: Version, contacts: Iterable[Contact]) -> Contact | None:
    """The first of these for whom the message can be filled in."""
    return next((contact for contact in contacts if not why_skipped(version, contact)), None)


def with_examples(template: Template, samples: Mapping[str, Media] | None = None) -> Composed:
    """As Meta's reviewers see it."""
    version = Version.of(template, {})
    values = {slot.key: slot.example for slot in version.layout.slots if slot.example}
    return show(version, values, Extras(samples or {}))


def shortest(version: Version) -> Composed:
    """The least that anyone could get: the marketer's own text, with every field left empty."""
    values = {
        slot.key: pattern.fixed_text if (pattern := version.patterns.get(slot.key)) else ""
        for slot in version.layout.slots
    }
    return show(version, values)


def _sample_link() -> str:
    return tracked_prefix() + SAMPLE_TOKEN
