"""How much is stored about a contact, over any number of imports and calls.

Within these limits, every contact fits a row of an export, and that row imports back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from contacts.models import Contact, FieldName, Tag, Tagging
from core.bulk import chunks, insert_rows
from core.refusals import Refusal

# For one contact.
MOST_FIELDS = 500
MOST_TEXT = 100_000
MOST_TAGS = 300
# For all of them together.
MOST_FIELD_NAMES = 1000
MOST_TAG_NAMES = 10_000


class ContactValues(Protocol):
    phone: str
    fields: dict[str, str]
    tags: tuple[str, ...]


def check_fields(fields: Mapping[str, str], before: Mapping[str, str] | None = None) -> None:
    """Someone who was stored past a limit can still be changed, but cannot grow."""
    if len(fields) > MOST_FIELDS and len(fields) > len(before or {}):
        raise Refusal(
            f"A contact can have {MOST_FIELDS} fields at most, and this makes {len(fields):,}."
        )
    if (text := _text(fields)) > MOST_TEXT and text > _text(before or {}):
        raise Refusal(
            f"A contact's fields can hold {MOST_TEXT:,} characters in all, and this makes {text:,}."
        )


def check_tags(count: int, before: int = 0) -> None:
    if count > max(MOST_TAGS, before):
        raise Refusal(f"A contact can have {MOST_TAGS} tags at most, and this makes {count:,}.")


def check_new_names(fields: Collection[str] = (), tags: Collection[str] = ()) -> None:
    _Names(fields, tags).take(fields, tags)


def note_field_names(names: Iterable[str]) -> None:
    insert_rows(FieldName, ["name"], [(name,) for name in sorted(names)])


def refusals(people: Sequence[ContactValues]) -> list[str]:
    """For each in turn, why it cannot be added to what is stored and to those before it, or ""."""
    names = _Names({k for p in people for k in p.fields}, {t for p in people for t in p.tags})
    with_fields = Contact.objects.filter(phone__in={p.phone for p in people if p.fields})
    fields = dict(with_fields.values_list("phone", "fields"))
    tags: dict[str | None, set[str]] = defaultdict(set)
    taggings = Tagging.objects.filter(contact__phone__in={p.phone for p in people if p.tags})
    for phone, name in taggings.values_list("contact__phone", "tag__name"):
        tags[phone].add(name.lower())

    reasons = []
    for person in people:
        old_fields, old_tags = fields.get(person.phone, {}), tags[person.phone]
        new_fields, new_tags = old_fields | person.fields, {*old_tags, *map(str.lower, person.tags)}
        try:
            check_fields(new_fields, old_fields)
            check_tags(len(new_tags), len(old_tags))
            names.take(person.fields, person.tags)
        except Refusal as refusal:
            reasons.append(str(refusal))
        else:
            fields[person.phone], tags[person.phone] = new_fields, new_tags
            reasons.append("")
    return reasons


def field_names(contacts: QuerySet[Contact]) -> list[str]:
    """Every field that any of these contacts has."""
    # The ORM cannot list a JSON column's keys, and Python would have to load every contact.
    each = "json_each(c.fields)"
    if connection.vendor == "postgresql":
        each = "jsonb_object_keys(c.fields) AS key"
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        rows, parameters = contacts.order_by().values("fields").query.sql_with_params()
        cursor.execute(f"SELECT DISTINCT key FROM ({rows}) AS c, {each}", parameters)
        return sorted(key for (key,) in cursor.fetchall())
    return []


def free_field_names() -> None:
    """Only near the limit, as it reads every contact."""
    if FieldName.objects.count() > MOST_FIELD_NAMES - MOST_FIELDS:
        forget_unused_field_names()


def forget_unused_field_names() -> None:
    noted = set(FieldName.objects.values_list("name", flat=True))
    for names in chunks(noted.difference(field_names(Contact.objects.all())), 5000):
        FieldName.objects.filter(name__in=names).delete()


class _Names:
    """Which of some field and tag names are new, and how many more of each there is room for."""

    def __init__(self, fields: Collection[str], tags: Collection[str]) -> None:
        self.new_fields, self.new_tags = set(fields), {tag.lower() for tag in tags}
        for names in chunks(fields, 5000):
            known = FieldName.objects.filter(name__in=names)
            self.new_fields -= set(known.values_list("name", flat=True))
        self.field_room = MOST_FIELD_NAMES - FieldName.objects.count() if self.new_fields else 0
        self.tag_room = MOST_TAG_NAMES - Tag.objects.count() if tags else 0
        if len(self.new_tags) > self.tag_room:
            self.new_tags -= {name.lower() for name in Tag.objects.values_list("name", flat=True)}

    def take(self, fields: Iterable[str], tags: Iterable[str]) -> None:
        fields = self.new_fields.intersection(fields)
        tags = self.new_tags.intersection(map(str.lower, tags))
        if fields and len(fields) > self.field_room:
            raise Refusal(
                f"There is no room for a new field, such as “{min(fields)[:40]}”: all contacts"
                f" together can have {MOST_FIELD_NAMES:,} different ones."
            )
        if tags and len(tags) > self.tag_room:
            raise Refusal(
                f"There is no room for a new tag, such as “{min(tags)[:40]}”: the limit is"
                f" {MOST_TAG_NAMES:,} tags. Delete some that you no longer use."
            )
        self.new_fields -= fields
        self.new_tags -= tags
        self.field_room -= len(fields)
        self.tag_room -= len(tags)


def _text(fields: Mapping[str, str]) -> int:
    return sum(map(len, fields)) + sum(len(str(value)) for value in fields.values())
