"""Keeps what a person wrote before they were erased from being stored after it."""

from collections.abc import Sequence
from datetime import datetime

from contacts.models import Contact
from deliveries.sending import people
from deliveries.sending.arrivals import Arrival
from optouts import ledger
from optouts.ledger import aliases, erasure
from optouts.models import EntryKind, Scope, Source
from whatsapp import phones
from whatsapp.events import IdentityChange, Message, Personal, Signup

WORDING = "WhatsApp says that this is someone who was erased under another address."


def without_erased(arrivals: Sequence[Arrival[Personal]]) -> list[Arrival[Personal]]:
    """A STOP among those dropped is not lost: erasure is a later and wider opt-out."""
    # Changes of number first, since they say who else is erased.
    arrivals = [a for a in arrivals if not _is_move_of_erased(a)]
    said = [a.event for a in arrivals if isinstance(a.event, Message | Signup)]
    erased_at = erasure.erased_at({*map(_address, said), *(event.user_id for event in said)})
    kept = []
    for arrival in arrivals:
        event = arrival.event
        if isinstance(event, Message | Signup) and _predates(
            arrival, erased_at.get(_address(event)) or erased_at.get(event.user_id)
        ):
            if _address(event) not in erased_at:
                _block(_address(event), arrival)
            # Only as hashes, so that the block holds under their user id too.
            aliases.link([(event.user_id, _address(event))])
        else:
            kept.append(arrival)
    return kept


def _is_move_of_erased(arrival: Arrival[Personal]) -> bool:
    """If so, the block is all that follows them to their new number."""
    if not isinstance(event := arrival.event, IdentityChange):
        return False
    old, new = people.address_of(event.old), people.address_of(event.new)
    erased_at = erasure.erased_at({old, new, event.old_user_id})
    if not _predates(arrival, erased_at.get(old) or erased_at.get(event.old_user_id)):
        return False
    if not _predates(arrival, erased_at.get(new)):
        _block(new, arrival)
    aliases.link([(event.new_user_id, new)])
    return True


def _block(address: str, arrival: Arrival[Personal]) -> None:
    """Another address of someone erased. A contact there is left for an admin to erase."""
    if Contact.objects.filter(phone=address).exists():
        at = arrival.event.at or arrival.received_at
        stop = ledger.LedgerEntry(
            address, EntryKind.OPT_OUT, Source.META, Scope.ALL, at, wording=WORDING
        )
        ledger.record([stop])
    else:
        erasure.forget(address)


def _address(event: Message | Signup) -> str:
    given = event.phone or event.user_id
    return phones.address(given) if phones.long_forms(given) else given


def _predates(arrival: Arrival[Personal], erased_at: datetime | None) -> bool:
    if erased_at is None:
        return False
    # WhatsApp's times are whole seconds, and it may deliver a message again days later.
    said_at = arrival.event.at or arrival.received_at
    return arrival.received_at <= erased_at or said_at < erased_at.replace(microsecond=0)
