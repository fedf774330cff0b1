"""Finds who is meant by whatever staff paste: a number in any form, a user id or a message id."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from contacts.models import Contact
from core.refusals import Refusal
from core.text import storable
from deliveries.models import Attempt, Delivery, Reply
from optouts.ledger import aliases
from whatsapp import phones

CHAT_LINK = re.compile(r"(?:https?://)?(?:wa\.me/|api\.whatsapp\.com/send/?\?phone=)\+?(\d+).*")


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


def _who_wrote(addresses: set[str]) -> Iterable[str]:
    return Reply.objects.filter(address__in=addresses).values_list("address", flat=True).distinct()


def _address_of_message(message_id: str) -> str:
    ours = Attempt.objects.filter(message_id=message_id).values_list("contact__phone", "address")
    theirs = Reply.objects.filter(message_id=message_id).values_list("contact__phone", "address")
    for phone, address in [*ours, *theirs]:
        if found := phone or address:
            return str(found)
    raise Refusal("No message with that id is on record. Try the person's number instead.")
