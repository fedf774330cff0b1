"""Writing down what an import did to each person, so that it can be listed and undone."""

from collections.abc import Mapping

from contacts.models import Import, ImportedPerson
from contacts.upsert import SaveEffect
from core.bulk import insert_rows, update_rows
from optouts.models import EntryKind

# What an import can give someone. All but the first are followed by which one: "tag:7".
CONTACT, TAG, OPT_IN, NO = "contact", "tag:", "yes:", "no:"
FIELDS = ["added", "repeated", "changes", "checksum"]


def keep(job: Import, effects: Mapping[str, SaveEffect]) -> None:
    if not job.is_recorded:
        return
    earlier = {row.address: row for row in job.people.filter(address__in=effects)}
    new = []
    for address, effect in effects.items():
        added, repeated = _gifts(effect)
        if row := earlier.get(address):
            added |= set(row.added.split())
            row.added, row.repeated = join(added), join({*repeated, *row.repeated.split()} - added)
            first = row.changes or {}
            for name, change in effect.changes.items():
                first[name] = first.get(name, change) | {"now": change["now"]}
            row.changes, row.checksum = first or None, effect.checksum or row.checksum
            row.contact_id = effect.contact_id or row.contact_id
        else:
            values = (join(added), join(repeated), effect.changes or None, effect.checksum)
            new.append((job.pk, address, effect.contact_id, *values))
    insert_rows(ImportedPerson, ["job", "address", "contact", *FIELDS], new)
    update_rows(earlier.values(), ["contact", *FIELDS])


def join(gifts: set[str]) -> str:
    return " ".join(sorted(gifts))


def of_kind(gifts: str, kind: str) -> list[str]:
    return [gift.removeprefix(kind) for gift in gifts.split() if gift.startswith(kind)]


def _gifts(effect: SaveEffect) -> tuple[set[str], set[str]]:
    """Those that are new, and those that the person had already."""
    gifts = [(f"{TAG}{pk}", is_new) for pk, is_new in effect.tags.items()]
    if effect.contact_id:
        gifts.append((CONTACT, effect.created))
    for event in effect.events:
        kind = OPT_IN if event.kind == EntryKind.OPT_IN else NO
        gifts.append((kind + event.fingerprint, event.is_new))
    added = {gift for gift, is_new in gifts if is_new}
    return added, {gift for gift, _ in gifts} - added
