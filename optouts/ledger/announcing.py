"""Tells the outbox who has opted in or out."""

from collections.abc import Sequence

from core.outbox import publishing
from optouts.keyring import digest
from optouts.models import Alias, Consent
from whatsapp.phones import is_user_id

OPTED_IN, OPTED_OUT = "contact.opted_in", "contact.opted_out"


def announce(changes: Sequence[tuple[str, Consent]]) -> None:
    """One event for each person, though the row of each of their addresses has changed."""
    if not (wanted := [(type, row) for type, row in changes if publishing.is_wanted(row)]):
        return
    aliases = Alias.objects.filter(key__in=[row.key for _, row in wanted]).exclude(target="")
    others = set(aliases.values_list("key", flat=True))
    publishing.publish(
        publishing.OutgoingEvent(type, subject(row.address), who(row.address) | _details(type, row))
        for type, row in wanted
        if row.key not in others
    )


def subject(address: str) -> str:
    """What an event about this person is filed under: their key in the ledger."""
    return digest(address)


def who(address: str) -> dict[str, str | None]:
    return {"phone": None, "user_id": address} if is_user_id(address) else {"phone": address}


def _details(type: str, row: Consent) -> dict[str, str | None]:
    if type == OPTED_IN:
        return {}
    return {"scope": str(row.scope), "source": str(row.source), "campaign": row.campaign or None}
