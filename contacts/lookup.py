"""Who is meant by a number that was typed on a page, in a command or to the API."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from contacts.models import Contact
from core.refusals import Refusal
from optouts import typed
from optouts.ledger import aliases, proof
from whatsapp import countries, phones


class AmbiguousNumber(Refusal):
    """It names no contact, since an API key that may not read them gets this message too."""

    def __init__(self, text: str, addresses: Iterable[str]) -> None:
        self.choices = sorted(map(PhoneChoice, addresses), key=lambda c: (not c.contact, c.address))
        super().__init__(
            f"{typed.digits(text)} could be {' or '.join(map(str, self.choices))}."
            " Give it with + and its country code."
        )


class PhoneChoice:
    def __init__(self, address: str) -> None:
        self.address, self.contact = address, contact_at(address)
        self.country = countries.names().get(phones.country(address), "no country")

    def __str__(self) -> str:
        return f"{self.address} ({self.country}, {'a' if self.contact else 'not a'} contact)"


def read_number(
    text: str,
    region: str = "",
    *,
    valid: bool = False,
    infer_country: bool = True,
    also_known: Callable[[set[str]], Iterable[str]] = lambda readings: (),
) -> str:
    """The address that the text names, or an `AmbiguousNumber` with those that it could name.

    With no country code and no `region`, it may be anyone we know whose number reads the same,
    or a valid number in `DEFAULT_REGION`. Turn `infer_country` off where a stranger could gain
    an opt-in or another person's details: a lone match abroad is then offered, not taken.
    Unless it must be `valid`, any plausible digits or a user id will do.
    """
    if not (region or typed.has_country(text)):
        readings = typed.readings(text)
        known = set(Contact.objects.filter(phone__in=readings).values_list("phone", flat=True))
        if infer_country and not known:
            known = {*proof.on_record(readings), *also_known(readings)}
        usual = set()
        with suppress(Refusal):
            usual.add(typed.phone(text))
        if others := {address for address in known - usual if address}:
            if usual or len(others) > 1 or not infer_country:
                raise AmbiguousNumber(text, usual | others)
            return others.pop()
    return typed.phone(text, region) if valid else typed.address(text, region)


def contact_at(address: str) -> Contact | None:
    """The contact with this address, or with another of the same person's."""
    theirs = Contact.objects.filter(phone__in=aliases.addresses_of(address))
    return min(theirs, key=lambda contact: contact.phone != address, default=None)


def unmatched_warning(address: str) -> str:
    """What to tell whoever entered an opt-out for this address, or "" if it is a contact's."""
    if contact_at(address):
        return ""
    problem = "matches no contact"
    if not phones.is_user_id(address):
        try:
            typed.phone(address)
        except Refusal:
            problem += ", and is not a valid phone number"
    return (
        f"{address} {problem}. The opt-out is kept, but if you meant one of your contacts,"
        " they will still get messages: check the digits and the country code."
    )
