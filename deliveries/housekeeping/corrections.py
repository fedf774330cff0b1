"""Putting right a contact that was entered wrongly: its phone, or that it is there at all."""

from django.db import transaction
from django.db.models import ProtectedError

from contacts import erasure
from contacts.models import Contact
from core import audit, clock
from core.refusals import Refusal
from deliveries.inbox import merging
from deliveries.rules.outcomes import Reason
from deliveries.runs import stops
from deliveries.sending import people
from optouts import ledger
from optouts.ledger import LedgerEntry, aliases, locking, proof
from optouts.models import EntryKind, Notice, Source

CARRIED = "Carried over when staff corrected the contact's phone."
LEFT = "Staff found that this was not the contact's phone."


@transaction.atomic
def correct_phone(contact: Contact, phone: str, actor: audit.Actor, *, keep_opt_in: bool) -> None:
    """An opt-out then holds at both phones. The opt-in leaves the old, and follows if asked to."""
    contact = _locked(contact)
    old, new = contact.value("phone"), aliases.resolve([phone])[phone]
    if new == old:
        raise Refusal("That is the phone that they have now.")
    if Contact.objects.filter(phone=new).exists():
        raise Refusal(f"{new} is already a contact.")
    ledger.recall([new])
    with locking.locked([old, new]):
        found = proof.of(old)
    now, by, entries = clock.now(), str(actor), []
    if scope := found.standing.scope:
        entries.append(
            LedgerEntry(new, EntryKind.OPT_OUT, Source.STAFF, scope, now, wording=CARRIED, actor=by)
        )
    if agreed := found.agreed:
        left = LedgerEntry(old, EntryKind.WITHDRAW, Source.STAFF, at=now, wording=LEFT, actor=by)
        entries.append(left)
        if keep_opt_in:
            # With its own date, so that it undoes no later "no" at the new phone.
            given = (agreed.at, agreed.origin or agreed.get_source_display(), agreed.wording, by)
            copy = LedgerEntry(
                new, EntryKind.OPT_IN, Source.STAFF, agreed.scope, *given, dated=agreed.dated
            )
            entries.append(copy)
    ledger.record(entries)
    merging.move(contact, new, None)
    if scope := ledger.standing(new).scope:
        Notice.objects.create(address=new, scope=scope)
    kept = " Kept the opt-in." if keep_opt_in and agreed else ""
    audit.log(actor, contact, f"Corrected the phone.{kept}")


@transaction.atomic
def delete(contact: Contact, actor: audit.Actor) -> None:
    """Unlike erasure, this leaves the ledger alone: it blocks nothing, and lifts nothing."""
    contact = _locked(contact)
    if contact.attempts.exists():
        raise Refusal("They have been messaged, so they can be erased but not deleted.")
    audit.log(actor, contact, "Deleted.")
    contact.replies.update(contact=None)
    try:
        contact.delete()
    except ProtectedError:
        # A campaign has counted them, so an empty row stays and its totals hold.
        waiting = [delivery for delivery in contact.deliveries.all() if delivery.is_waiting]
        stops.drop_all(waiting, Reason.NO_CONSENT)
        erasure.empty([contact.pk])


def _locked(contact: Contact) -> Contact:
    found = people.locked([contact.pk]).get(contact.pk)
    if found is None or found.erased_at:
        raise Refusal("This contact is gone.")
    return found
