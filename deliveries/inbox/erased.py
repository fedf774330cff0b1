"""Keeps what a person wrote before they were erased from being stored after it."""

from collections.abc import Sequence
from datetime import datetime

from deliveries.sending.arrivals import Arrival
from optouts.ledger import aliases, erasure
from whatsapp import phones
from whatsapp.events import Message, Personal, Signup


def without_erased(arrivals: Sequence[Arrival[Personal]]) -> list[Arrival[Personal]]:
    """A STOP among those dropped is not lost: erasure is a later and wider opt-out."""
    said = [a.event for a in arrivals if isinstance(a.event, Message | Signup)]
    erased_at = erasure.erased_at({_address(event) for event in said})
    kept = []
    for arrival in arrivals:
        event = arrival.event
        if isinstance(event, Message | Signup) and _predates(
            arrival, erased_at.get(_address(event))
        ):
            # Only as hashes, so that the block holds under their user id too.
            aliases.link([(event.user_id, _address(event))])
        else:
            kept.append(arrival)
    return kept


def _address(event: Message | Signup) -> str:
    given = event.phone or event.user_id
    return phones.address(given) if phones.long_forms(given) else given


def _predates(arrival: Arrival[Personal], erased_at: datetime | None) -> bool:
    if erased_at is None:
        return False
    # WhatsApp's times are whole seconds, and it may deliver a message again days later.
    said_at = arrival.event.at or arrival.received_at
    return arrival.received_at <= erased_at or said_at < erased_at.replace(microsecond=0)
