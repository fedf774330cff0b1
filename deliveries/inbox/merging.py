"""Moves a contact to another phone, and folds in the contact that is there already."""

from contacts import engagement, purchases
from contacts.models import Contact
from core import clock
from deliveries.models import Attempt, Delivery, Reply
from deliveries.rules.outcomes import SENT, Outcome, Reason
from deliveries.runs import stops
from deliveries.sending import outside, people
from deliveries.sending.transitions import save_outcomes

LATEST_OF_BOTH = (
    *("last_read_at", "last_replied_at", "last_clicked_at", "last_engaged_at"),
    *("last_withheld_at", "last_outside_at"),
)


def move(contact: Contact, phone: str, other: Contact | None) -> None:
    """The caller holds both locks. `other` is left as a blank row, so that totals hold."""
    now = clock.now()
    _pin_attempts(contact)
    # The window, and any failure to reach them, belonged to the old phone.
    contact.last_wrote_at, contact.undeliverable_cleared_at = None, now
    if other:
        _pin_attempts(other)
        _merge_details(contact, other)
        _merge_deliveries(contact, other)
        blank = Contact(pk=other.pk, created_at=other.created_at, erased_at=now)
        blank.save()
    withheld_at = contact.last_withheld_at
    people.recount_streaks([contact])
    if withheld_at:  # The cooldown holds even if its attempt stayed on the blank row.
        people.advance(contact, withheld_at, "last_withheld_at")
    if contact.phone:
        outside.move(contact.phone, phone)
    contact.phone, contact.erased_at = phone, None
    contact.save()
    Reply.objects.filter(address=phone, contact=None).update(contact=contact)
    contact.events.update(address=phone)  # So that an order still cancels a cart from before.


def set_aside(contact: Contact) -> None:
    """Free their phone, and hide them until `move` gives them another. The caller has the lock."""
    _pin_attempts(contact)
    stops.drop_all(list(contact.deliveries.all()), Reason.NUMBER_CHANGED)
    contact.phone, contact.erased_at = None, clock.now()
    contact.save()


def _pin_attempts(contact: Contact) -> None:
    """A late status speaks of the phone that the message went to, not of the new one."""
    contact.attempts.filter(address="").update(address=contact.value("phone"))


def _merge_details(contact: Contact, other: Contact) -> None:
    contact.name = contact.name or other.name
    contact.language = contact.language or other.language
    contact.time_zone = contact.time_zone or other.time_zone
    contact.fields = other.fields | contact.fields
    contact.plain_fields = other.plain_fields | contact.plain_fields
    contact.last_wrote_at = other.last_wrote_at
    contact.marketing_delivered += other.marketing_delivered
    purchases.add(contact, other.purchases, other.spent, other.last_purchase_at)
    for field in LATEST_OF_BOTH:
        if at := getattr(other, field):
            people.advance(contact, at, field)
    contact.tags.add(*other.tags.all())
    other.tags.clear()
    engagement.note_words((contact.pk, word.word, word.at) for word in other.words.all())
    other.words.all().delete()
    other.joins.exclude(link__in=contact.joins.values("link")).update(contact=contact)
    other.joins.all().delete()
    other.replies.update(contact=contact)
    other.events.update(contact=contact)
    other.entries.update(contact=contact)


def _merge_deliveries(contact: Contact, other: Contact) -> None:
    """The contact keeps one delivery in each campaign, or for each event of a triggered one.

    A second stays on the blank row.
    """
    own = {(one.campaign_id, one.event_id): one for one in contact.deliveries.all()}
    for delivery in list(other.deliveries.all()):
        if rival := own.get((delivery.campaign_id, delivery.event_id)):
            kept, spare = sorted([rival, delivery], key=_precedence)
            # If the spare may yet arrive, a retry of the other would be a second copy.
            kept.duplicate |= spare.duplicate or spare.outcome in SENT
            spare.duplicate = True
            stops.drop(spare, Reason.NUMBER_CHANGED)
            save_outcomes([kept, spare], *stops.FIELDS, "duplicate")
            if kept is delivery:
                _swap(rival, delivery)
        else:
            _give(delivery, contact.pk)
    other.attempts.filter(delivery=None).update(contact=contact)


def _precedence(delivery: Delivery) -> tuple[bool, ...]:
    """First one that has gone, then one that must not go, then one that still can."""
    is_taken_up = delivery.converted_at or delivery.cancel_event_at
    return (
        delivery.outcome != Outcome.DELIVERED,
        delivery.outcome not in SENT,
        not (delivery.closed or delivery.held_out or is_taken_up),
        delivery.withheld_at is None,
        not delivery.is_waiting,
    )


def _swap(one: Delivery, other: Delivery) -> None:
    # By way of a spare row, as a contact cannot hold two of a campaign's deliveries at once.
    first, second = one.contact_id, other.contact_id
    spare = Contact.everyone.create(erased_at=clock.now())
    _give(one, spare.pk)
    _give(other, first)
    _give(one, second)
    spare.delete()


def _give(delivery: Delivery, contact_id: int) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(contact=contact_id)
    Attempt.objects.filter(delivery=delivery).update(contact=contact_id)
