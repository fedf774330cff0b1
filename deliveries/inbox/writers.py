"""Who is behind each message or preference, and which campaign they are reacting to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from campaigns.models import Campaign
from contacts.models import Contact
from deliveries.inbox import number_changes
from deliveries.models import Attempt, Delivery
from deliveries.rules.outcomes import SENT
from deliveries.sending import people
from deliveries.sending.arrivals import Arrival
from optouts.ledger import aliases
from whatsapp import phones
from whatsapp.events import Message, Preference, Signup

E = TypeVar("E", bound=Message | Preference | Signup, covariant=True)

# A message that quotes nothing is taken to answer the last campaign within this time.
ANSWERS_WITHIN = timedelta(days=3)
# WhatsApp's times are whole seconds, on a clock that is not ours.
CLOCK_SLACK = timedelta(seconds=5)


@dataclass(slots=True)
class Written(Generic[E]):
    arrival: Arrival[E]
    address: str
    contact: Contact | None
    # The campaign message that the person is most likely reacting to.
    prompt: Delivery | None = None

    @property
    def event(self) -> E:
        return self.arrival.event

    @property
    def said_at(self) -> datetime:
        return self.event.at or self.arrival.received_at

    @property
    def at(self) -> datetime:
        return min(self.said_at, self.arrival.received_at)

    @property
    def slug(self) -> str:
        return self.prompt.campaign.slug if self.prompt else ""

    @property
    def quoted(self) -> str:
        return self.event.context_id if isinstance(self.event, Message) else ""

    def lookalikes(self) -> list[str]:
        phone = self.event.phone
        return people.lookalikes(phone, self.address) if phones.long_forms(phone) else []


def identify(arrivals: Sequence[Arrival[Any]]) -> list[Written[Any]]:
    """The contacts come locked, and a row that two events share is one object."""
    addresses = _addresses([arrival.event for arrival in arrivals])
    found = Contact.objects.filter(phone__in=addresses).select_for_update(no_key=True)
    contacts = {contact.phone: contact for contact in found.order_by("pk")}
    written = [
        Written(arrival, address, contacts.get(address))
        for arrival, address in zip(arrivals, addresses, strict=True)
    ]
    if contacts:
        _find_prompts(written)
    return written


def _addresses(events: Sequence[Message | Preference | Signup]) -> list[str]:
    known = aliases.resolve(event.phone for event in events if event.phone)
    found = [known.get(event.phone, "") for event in events]
    found = [
        people.address_of(event.phone, event.user_id) if phones.long_forms(phone) else phone
        for event, phone in zip(events, found, strict=True)
    ]
    pairs = [(event.user_id, phone) for event, phone in zip(events, found, strict=True)]
    aliases.link(pairs)
    number_changes.finish({user_id for user_id, phone in pairs if user_id and phone})
    # Only now, since one event may have told whose user id another one gives.
    known = aliases.resolve(user_id for user_id, phone in pairs if not phone)
    return [phone or known[user_id] for user_id, phone in pairs]


def _find_prompts(written: Sequence[Written[Any]]) -> None:
    attempts = Attempt.objects.filter(message_id__in={one.quoted for one in written} - {""})
    quoted = {
        (contact_id, message_id): delivery_id
        for contact_id, message_id, delivery_id in attempts.values_list(
            "contact", "message_id", "delivery"
        )
    }
    since = min(one.at for one in written) - ANSWERS_WITHIN
    theirs = Delivery.objects.filter(contact__in={one.contact for one in written} - {None})
    deliveries = (
        Delivery.objects.in_bulk(set(quoted.values()) - {None})
        | theirs.filter(sent_at__gte=since).in_bulk()
    )
    campaigns = Campaign.objects.select_related("number").in_bulk(
        {delivery.campaign_id for delivery in deliveries.values()}
    )
    sent = defaultdict(list)
    for delivery in deliveries.values():
        delivery.campaign = campaigns[delivery.campaign_id]
        if delivery.outcome in SENT and delivery.sent_at:
            sent[delivery.contact_id].append((delivery.sent_at, delivery.pk))
    for one in written:
        if one.contact is None:
            continue
        if (key := (one.contact.pk, one.quoted)) in quoted:
            one.prompt = deliveries.get(quoted[key])
            continue
        recent = (
            deliveries[pk]
            for at, pk in sorted(sent[one.contact.pk], reverse=True)
            if one.at - ANSWERS_WITHIN <= at <= one.at + CLOCK_SLACK
        )
        one.prompt = next((d for d in recent if d.campaign.number in one.arrival.numbers), None)
