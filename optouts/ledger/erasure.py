"""Forgetting who someone was while still refusing to message them."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction

from core import clock
from core.outbox import publishing
from optouts import ledger
from optouts.keyring import by_digest, digest
from optouts.ledger import aliases, locking
from optouts.models import Alias, ConsentEvent, EntryKind, Notice, Review, Scope, Source


def erased_at(addresses: Iterable[str]) -> dict[str, datetime]:
    """When each was last erased, if ever, under any of the person's addresses."""
    by_key = by_digest(addresses)
    owners = locking.owners_around(by_key)
    erasures = ConsentEvent.objects.filter(
        key__in={*by_key, *owners, *owners.values()}, source=Source.ERASURE
    )
    times = erasures.order_by("pk").values_list("key", "recorded_at")
    last = {owners.get(key, key): at for key, at in times}
    return {
        address: at for key, address in by_key.items() if (at := last.get(owners.get(key, key)))
    }


def erased_since(addresses: Iterable[str], moment: datetime) -> set[str]:
    # Each erasure is an opt-out, so one indexed row usually spares an import the search.
    latest = ConsentEvent.objects.filter(kind=EntryKind.OPT_OUT).order_by("pk").last()
    if latest is None or latest.recorded_at <= moment:
        return set()
    return {address for address, at in erased_at(addresses).items() if at > moment}


@transaction.atomic
def forget(address: str) -> None:
    """Blank the person's addresses and words. The keyed hashes stay, under an opt-out."""
    now = clock.now()
    # The proof of their opt-in is about to go, so the opt-in must go with it.
    ledger.record(
        [
            ledger.LedgerEntry(address, EntryKind.WITHDRAW, Source.ERASURE, at=now),
            ledger.LedgerEntry(address, EntryKind.OPT_OUT, Source.ERASURE, Scope.ALL, at=now),
        ]
    )
    addresses = aliases.addresses_of(address)
    with locking.locked([address]) as held:
        for row in held.rows.values():
            row.address, row.is_alias = "", row.key != digest(address)
        ConsentEvent.objects.filter(key__in=held.rows).update(address="", origin="", wording="")
        Alias.objects.filter(key__in=held.rows).update(address="", target="")
    publishing.forget(held.rows)
    Review.objects.filter(key__in=held.rows).delete()
    Notice.objects.filter(address__in=addresses).delete()
