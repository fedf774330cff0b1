"""Drops what waits for a person the moment that they opt out or take up the offer.

The gate would stop these anyway. Doing it now keeps the reports true, and keeps a later opt-in
from reviving them.
"""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction

from campaigns.models import Campaign
from contacts.models import Contact
from core import clock
from core.prepared import Prepared
from deliveries.models import Delivery
from deliveries.rules import positions
from deliveries.rules.outcomes import Outcome, Position, Reason
from deliveries.runs import number_history, reactions
from deliveries.sending import people
from deliveries.sending.terms import Terms
from deliveries.sending.transitions import save_outcomes
from optouts import ledger
from optouts.ledger import aliases
from optouts.models import Notice, Scope

CHUNK = 500
FIELDS = ("window_due_at", "closed")
_notices = Prepared(Notice.objects.all)


def follow_ledger(now: datetime | None = None) -> bool:
    """Act on a chunk of the ledger's notices. True if there were any."""
    if not _notices.exists():
        return False
    with transaction.atomic():
        notices = list(Notice.objects.select_for_update(skip_locked=True).order_by("pk")[:CHUNK])
        phones = aliases.resolve({notice.address for notice in notices})
        scopes: dict[str | None, set[str]] = {}
        for notice in notices:
            for address in (notice.address, phones[notice.address]):
                scopes.setdefault(address, set()).add(notice.scope)
        contacts = people.locked(
            Contact.objects.filter(phone__in=scopes).values_list("pk", flat=True)
        )
        _follow(
            {pk: scopes.get(contact.phone, set()) for pk, contact in contacts.items()},
            now or clock.now(),
        )
        _drop_unagreed([one for one in contacts.values() if "" in scopes.get(one.phone, ())])
        reactions.count_reviewed(contacts)
        number_history.carry_from({notice.address for notice in notices if notice.scope})
        Notice.objects.filter(pk__in=[notice.pk for notice in notices]).delete()
    return True


def drop_all(deliveries: Collection[Delivery], reason: Reason, *other_fields: str) -> None:
    """Drop and save them. The caller holds the contacts' locks."""
    for delivery in deliveries:
        drop(delivery, reason)
    save_outcomes(deliveries, *FIELDS, *other_fields)


def drop(delivery: Delivery, reason: Reason) -> None:
    delivery.window_due_at = None
    delivery.closed |= reason is Reason.OPTED_OUT
    if delivery.is_waiting:
        delivery.position = positions.dropped(delivery.position, reason, delivery.overrides)


def _drop_unagreed(contacts: list[Contact]) -> None:
    """Their opt-in may have gone with an import that was undone."""
    standings = ledger.standings(contact.value("phone") for contact in contacts)
    unagreed = {
        one.pk: standing
        for one in contacts
        if not (standing := standings[one.value("phone")]).opted_in
        and not (standing.scope or standing.left_at)  # The gate has a better reason to give.
    }
    theirs = list(Delivery.objects.filter(contact__in=unagreed).exclude(outcome=Outcome.DELIVERED))
    marketing = _is_marketing(theirs)
    lost = [d for d in theirs if not unagreed[d.contact_id].agrees(marketing[d.pk])]
    drop_all(lost, Reason.NO_CONSENT)


def _is_marketing(deliveries: list[Delivery]) -> dict[int, bool]:
    campaigns = Campaign.objects.filter(pk__in={delivery.campaign_id for delivery in deliveries})
    terms = {campaign.pk: Terms(campaign) for campaign in campaigns}
    return {one.pk: terms[one.campaign_id].composer(one).marketing for one in deliveries}


def _follow(scopes: dict[int, set[str]], now: datetime) -> None:
    # A delivered one has nothing left to drop, and that is most of a person's past.
    theirs = Delivery.objects.filter(contact__in=scopes, closed=False)
    deliveries = list(theirs.exclude(outcome=Outcome.DELIVERED))
    marketing = _is_marketing(deliveries)
    for delivery in deliveries:
        scope = scopes[delivery.contact_id]
        if Scope.ALL in scope or (Scope.MARKETING in scope and marketing[delivery.pk]):
            drop(delivery, Reason.OPTED_OUT)
            continue
        # A review may have been closed. The gate will say whether another is still open.
        if delivery.is_waiting and delivery.reason == Reason.REVIEW:
            delivery.position = Position(Outcome(delivery.outcome), due_at=delivery.due_at and now)
        if delivery.asked_with and delivery.window_due_at:
            delivery.window_due_at = now
    save_outcomes(deliveries, *FIELDS)
