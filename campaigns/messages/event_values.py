"""`{event.KEY}` in a message."""

from collections.abc import Mapping
from copy import copy

from campaigns.messages.patterns import Pattern
from campaigns.models import Campaign, Event
from contacts.models import Contact

PREFIX = "event."


def with_event(contact: Contact, values: Mapping[str, str] | None) -> Contact:
    """A copy of the contact, never to be saved, that has an event's values among its fields."""
    if not values:
        return contact
    person = copy(contact)
    person.fields = contact.fields | {PREFIX + key: value for key, value in values.items()}
    return person


def keys_used(campaign: Campaign) -> list[str]:
    fields = (f for text in campaign.params.values() for f in Pattern.parse(text).fields)
    return [field.removeprefix(PREFIX) for field in fields if field.startswith(PREFIX)]


def stand_ins(campaign: Campaign) -> dict[str, str]:
    return {key: f"[{key}]" for key in keys_used(campaign)} if campaign.on_event else {}


def sample_values(campaign: Campaign) -> dict[str, str]:
    """For tests and forecasts: the newest event's values, and a stand-in for any that it lacks."""
    if not campaign.on_event:
        return {}
    newest = Event.objects.filter(name=campaign.on_event).order_by("pk").last()
    return stand_ins(campaign) | (newest.values if newest else {})
