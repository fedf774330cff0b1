"""Whom an import added and changed, and what its undo did, in words."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, QuerySet

from contacts.engagement import DATES
from contacts.imports.records import CONTACT, NO, OPT_IN, TAG, of_kind
from contacts.models import Import, ImportedPerson, Tag
from contacts.upsert import FIELD
from core.formatting import stamp

Fate = ImportedPerson.Fate
FOR_CONTACTS: dict[str, str] = {
    Fate.REMOVED: "Removed",
    Fate.RESTORED: "Put back",
    Fate.KEPT: "Kept (messaged, changed since, or in another import)",
}
FOR_OPT_OUTS: dict[str, str] = {
    Fate.RESTORED: "No longer blocked",
    Fate.KEPT: "Still blocked by another opt-out",
}


def affected(job: Import) -> QuerySet[ImportedPerson]:
    return job.people.exclude(added="", changes__isnull=True, fate="").select_related("contact")


def described(job: Import, rows: list[ImportedPerson]) -> list[tuple[ImportedPerson, list[str]]]:
    tags = Tag.objects.in_bulk({int(pk) for row in rows for pk in of_kind(row.added, TAG)})
    return [(row, list(_what_it_did(job, row, tags))) for row in rows]


def undo_summary(job: Import) -> str:
    counts = dict(job.people.values_list("fate").annotate(Count("pk")))
    fates = _fates(job).items()
    return " ".join(f"{words}: {counts[fate]:,}." for fate, words in fates if fate in counts)


def _fates(job: Import) -> dict[str, str]:
    return FOR_OPT_OUTS if job.is_opt_outs else FOR_CONTACTS


def _what_it_did(job: Import, row: ImportedPerson, tags: dict[int, Tag]) -> Iterator[str]:
    if row.fate:
        yield _fates(job)[row.fate]
        return
    if CONTACT in row.added.split():
        yield "Added"
    for name, change in (row.changes or {}).items():
        was, now = change["was"], change["now"]
        if name in DATES:
            was, now = (text and stamp(datetime.fromisoformat(text)) for text in (was, now))
            name = name.removesuffix("_at")
        label = name.removeprefix(FIELD).replace("_", " ").capitalize()
        yield f"{label}: {was or 'blank'} → {now}"
    if names := [tags[pk].name for pk in map(int, of_kind(row.added, TAG)) if pk in tags]:
        yield f"Tagged {', '.join(names)}"
    if OPT_IN in row.added:
        yield "Opt-in recorded"
    if NO in row.added:
        yield "Opt-out recorded" if job.is_opt_outs else "Their no recorded"
