"""Those whom WhatsApp kept an offer from, and whom the team may offer it by SMS or email."""

from django.db.models import Exists, OuterRef, Q

from deliveries.rules.outcomes import UNREACHED
from optouts.keywords import reviews
from optouts.models import Consent


def unreached() -> Q:
    """A filter on Delivery. Each person costs one look into an index of the ledger."""
    kept_from = [
        Q(outcome=outcome, reason__in=reasons) if reasons else Q(outcome=outcome)
        for outcome, reasons in UNREACHED.items()
    ]
    # Leaving a number ends the opt-in at it.
    opted_in = Consent.objects.filter(
        address=OuterRef("contact__phone"), opted_in=True, stopped_at=None
    )
    return Q(
        Q(*kept_from, _connector=Q.OR),
        Exists(opted_in),
        ~Q(contact__phone__in=reviews.open_addresses()),
        closed=False,
        duplicate=False,
        converted_at=None,
    )
