"""Erasing a contact. `deliveries` calls this, and removes their messages itself."""

from django.db import transaction
from django.utils import timezone

from contacts.models import Contact
from optouts.ledger.erasure import forget

KEPT = {"id", "created_at"}


@transaction.atomic
def blank(contact: Contact) -> None:
    """Leave an empty row, so that campaign totals hold, and a hash that blocks the number."""
    locked = Contact.everyone.select_for_update(no_key=True).get(pk=contact.pk)
    if locked.phone:
        forget(locked.phone)
    locked.tags.clear()
    locked.words.all().delete()
    empty = {f.name: f.get_default() for f in Contact._meta.concrete_fields if f.name not in KEPT}
    empty["erased_at"] = locked.erased_at or timezone.now()
    Contact.everyone.filter(pk=contact.pk).update(**empty)
    contact.refresh_from_db()
