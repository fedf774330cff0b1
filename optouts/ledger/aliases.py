"""The several addresses of one person: phones, WhatsApp's forms of them, and user ids."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Length

from core.bulk import chunks, insert_rows, update_rows
from core.prepared import Prepared
from optouts.keyring import by_digest
from optouts.ledger import locking
from optouts.models import Alias, Consent, EntryKind
from whatsapp import phones
from whatsapp.phones import is_user_id

Pair = tuple[str, str]
FIELDS = ["address", "person", "target"]


def link(pairs: Iterable[Pair]) -> None:
    """Learn that each (alias, address) is one person, who then has the events of both."""
    wanted = dict.fromkeys(_phone_last(a, b) for a, b in pairs if a and b and a != b)
    for chunk in chunks(wanted, locking.CHUNK):
        resolved = resolve(address for pair in chunk for address in pair)
        if new := [(a, b) for a, b in chunk if resolved[a] != resolved[b]]:
            _link(new)


def resolve(addresses: Iterable[str]) -> dict[str, str]:
    """Each address's phone where we know it, else itself."""
    found = {address: address for address in addresses}
    for chunk in chunks(found, 5 * locking.CHUNK):
        by_key = by_digest(chunk)
        for key, target in _targets(by_key):
            found[by_key[key]] = target or by_key[key]
    return found


@Prepared
def _targets(keys: Collection[str]) -> QuerySet[Alias, tuple[str, str]]:
    return Alias.objects.filter(key__in=keys).values_list("key", "target")


def addresses_of(address: str) -> set[str]:
    """This address and the person's others, but for any that were erased."""
    rows = Consent.objects.filter(key__in=locking.keys_of(address)).exclude(address="")
    return {address, *rows.values_list("address", flat=True)}


@transaction.atomic
def separate(old: str, new: Iterable[str]) -> None:
    """Part a phone that was given up from its owner's new addresses, the phone among them first.

    Its next owner must not share a history with them.
    """
    new = list(dict.fromkeys(new))
    everyone = addresses_of(old)
    if everyone.isdisjoint(new):
        return
    with locking.locked([old]) as held:
        resolved = resolve(everyone)
        Alias.objects.filter(key__in=held.rows).delete()
        Consent.objects.filter(key__in=held.rows).exclude(address="").update(is_alias=False)
    link((one, new[0] if one in new else resolved[one]) for one in sorted(everyone))
    with locking.locked(everyone):
        pass  # Each side's events are folded again on leaving.


def link_short_forms() -> None:
    """Join what release 1.0 kept under an eight-digit number of Benin or Ivory Coast to its ten."""
    rows = Consent.objects.alias(length=Length("address")).filter(length=12)
    for code in ("+225", "+229"):
        short = resolve(rows.filter(address__startswith=code).values_list("address", flat=True))
        link((one, phones.address(one)) for one, target in short.items() if one == target)


def _phone_last(alias: str, address: str) -> Pair:
    return (address, alias) if is_user_id(address) and not is_user_id(alias) else (alias, address)


def _link(pairs: list[Pair]) -> None:
    with locking.locked(address for pair in pairs for address in pair) as held:
        targets = {key: alias.target for key, alias in held.aliases.items()}
        for alias, address in pairs:
            row, other = held.by_address[alias], held.by_address[address]
            if _parted(held.persons[other.key], held.persons[row.key]):
                continue
            held.merge(held.persons[other.key], held.persons[row.key])
            if other.address:
                row.address = row.address or (alias if is_user_id(alias) else "")
                _redirect(held.persons[row.key], targets, row, other)
            else:
                # A late status must not write down again who an erased person was.
                row.address, row.is_alias, targets[row.key] = "", True, ""
        _store(held, targets)


def _parted(one: locking.LockedPerson, other: locking.LockedPerson) -> bool:
    """Late news can still pair a user id with the phone that its owner has left."""
    if one is other or not (one.has_phone and other.has_phone):
        return False
    return any(event.kind == EntryKind.MOVED for event in (*one.events, *other.events))


def _redirect(
    person: locking.LockedPerson, targets: dict[str, str], row: Consent, other: Consent
) -> None:
    """Point `row`, and all that pointed at it, where `other` points. No chain is ever left."""
    old, new = targets.get(row.key) or row.address, targets.get(other.key) or other.address
    if not old or old == new:
        return
    if is_user_id(new) and not is_user_id(old):
        # A user id was replaced, and the phone that we knew for it still holds.
        moved, new = {new}, old
    else:
        # The phone that a user id used to have remains a phone in its own right.
        moved = {row.address, old} if is_user_id(old) else {row.address}
    for member in person.rows:
        if member.address and moved & {member.address, targets.get(member.key)}:
            targets[member.key] = new
            member.is_alias = is_user_id(member.address)


def _store(held: locking.LockedPeople, targets: dict[str, str]) -> None:
    new, changed = [], []
    for key, row in held.rows.items():
        values = (row.address, held.persons[key].key, targets.get(key, ""))
        if alias := held.aliases.get(key):
            alias.address, alias.person, alias.target = values
            changed.append(alias)
        elif values[1:] != (key, ""):
            new.append((key, *values))
    update_rows(changed, FIELDS)
    insert_rows(Alias, ["key", *FIELDS], new)
