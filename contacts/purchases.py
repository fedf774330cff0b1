"""What each person has bought, summed up on their row for segments. Callers hold their locks."""

from datetime import datetime
from decimal import Decimal

from contacts.models import Contact

FIELDS = ["purchases", "spent", "last_purchase_at"]
# What the column can hold. A sale is recorded even if the total has no room for it.
MOST_SPENT = Decimal(10**12 - 1)


def note(contact_id: int, amount: Decimal, at: datetime) -> None:
    """Call it once for each sale."""
    if contact := Contact.objects.filter(pk=contact_id).first():
        add(contact, 1, amount, at)
        contact.save(update_fields=FIELDS)


def add(contact: Contact, count: int, amount: Decimal, last_at: datetime | None) -> None:
    contact.purchases += count
    contact.spent = min(contact.spent + amount, MOST_SPENT)
    contact.last_purchase_at = max(filter(None, [contact.last_purchase_at, last_at]), default=None)
