"""Sales and sign-ups, credited to the campaign that made the offer."""

from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.db.models.functions import Coalesce

from campaigns.models import Campaign, Template
from contacts import purchases
from core import clock
from core.refusals import Refusal
from deliveries.models import Conversion, Delivery
from deliveries.rules.outcomes import Reason
from deliveries.runs import stops
from deliveries.sending.people import locked
from optouts.ledger import aliases
from optouts.ledger.rules import CLOCK_SKEW


def record(
    address: str,
    *,
    key: str,
    amount: Decimal = Decimal(0),
    campaign: Campaign | None = None,
    at: datetime | None = None,
) -> tuple[Conversion, bool]:
    """The conversion, and whether it is new. A repeat of a key gives back the first."""
    phone = aliases.resolve([address])[address]
    conversion, created = Conversion.objects.filter(key=key).first(), False
    if conversion is None:
        now = clock.now()
        when = min(at or now, now)
        conversion, created = _credit(_delivery(phone, campaign, when), key, amount, when)
    if not created and not _is_repeat(conversion, phone, amount, campaign):
        raise Refusal("That idempotency key already names another person, amount or campaign.")
    return conversion, created


def _delivery(phone: str, campaign: Campaign | None, at: datetime) -> Delivery:
    # Being in the audience is enough. Were a message needed, the holdout could never convert.
    timed = Delivery.objects.annotate(began=Coalesce("offer_starts_at", "campaign__starts_at"))
    theirs = timed.filter(contact__phone=phone).select_related("campaign")
    if campaign is None:
        offers = theirs.filter(began__lte=at).exclude(campaign__state=Campaign.State.CANCELLED)
        # An order's own confirmation is no offer, and must still be sent.
        offers = offers.exclude(
            triggered_at__isnull=False, campaign__template__category=Template.Category.UTILITY
        )
        for offer in offers.order_by("-began", "-pk"):
            if at < offer.offer_end:
                return offer
        raise Refusal("This person was in no campaign whose offer was on then. Name the campaign.")
    own = theirs.filter(campaign=campaign).exclude(triggered_at__gt=at + CLOCK_SKEW)
    if not (delivery := own.order_by("began", "pk").last()):
        raise Refusal(f"This person has not been enrolled in {campaign.slug}.")
    if campaign.starts_at and at < campaign.starts_at - CLOCK_SKEW:
        raise Refusal(f"This conversion is dated before {campaign.slug} started.")
    return delivery


@transaction.atomic
def _credit(delivery: Delivery, key: str, amount: Decimal, at: datetime) -> tuple[Conversion, bool]:
    locked([delivery.contact_id])
    delivery.refresh_from_db()
    # Of two requests with one key, the unique index lets one in, and the other reads its row.
    conversion, created = Conversion.objects.get_or_create(
        key=key,
        defaults={"campaign": delivery.campaign, "delivery": delivery, "amount": amount, "at": at},
    )
    if created:
        purchases.note(delivery.contact_id, amount, at)
        delivery.converted_at = min(delivery.converted_at or at, at)
        stops.drop_all([delivery], Reason.CONVERTED, "converted_at")
    return conversion, created


def _is_repeat(first: Conversion, phone: str, amount: Decimal, campaign: Campaign | None) -> bool:
    return (
        first.amount == amount
        and first.delivery.contact.phone in (phone, None)
        and (campaign is None or campaign.pk == first.campaign_id)
    )
