"""The facts about a person that their attempts and replies leave on the contact."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from django.db.models import Max, QuerySet

from campaigns.models import Number
from contacts.models import Contact
from core.bulk import update_rows
from core.prepared import Prepared
from deliveries.models import Attempt, Delivery, Reply
from deliveries.rules.outcomes import State
from deliveries.rules.streaks import TELLING, PastAttempt, streaks
from optouts.ledger import aliases
from whatsapp import phones


def locked(contact_ids: Iterable[int | None]) -> dict[int, Contact]:
    """Lock these people. Whoever changes a person's deliveries or attempts does this first."""
    ids = set(filter(None, contact_ids))
    return {contact.pk: contact for contact in _locked(ids)} if ids else {}


@Prepared
def _locked(ids: Collection[int]) -> QuerySet[Contact]:
    return Contact.everyone.filter(pk__in=ids).select_for_update(no_key=True).order_by("pk")


def locked_deliveries(ids: Collection[int]) -> list[Delivery]:
    """These deliveries, as they are once their people are locked."""
    wanted = Delivery.objects.filter(pk__in=ids)
    contacts = locked(wanted.values_list("contact_id", flat=True))
    deliveries = list(wanted)
    for delivery in deliveries:
        delivery.contact = contacts[delivery.contact_id]
    return deliveries


def last_wrote(addresses: Collection[str], number: Number) -> dict[str, datetime]:
    """When each last wrote to this number. A window is open toward one number, not all of ours."""
    return dict(_last_wrote(addresses, number.pk))


@Prepared
def _last_wrote(addresses: Collection[str], number_id: int) -> QuerySet[Reply, Any]:
    replies = Reply.objects.filter(address__in=addresses, number=number_id, backfill=False)
    return replies.values_list("address").annotate(Max("at"))


def contact_at(address: str) -> Contact | None:
    return Contact.objects.filter(phone=aliases.resolve([address])[address]).first()


def address_of(given: str, user_id: str = "") -> str:
    """The address of the person whom WhatsApp names so."""
    address = aliases.resolve([given])[given]
    if forms := phones.long_forms(address):
        # WhatsApp has not said whose eight digits these are, unless by the user id beside them.
        known = aliases.resolve([user_id])[user_id]
        return known if known in forms else phones.address(address)
    return address


def lookalikes(given: str, address: str) -> list[str]:
    """Contacts who may be behind an old Ivorian number, when no contact is where it points.

    A number that changed operator has another prefix than its digits suggest. An opt-out is
    too important to lose on that doubt. Whoever WhatsApp has named to us is not in doubt.
    """
    forms = phones.long_forms(given)
    found = set(Contact.objects.filter(phone__in=forms).values_list("phone", flat=True))
    if not found or address in found or aliases.resolve([given])[given] != given:
        return []
    return [phone for phone in forms if phone in found and len(aliases.addresses_of(phone)) == 1]


def advance(row: Contact | Delivery, at: datetime, *fields: str) -> None:
    """Move these times forward, never back, since webhooks come out of order."""
    for field in fields:
        known = getattr(row, field)
        if known is None or known < at:
            setattr(row, field, at)


def recount_streaks(contacts: Collection[Contact]) -> None:
    """Count again from the attempts, as a late status can undo what an earlier one said."""
    if not contacts:
        return
    attempts = Attempt.objects.filter(contact__in=contacts, state__in=TELLING).order_by("-pk")
    history: defaultdict[int | None, list[PastAttempt]] = defaultdict(list)
    for contact_id, state, campaign_id, marketing, failed_at in attempts.values_list(
        "contact_id", "state", "campaign_id", "marketing", "failed_at"
    ):
        history[contact_id].append(PastAttempt(State(state), campaign_id, marketing, failed_at))
    for contact in contacts:
        found = streaks(history[contact.pk], contact.undeliverable_cleared_at)
        contact.last_withheld_at = found.last_withheld_at
        contact.withheld_streak = found.withheld
        contact.last_undeliverable_at = found.last_undeliverable_at
        contact.undeliverable_streak = found.undeliverable
    update_rows(
        contacts,
        ["last_withheld_at", "withheld_streak", "last_undeliverable_at", "undeliverable_streak"],
    )
