"""Those whom WhatsApp kept an offer from, and whom the team may offer it by SMS or email."""

from django.db.models import Exists, OuterRef, Q, Subquery

from campaigns.models import Campaign, Template
from contacts.models import Contact
from deliveries.rules.outcomes import UNREACHED
from optouts.keywords import reviews
from optouts.models import Consent
from optouts.models.ledger import UPDATES_ONLY


def unreached() -> Q:
    """A filter on Delivery. Each person costs one look into an index of the ledger."""
    kept_from = [
        Q(outcome=outcome, reason__in=reasons) if reasons else Q(outcome=outcome)
        for outcome, reasons in UNREACHED.items()
    ]
    # Not a join, for which PostgreSQL may look up the consent of every contact.
    phone = Subquery(Contact.everyone.filter(pk=OuterRef(OuterRef("contact"))).values("phone"))
    # Leaving a number ends the opt-in at it.
    theirs = Consent.objects.filter(address=phone).exclude(key__in=reviews.open_keys())
    updates = Campaign.objects.filter(template__category=Template.Category.UTILITY)
    return Q(
        Q(*kept_from, _connector=Q.OR),
        Exists(theirs.filter(opted_in=True, stopped_at=None))
        | Q(Q(campaign__in=updates), Exists(theirs.filter(UPDATES_ONLY))),
        outcome__in=list(UNREACHED),  # Implied, but it leads SQLite to the index of outcomes.
        closed=False,
        duplicate=False,
        converted_at=None,
        cancel_event_at=None,
    )
