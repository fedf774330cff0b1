"""What we can show of one person's consent. `optouts/proof.html` draws it."""

from collections.abc import Iterable
from dataclasses import dataclass

from optouts import ledger
from optouts.keyring import by_digest
from optouts.ledger import aliases, locking
from optouts.ledger.rules import PastEvent, Standing, fold, proof_of_opt_in, stops_in_force
from optouts.models import Consent, ConsentEvent, Source


@dataclass(frozen=True)
class ConsentProof:
    address: str
    other_addresses: list[str]
    standing: Standing
    events: list[ConsentEvent]
    agreed: ConsentEvent | None
    stops: list[PastEvent]

    @property
    def was_erased(self) -> bool:
        return any(event.source == Source.ERASURE for event in self.events)


def of(address: str) -> ConsentProof:
    events = [locking.event_of(row) for row in ledger.history(address).not_voided()]
    rows = {row.pk: row for row in ledger.history(address)}
    agreed = proof_of_opt_in(events)
    return ConsentProof(
        address=address,
        other_addresses=sorted(aliases.addresses_of(address) - {address}),
        standing=fold(events),
        events=list(rows.values()),
        agreed=rows[agreed.arrival] if agreed else None,
        stops=stops_in_force(events),
    )


def on_record(addresses: Iterable[str]) -> list[str]:
    """Those of the addresses that the ledger knows. It goes by hash, so the erased count too."""
    by_key = by_digest(addresses)
    keys = Consent.objects.filter(key__in=by_key).values_list("key", flat=True)
    return [by_key[key] for key in keys]
