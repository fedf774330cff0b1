"""Undoing an import, a few hundred people at a time.

What another import also gave is not taken back. It passes to that import, and goes with its undo.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import PROTECT

from contacts import engagement, erasure, limits, upsert
from contacts.imports.records import CONTACT, FIELDS, NO, OPT_IN, TAG, join, of_kind
from contacts.models import Contact, Import, ImportedPerson, Tagging
from core import audit, clock
from core.bulk import update_rows
from core.refusals import Refusal
from optouts import ledger
from optouts.ledger.voiding import void

State, Fate = Import.State, ImportedPerson.Fate
PEOPLE = 250
NOT_RECORDED = "This import cannot be undone: release 1.0 kept no record of what it changed."


def start(job: Import, actor: audit.Actor, reason: str = "") -> None:
    """Hand the undo to the workers. Asking twice changes nothing."""
    if job.state == State.DRAFT:
        raise Refusal("This import has not started, so there is nothing to undo.")
    if not job.is_recorded:
        raise Refusal(NOT_RECORDED)
    if job.is_opt_outs and not (job.undone_by or reason.strip()):
        raise Refusal("Write down why these opt-outs are being taken back (--reason).")
    same, now = Import.objects.filter(pk=job.pk), clock.now()
    with transaction.atomic():
        if same.filter(undone_by="").update(
            state=State.UNDOING,
            undone_by=str(actor),
            undo_reason=reason.strip()[: ledger.LONGEST_TEXT],
            has_upload=False,
        ):
            audit.log(actor, job, "Undid the import.")
        same.filter(state=State.UNDOING).update(stop_reason="", failures=0, changed_at=now)
    job.refresh_from_db()


def advance(job: Import) -> Import:
    """Undo the next people, and return the job as it then is."""
    job = _undo_next(job)
    if job.state == State.UNDONE and not job.is_opt_outs:
        limits.forget_unused_field_names()  # So that a segment that names one says so.
    return job


@transaction.atomic
def _undo_next(job: Import) -> Import:
    # Two undos at once could each leave something to the other.
    undoing = Import.objects.filter(state=State.UNDOING).order_by("pk")
    current = {one.pk: one for one in undoing.select_for_update(no_key=True)}.get(job.pk)
    if current is None:
        return Import.objects.get(pk=job.pk)
    rows = list(current.people.filter(pk__gt=current.undo_place).order_by("pk")[:PEOPLE])
    _undo(current, rows)
    current.undo_place = rows[-1].pk if rows else current.undo_place
    current.changed_at = clock.now()
    if len(rows) < PEOPLE:
        current.state = State.UNDONE
    current.save()
    return current


def _undo(job: Import, rows: list[ImportedPerson]) -> None:
    theirs = Contact.objects.filter(pk__in=[row.contact_id for row in rows if row.contact_id])
    contacts = {one.pk: one for one in theirs.select_for_update(no_key=True).order_by("pk")}
    # A contact import's opt-outs and withdrawals stay, and stay its own.
    taken = (NO,) if job.is_opt_outs else (CONTACT, TAG, OPT_IN)
    _pass_on(job, rows, taken)

    _void_events(job, rows, contacts)
    present = {row.contact_id: row for row in rows if row.contact_id in contacts}
    still_tagged = _untag(present)
    created = [pk for pk, row in present.items() if CONTACT in row.added.split()]
    standings = ledger.standings(contacts[pk].value("phone") for pk in created)
    gone = _remove(
        {
            pk: contacts[pk]
            for pk in created
            if pk not in still_tagged
            and contacts[pk].phone == present[pk].address
            and not standings[present[pk].address].agrees(marketing=False)
            and upsert.checksum(contacts[pk]) == present[pk].checksum
        }
    )
    restored = [contacts[pk] for pk in present.keys() - gone if _restore(contacts[pk], present[pk])]
    update_rows(restored, [*upsert.VALUES, *engagement.DATES])

    blocks = ledger.standings(row.address for row in rows if job.is_opt_outs)
    for row in rows:
        if row.contact_id in gone:
            row.fate = Fate.REMOVED
        elif row.contact_id in created or (job.is_opt_outs and blocks[row.address].scope):
            row.fate = Fate.KEPT
        row.fate = row.fate or Fate.RESTORED
        row.added, row.repeated = (
            join({gift for gift in gifts.split() if not gift.startswith(taken)})
            for gifts in (row.added, row.repeated)
        )
        row.changes, row.checksum = None, ""
    update_rows(rows, [*FIELDS, "fate"])


def _pass_on(job: Import, rows: list[ImportedPerson], taken: tuple[str, ...]) -> None:
    by_address = {row.address: row for row in rows}
    others = list(ImportedPerson.objects.filter(address__in=by_address).exclude(job=job))
    for other in sorted(others, key=lambda other: other.pk):
        row = by_address[other.address]
        ours, repeated = set(row.added.split()), set(other.repeated.split())
        if shared := {gift for gift in ours & repeated if gift.startswith(taken)}:
            row.added, other.repeated = join(ours - shared), join(repeated - shared)
            other.added = join(shared.union(other.added.split()))
            row.fate = Fate.KEPT
        # Undoing the later import must not bring back this one's value.
        for name, later in (other.changes or {}).items():
            change = (row.changes or {}).get(name)
            if change and other.pk > row.pk and later["was"] == change["now"]:
                later |= change | {"now": later["now"]}
    update_rows(others, FIELDS)


def _void_events(job: Import, rows: list[ImportedPerson], contacts: dict[int, Contact]) -> None:
    events: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if own := of_kind(row.added, NO if job.is_opt_outs else OPT_IN):
            events[row.address] += own
            contact = contacts.get(row.contact_id or 0)
            if contact and contact.phone != row.address:
                # The opt-in followed them to a new number, with the same words and another time.
                events[contact.value("phone")] += [fingerprint[:16] for fingerprint in own]
    void(events, actor=job.undone_by, reason=job.undo_reason)


def _untag(rows: dict[int, ImportedPerson]) -> set[int]:
    """Take off the import's tags, and say who has others."""
    added, tagged = [], set()
    taggings = Tagging.objects.filter(contact__in=rows)
    for pk, contact_id, tag_id in taggings.values_list("pk", "contact", "tag"):
        if str(tag_id) in of_kind(rows[contact_id].added, TAG):
            added.append(pk)
        else:
            tagged.add(contact_id)
    Tagging.objects.filter(pk__in=added).delete()
    return tagged


def _remove(contacts: dict[int, Contact]) -> set[int]:
    """Remove those with whom no message has passed, and say who they were."""
    used = {
        relation.name: _referred_to(relation, contacts)
        for relation in Contact._meta.related_objects
        if relation.on_delete is PROTECT
    }
    enrolled = used.pop("deliveries")
    gone = set(contacts).difference(*used.values())
    erasure.empty(gone & enrolled)  # A campaign's totals count them.
    Contact.everyone.filter(pk__in=gone - enrolled).delete()
    return gone


def _referred_to(relation: Any, ids: Collection[int]) -> set[int]:
    rows = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": ids})
    return set(rows.values_list(relation.field.name, flat=True))


def _restore(contact: Contact, row: ImportedPerson) -> bool:
    """Put back each value that is still as the import left it. Says whether it changed any."""
    changes = row.changes or {}
    if changes.keys() & engagement.DATES:
        engagement.restore_dates(contact, changes)
    for name in changes.keys() - engagement.DATES:
        change = changes[name]
        key = name.removeprefix(upsert.FIELD)
        if key == name:
            if getattr(contact, name) == change["now"]:
                setattr(contact, name, change["was"])
        elif contact.fields.get(key) == change["now"]:
            for values, old in (contact.fields, "was"), (contact.plain_fields, "plain"):
                if change[old] is None:
                    values.pop(key, None)
                else:
                    values[key] = change[old]
    return bool(row.changes)
