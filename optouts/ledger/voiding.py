"""Taking back an import's events. Each stays in the ledger, with a later one that voids it."""

from collections.abc import Collection, Mapping

from core import clock
from core.bulk import insert_rows
from core.text import storable
from optouts.keyring import digest
from optouts.ledger import locking
from optouts.models import ConsentEvent, EntryKind, Notice, Source

COLUMNS = [
    *("key", "address", "voids", "fingerprint", "wording"),
    *("kind", "source", "actor", "at", "recorded_at"),
]


def void(fingerprints: Mapping[str, Collection[str]], *, actor: str, reason: str) -> None:
    """Void each address's events whose fingerprints start so. Doing it twice adds nothing."""
    now, reason = clock.now(), storable(reason)
    with locking.locked(fingerprints) as held:
        wanted: dict[locking.LockedPerson, tuple[str, ...]] = {}
        for address, starts in fingerprints.items():
            person = held.persons[digest(address)]
            wanted[person] = (*wanted.get(person, ()), *starts)
        voids, events = [], ConsentEvent.objects.not_voided().filter(key__in=held.rows)
        for pk, key, fingerprint in events.values_list("pk", "key", "fingerprint"):
            person, address = held.persons[key], held.rows[key].address
            if fingerprint.startswith(wanted.get(person, ())):
                person.events = [event for event in person.events if event.arrival != pk]
                voids.append((key, address, pk, f"void {pk}", reason if address else ""))
        rest = (EntryKind.VOID, Source.IMPORT, actor[:255], now, now)
        insert_rows(ConsentEvent, COLUMNS, [(*row, *rest) for row in voids])
        before = [(row, row.opted_in, row.updates) for row in held.rows.values() if row.address]
    lost = [row for row, full, updates in before if full > row.opted_in or updates > row.updates]
    insert_rows(Notice, ["address"], [(row.address,) for row in lost])
