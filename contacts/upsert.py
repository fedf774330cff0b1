"""Adds and updates many people at once, for imports and the API alike.

A blank never erases a value, and nothing here lifts an opt-out.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone

from contacts import limits, plain_values
from contacts.details import Details
from contacts.models import Contact, Tag, Tagging
from contacts.names import corrected_parts
from core.bulk import chunks, insert_rows, update_rows
from optouts import ledger
from optouts.ledger import Entry
from optouts.models import Kind, Scope, Source

VALUES = ["name", "fields", "plain_fields", "language", "time_zone"]


class Result(NamedTuple):
    created: bool
    opted_out: bool


def upsert(
    people: Sequence[Details],
    *,
    source: str,
    actor: str,
    strangers: Sequence[Details] = (),
    date_order: str = "",
) -> list[Result]:
    """Save up to about a thousand people in one transaction, with a result for each, in order.

    Of `strangers`, only the consent is recorded: they get no contact.
    """
    distinct = merged(people)
    orders = plain_values.date_orders((person.fields for person in distinct), date_order)
    plain = {p.phone: plain_values.of_fields(p.fields, orders, {}) for p in distinct}
    with transaction.atomic():
        limits.note_field_names({key for person in distinct for key in person.fields})
        ids, created = _save_contacts(distinct, plain)
        _save_tags(distinct, ids)
        changes = ledger.record(_entries([*distinct, *strangers], source, actor))
        ledger.recall(p.phone for p in distinct if p.phone in created and not p.opt_in)
        standings = ledger.standings(phone for phone in ids if phone not in changes)
    standings |= {phone: change.after for phone, change in changes.items()}
    results = []
    for person in people:
        results.append(Result(person.phone in created, standings[person.phone].scope is not None))
        created.discard(person.phone)
    return results


def foresee(people: Sequence[Details]) -> list[Result]:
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
) -> tuple[dict[str, int], set[str]]:
    """Each phone's contact id, and the phones that are new."""
    rows = _lock([person.phone for person in people])
    # In one order, since an insert waits for another writer's insert of the same phone.
    missing = sorted((p for p in people if p.phone not in rows), key=lambda person: person.phone)
    now = timezone.now()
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

    changed = []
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
        if new != old:
            changed.append(Contact(pk=row.id, **dict(zip(VALUES, new, strict=True))))
    update_rows(changed, VALUES)
    ids = {phone: row.id for phone, row in rows.items()}
    return ids, {phone for phone, row in added.items() if row.created_at == now}


def _lock(numbers: Collection[str]) -> dict[str, Any]:
    contacts = Contact.everyone.filter(phone__in=numbers).select_for_update(no_key=True)
    rows = contacts.order_by("pk").values_list("id", "phone", "created_at", *VALUES, named=True)
    return {str(row.phone): row for row in rows}


def _save_tags(people: Sequence[Details], ids: dict[str, int]) -> None:
    tags: dict[str, int] = {}
    for names in chunks(dict.fromkeys(name for person in people for name in person.tags), 5000):
        tags |= _tag_ids(names)
    pairs = {(ids[person.phone], tags[name]) for person in people for name in person.tags}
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


def _entries(people: Sequence[Details], source: str, actor: str) -> Iterator[Entry]:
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
            yield Entry(phone, Kind.OPT_IN, source, "", yes.at, yes.origin, yes.wording, actor)
        if person.withdraws:
            yield Entry(phone, Kind.WITHDRAW, source, actor=actor)
        if (stop := person.opt_out) and (
            stop.scope == Scope.ALL or phone not in stopped_in_whatsapp
        ):
            yield Entry(phone, Kind.OPT_OUT, source, stop.scope, stop.at, actor=actor)
