"""Finds who is meant by whatever staff type: a name, a number in any form, or an id."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q, QuerySet

from contacts.models import Contact
from contacts.pages import filters
from core.refusals import Refusal
from core.text import storable
from deliveries.models import Attempt, Delivery, Reply
from optouts.ledger import aliases
from whatsapp import phones

CHAT_LINK = re.compile(r"(?:https?://)?(?:wa\.me/|api\.whatsapp\.com/send/?\?phone=)\+?(\d+).*")
MOST_MATCHES = 20


@dataclass(frozen=True)
class Subject:
    """One person under all their addresses. They need not be a contact."""

    address: str
    addresses: frozenset[str]
    # The one with `address` first. There are more only if the person has changed their number.
    contacts: tuple[Contact, ...]

    @property
    def contact(self) -> Contact | None:
        return self.contacts[0] if self.contacts else None

    @property
    def deliveries(self) -> QuerySet[Delivery]:
        return Delivery.objects.filter(contact__in=self.contacts)

    @property
    def attempts(self) -> QuerySet[Attempt]:
        # Read apart, since each has an index of its own.
        direct = Attempt.objects.filter(delivery=None, address__in=self.addresses)
        ids = list(direct.values_list("pk", flat=True))
        return Attempt.objects.filter(Q(contact__in=self.contacts) | Q(pk__in=ids))

    @property
    def replies(self) -> QuerySet[Reply]:
        return Reply.objects.filter(address__in=self.addresses)


class Hit(NamedTuple):
    address: str
    name: str
    is_contact: bool


def find(text: str, read_number: Callable[..., str]) -> Subject:
    """`read_number` is the form's, which offers a choice where a number could be several people."""
    text = storable(text).strip()
    if text.startswith("wamid."):
        return at(_address_of_message(text))
    if link := CHAT_LINK.fullmatch(text):
        text = f"+{link[1]}"
    return at(read_number(text, also_known=_who_wrote))


def at(address: str) -> Subject:
    if phones.is_user_id(address):
        address = aliases.resolve([address])[address]
    addresses = frozenset(aliases.addresses_of(address))
    contacts = Contact.objects.filter(phone__in=addresses)
    return Subject(address, addresses, tuple(sorted(contacts, key=lambda c: c.phone != address)))


def search(text: str, *, strangers: bool) -> list[Hit]:
    """By name or by part of a number: contacts, then others who wrote, by their WhatsApp name."""
    if not (text := storable(text).strip()):
        return []
    contacts = Contact.objects.filter(filters.search(text)).values_list("phone", "name")
    found = {str(phone): Hit(str(phone), name, True) for phone, name in contacts[:MOST_MATCHES]}
    if strangers and len(found) < MOST_MATCHES:
        wrote = Reply.objects.filter(filters.name_has(text), contact=None)
        for address, name in wrote.values_list("address", "name").distinct()[:MOST_MATCHES]:
            found.setdefault(address, Hit(address, name, False))
    return sorted(found.values(), key=lambda one: (not one.is_contact, one.name))[:MOST_MATCHES]


def names_at(addresses: Collection[str]) -> dict[str, str]:
    """The contact's name, or else the one that they go by on WhatsApp."""
    wrote = Reply.objects.filter(address__in=addresses).exclude(name="")
    names = dict(wrote.values_list("address", "name").distinct())
    resolved = aliases.resolve(addresses)
    contacts = Contact.objects.filter(phone__in=resolved.values()).exclude(name="")
    known = dict(contacts.values_list("phone", "name"))
    return names | {one: known[phone] for one, phone in resolved.items() if phone in known}


def _who_wrote(addresses: set[str]) -> Iterable[str]:
    return Reply.objects.filter(address__in=addresses).values_list("address", flat=True).distinct()


def _address_of_message(message_id: str) -> str:
    ours = Attempt.objects.filter(message_id=message_id).values_list("contact__phone", "address")
    theirs = Reply.objects.filter(message_id=message_id).values_list("contact__phone", "address")
    for phone, address in [*ours, *theirs]:
        if found := phone or address:
            return str(found)
    raise Refusal("No message with that id is on record. Try the person's number instead.")
