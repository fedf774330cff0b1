"""Finds who is meant by whatever staff paste: a number in any form, a user id or a message id."""

import re
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, QuerySet

from campaigns.models import Number
from contacts.models import Contact
from deliveries.models import Attempt, Delivery, Reply
from optouts import aliases, ledger, typed
from optouts.common.refusals import Refusal
from optouts.text import storable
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

    @property
    def is_known(self) -> bool:
        return bool(self.contacts) or self.replies.exists() or ledger.history(self.address).exists()


def find(text: str) -> Subject:
    text = storable(text).strip()
    if text.startswith("wamid."):
        return at(_address_of_message(text))
    if link := CHAT_LINK.fullmatch(text):
        text = f"+{link[1]}"
    readings = [at(address) for address in _readings(text)]
    known = next((subject for subject in readings if subject.is_known), None)
    # For a stranger we do not guess the country: an opt-out would block someone else.
    return known or at(typed.address(text))


def at(address: str) -> Subject:
    if phones.is_user_id(address):
        address = aliases.resolve([address])[address]
    addresses = frozenset(aliases.addresses_of(address))
    contacts = Contact.objects.filter(phone__in=addresses)
    return Subject(address, addresses, tuple(sorted(contacts, key=lambda c: c.phone != address)))


def _readings(text: str) -> list[str]:
    """People say their number without its country, which is most often that of one of ours."""
    regions = [settings.DEFAULT_REGION, *Number.objects.values_list("country", flat=True)]
    found = []
    for region in dict.fromkeys([*filter(None, regions), None]):
        with suppress(phones.PhoneError):
            found.append(phones.parse(text, region))
    return list(dict.fromkeys(found))


def _address_of_message(message_id: str) -> str:
    ours = Attempt.objects.filter(message_id=message_id).values_list("contact__phone", "address")
    theirs = Reply.objects.filter(message_id=message_id).values_list("contact__phone", "address")
    for phone, address in [*ours, *theirs]:
        if found := phone or address:
            return str(found)
    raise Refusal("No message with that id is on record. Try the person's number instead.")
