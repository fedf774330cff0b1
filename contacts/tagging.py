"""Putting tags on people and taking them off, a chunk at a time."""

from collections.abc import Iterable

from django.db import transaction

from contacts.models import Contact, Tag, Tagging
from core.bulk import chunks, insert_rows
from core.refusals import Refusal
from core.text import storable

CHUNK = 5000
LONGEST = 100


def find(name: str) -> Tag | None:
    """The tag of this name, in whatever case it was typed."""
    name = tidy(name)
    return Tag.objects.filter(name=name).first() or Tag.objects.filter(name__iexact=name).first()


def named(name: str) -> Tag:
    """The tag of this name, made if it is new."""
    name = tidy(name)
    if not name:
        raise Refusal("A tag needs a name.")
    if len(name) > LONGEST:
        raise Refusal(f"A tag's name can have {LONGEST} characters at most.")
    return find(name) or Tag.objects.get_or_create(name=name)[0]


def tag(contact_ids: Iterable[int], name: str) -> int:
    """Tag these people, and say how many of them did not have the tag before."""
    label, added = named(name), 0
    for chunk in chunks(contact_ids, CHUNK):
        with transaction.atomic():
            lacking = Contact.objects.filter(pk__in=chunk).exclude(tags=label)
            rows = [(pk, label.pk) for pk in lacking.values_list("pk", flat=True)]
            insert_rows(Tagging, ["contact", "tag"], rows)
        added += len(rows)
    return added


def untag(contact_ids: Iterable[int], name: str) -> int:
    """Take a tag off these people, and say how many of them had it."""
    label = find(name)
    if label is None:
        raise Refusal(f"There is no tag “{tidy(name)}”.")
    return sum(
        Tagging.objects.filter(tag=label, contact__in=chunk).delete()[0]
        for chunk in chunks(contact_ids, CHUNK)
    )


def tidy(name: str) -> str:
    return " ".join(storable(name).split())
