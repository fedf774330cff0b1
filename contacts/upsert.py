"""Adds and updates many people at once, for imports and the API alike.

A blank never erases a value, and nothing here lifts an opt-out.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models.functions import Lower

from contacts import engagement, limits, plain_values
from contacts.details import NO_UPDATES, Details
from contacts.models import Contact, Tag, Tagging
from contacts.names import corrected_parts
from core import clock
from core.bulk import chunks, insert_rows, update_rows
from optouts import ledger
from optouts.ledger import LedgerEntry, Standing
from optouts.ledger.events import SavedEvent
from optouts.models import EntryKind, OptInScope, Scope, Source

VALUES = ["name", "fields", "plain_fields", "language", "time_zone"]
FIELD = "field:"


class Result(NamedTuple):
    created: bool
    opted_out: bool


@dataclass(slots=True)
class SaveEffect:
    """All that saving did to one person."""

    contact_id: int | None = None
    created: bool = False
    # What each changed value "was" and is "now". A field's name comes after `FIELD`.
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)
    checksum: str = ""
    # Whether each tag is new to them.
    tags: dict[int, bool] = field(default_factory=dict)
    events: tuple[SavedEvent, ...] = ()
    standing: Standing = field(default_factory=Standing)


def upsert(
    people: Sequence[Details], *, source: str, actor: str, date_order: str = ""
) -> list[Result]:
    """Save up to about a thousand people in one transaction, with a result for each, in order."""
    effects = save(merged(people), source=source, actor=actor, date_order=date_order)
    results = []
    for person in people:
        effect = effects[person.phone]
        results.append(Result(effect.created, effect.standing.scope is not None))
        effect.created = False
    return results


def save(
    people: Sequence[Details],
    *,
    source: str,
    actor: str,
    strangers: Sequence[Details] = (),
    date_order: str = "",
) -> dict[str, SaveEffect]:
    """Save distinct people. Of `strangers`, only the consent is recorded: they get no contact."""
    orders = plain_values.date_orders((person.fields for person in people), date_order)
    plain = {p.phone: plain_values.of_fields(p.fields, orders, {}) for p in people}
    with transaction.atomic():
        limits.note_field_names({key for person in people for key in person.fields})
        effects = _save_contacts(people, plain)
        _save_tags(people, effects)
        if dates := {person.phone: person.engagement for person in people if person.engagement}:
            for phone, moved in engagement.advance_dates(dates).items():
                effects[phone].changes |= moved
        changes = ledger.record(_entries([*people, *strangers], source, actor))
        ledger.recall(p.phone for p in people if effects[p.phone].created and not p.opt_in)
        for phone, standing in ledger.standings(effects.keys() - changes).items():
            effects[phone].standing = standing
    for phone, change in changes.items():
        effect = effects.get(phone) or effects.setdefault(phone, SaveEffect())
        effect.events, effect.standing = change.events, change.after
    return effects


def checksum(contact: Any) -> str:
    """Tells later whether a contact's values have changed, without keeping a copy of them."""
    values = (contact.name, sorted(contact.fields.items()), contact.language, contact.time_zone)
    return blake2b(ascii(values).encode(), digest_size=8).hexdigest()


def dry_run(people: Sequence[Details]) -> list[Result]:
    """What `upsert` would answer for these distinct people. Writes nothing."""
    numbers = [person.phone for person in people]
    known = set(Contact.everyone.filter(phone__in=numbers).values_list("phone", flat=True))
    standings = ledger.standings(numbers)
    return [
        Result(person.phone not in known, bool(person.opt_out or standings[person.phone].scope))
        for person in people
    ]


def merged(people: Iterable[Details]) -> list[Details]:
    """One account of each person."""
    by_phone: dict[str, Details] = {}
    for person in people:
        earlier = by_phone.get(person.phone)
        by_phone[person.phone] = earlier.then(person) if earlier else person
    return list(by_phone.values())


def _save_contacts(
    people: Sequence[Details], plain: dict[str, dict[str, str]]
) -> dict[str, SaveEffect]:
    rows = _lock([person.phone for person in people])
    # In one order, since an insert waits for another writer's insert of the same phone.
    missing = sorted((p for p in people if p.phone not in rows), key=lambda person: person.phone)
    now = clock.now()
    insert_rows(
        Contact,
        ["phone", *VALUES, "country", "number_zones", "created_at"],
        [
            (p.phone, p.name, p.fields, plain[p.phone], p.language, p.time_zone, *p.place, now)
            for p in missing
        ],
    )
    # Someone else may have added one of them first, and then that one is updated like the rest.
    added = _lock([person.phone for person in missing])
    rows |= added

    changed, effects = [], {}
    for person in people:
        row = rows[person.phone]
        old = (row.name, row.fields, row.plain_fields, row.language, row.time_zone)
        name, fields = person.name or row.name, row.fields | person.fields
        fields |= corrected_parts(row.name, name, row.fields, fields)
        kept = {
            key: value
            for key, value in row.plain_fields.items()
            if key not in person.fields or person.fields[key] == row.fields.get(key)
        }
        new = (
            name,
            fields,
            kept | plain[person.phone],
            person.language or row.language,
            person.time_zone or row.time_zone,
        )
        effect = effects[person.phone] = SaveEffect(
            row.id, person.phone in added and row.created_at == now
        )
        if new != old:
            contact = Contact(pk=row.id, **dict(zip(VALUES, new, strict=True)))
            changed.append(contact)
            effect.changes, row = _differences(row, contact), contact
        effect.checksum = checksum(row)
    update_rows(changed, VALUES)
    return effects


def _differences(old: Any, new: Contact) -> dict[str, dict[str, Any]]:
    found = {
        name: {"was": getattr(old, name), "now": getattr(new, name)}
        for name in ("name", "language", "time_zone")
    }
    for key, now in new.fields.items():
        was, plain = old.fields.get(key), old.plain_fields.get(key)
        found[FIELD + key] = {"was": was, "now": now, "plain": plain}
    return {name: change for name, change in found.items() if change["was"] != change["now"]}


def _lock(numbers: Collection[str]) -> dict[str, Any]:
    contacts = Contact.everyone.filter(phone__in=numbers).select_for_update(no_key=True)
    rows = contacts.order_by("pk").values_list("id", "phone", "created_at", *VALUES, named=True)
    return {str(row.phone): row for row in rows}


def _save_tags(people: Sequence[Details], effects: dict[str, SaveEffect]) -> None:
    tags: dict[str, int] = {}
    for names in chunks(dict.fromkeys(name for person in people for name in person.tags), 5000):
        tags |= _tag_ids(names)
    known = [effects[p.phone].contact_id for p in people if p.tags and not effects[p.phone].created]
    had = set(Tagging.objects.filter(contact__in=known).values_list("contact", "tag"))
    pairs = []
    for person in people:
        effect = effects[person.phone]
        effect.tags = {tags[n]: (effect.contact_id, tags[n]) not in had for n in person.tags}
        pairs += [(effect.contact_id, pk) for pk, is_new in effect.tags.items() if is_new]
    insert_rows(Tagging, ["contact", "tag"], sorted(pairs))


def _tag_ids(names: list[str]) -> dict[str, int]:
    """As `tagging.named`, for many at once: "VIP" is the tag "vip" if there is one."""
    ids = dict(Tag.objects.filter(name__in=names).values_list("name", "pk"))
    if missing := [name for name in names if name not in ids]:
        spellings = {name.lower(): name for name in reversed(missing)}
        alike = Tag.objects.alias(lower=Lower("name")).filter(lower__in=spellings)
        spellings |= {name.lower(): name for name in alike.values_list("name", flat=True)}
        insert_rows(Tag, ["name"], sorted((name,) for name in spellings.values()))
        found = dict(Tag.objects.filter(name__in=spellings.values()).values_list("name", "pk"))
        ids |= {name: found[spellings[name.lower()]] for name in missing}
    return ids


def _entries(people: Sequence[Details], source: str, actor: str) -> Iterator[LedgerEntry]:
    # An export shows WhatsApp's own stop as a marketing opt-out. To import that as one of ours
    # would keep the person out after they resume.
    standings = ledger.standings(
        person.phone
        for person in people
        if source == Source.IMPORT and person.opt_out and person.opt_out.scope == Scope.MARKETING
    )
    stopped_in_whatsapp = {phone for phone, standing in standings.items() if standing.meta}
    for person in people:
        phone = person.phone
        if yes := person.opt_in:
            proof = (yes.at, yes.origin, yes.wording, actor)
            yield LedgerEntry(phone, EntryKind.OPT_IN, source, "", *proof)
        if person.withdraws or person.updates:
            yield from _scoped_entries(person, source, actor)
        if (stop := person.opt_out) and (
            stop.scope == Scope.ALL or phone not in stopped_in_whatsapp
        ):
            yield LedgerEntry(phone, EntryKind.OPT_OUT, source, stop.scope, stop.at, actor=actor)


def _scoped_entries(person: Details, source: str, actor: str) -> Iterator[LedgerEntry]:
    phone, updates = person.phone, OptInScope.UPDATES.value
    if person.updates and (yes := person.updates.opt_in):
        proof = (yes.at, yes.origin, yes.wording, actor)
        yield LedgerEntry(phone, EntryKind.OPT_IN, source, updates, *proof)
    if person.updates == NO_UPDATES:
        scope = "" if person.withdraws else updates
        yield LedgerEntry(phone, EntryKind.WITHDRAW, source, scope, actor=actor)
    elif person.withdraws:
        yield LedgerEntry(phone, EntryKind.WITHDRAW, source, Scope.MARKETING.value, actor=actor)
