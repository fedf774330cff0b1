"""Erasing a contact. `deliveries` calls this, and removes their messages itself."""

import re
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from contacts.models import Contact, Import, ImportedPerson, RowProblem, SeenPhone, Tagging, Word
from core import clock
from core.bulk import chunks, read_rows
from optouts.ledger import aliases
from optouts.ledger.erasure import forget

KEPT = {"id", "created_at", "erased_at"}
# A file may spell the front of a number otherwise than we do.
LAST_DIGITS = 8
_PADDING = bytes(set(range(256)) - set(b"0123456789,;\t\n"))


@transaction.atomic
def blank(contact: Contact) -> None:
    """Leave an empty row, so that campaign totals hold, and a hash that blocks the number."""
    locked = Contact.everyone.select_for_update(no_key=True).get(pk=contact.pk)
    if locked.phone:
        forget_imports(aliases.addresses_of(locked.phone), locked)
        forget(locked.phone)
    ImportedPerson.objects.filter(contact=locked).delete()
    empty([locked.pk])
    contact.refresh_from_db()


def empty(ids: Collection[int]) -> None:
    """Clear these contacts' rows, and block nobody."""
    Tagging.objects.filter(contact__in=ids).delete()
    Word.objects.filter(contact__in=ids).delete()
    _theirs("events", ids).delete()
    _theirs("deliveries", ids).exclude(event_id=None).update(event_values=None, link_url=None)
    rows = Contact.everyone.filter(pk__in=ids)
    rows.filter(erased_at=None).update(erased_at=clock.now())
    rows.update(
        **{f.name: f.get_default() for f in Contact._meta.concrete_fields if f.name not in KEPT}
    )


def _theirs(relation: str, ids: Collection[int]) -> QuerySet[Any]:
    """Rows of a higher package, which every way of emptying a contact must clear."""
    model: Any = Contact._meta.get_field(relation).related_model
    rows: QuerySet[Any] = model.objects.filter(contact__in=ids)
    return rows


def forget_imports(addresses: Collection[str], contact: Contact | None = None) -> None:
    """Remove the values kept for undo, the person's rejected rows, and uploads that have them."""
    ImportedPerson.objects.filter(address__in=addresses).delete()
    marks = [mark for a in addresses if len(mark := _digits(a)[-LAST_DIGITS:]) == LAST_DIGITS]
    # A row whose number is broken can still be theirs, by a full name or an email address.
    own = [contact.name, *map(str, contact.fields.values())] if contact else [""]
    words = {text.casefold() for text in own if "@" in text or (text == own[0] and " " in text)}
    theirs = [
        pk
        for pk, reason, cells in read_rows(
            RowProblem.objects.all(), ["id", "reason", "cells"], 2000
        )
        if any(mark in _digits("\n".join([reason, *cells])) for mark in marks)
        or not words.isdisjoint(cell.casefold() for cell in cells)
    ]
    for some in chunks(theirs, 5000):
        RowProblem.objects.filter(pk__in=some).delete()

    # A running import needs its file, which may hold opt-outs, and deletes it when it finishes.
    idle = Import.objects.filter(~Q(state=Import.State.RUNNING), pieces__number=0)
    for job in idle:
        if _upload_has(job, marks) and idle.filter(pk=job.pk).update(has_upload=False):
            job.pieces.all().delete()
    numbers = [int(address) for address in addresses if re.fullmatch(r"\+\d{1,18}", address)]
    SeenPhone.objects.filter(number__in=numbers).exclude(job__state=Import.State.RUNNING).delete()


def _upload_has(job: Import, marks: list[bytes]) -> bool:
    digits = b""
    for (data,) in read_rows(job.pieces.all(), ["data"], 8):
        digits = digits[-LAST_DIGITS:] + bytes(data).translate(None, _PADDING)
        if any(mark in digits for mark in marks):
            return True
    return False


def _digits(text: str) -> bytes:
    """Its digits, with what parts one cell from the next."""
    return text.encode(errors="ignore").translate(None, _PADDING)
