"""Credits what a person writes to them and to the campaign that prompted it."""

from collections.abc import Mapping
from datetime import datetime

from contacts import engagement
from contacts.models import Contact
from deliveries.models import Delivery, Reply
from deliveries.sending import people
from optouts.models import Review


def count_reply(reply: Reply, contact: Contact) -> None:
    """The caller holds the contact's lock."""
    people.advance(contact, reply.at, "last_replied_at", "last_engaged_at")
    contact.save(update_fields=["last_replied_at", "last_engaged_at"])
    engagement.note_words([(contact.pk, reply.text, reply.at)])
    if prompt := reply.delivery:
        prompt.replied_at = min(reply.at, prompt.replied_at or reply.at)
        prompt.save(update_fields=["replied_at"])


def count_stop(prompt: Delivery | None, at: datetime) -> None:
    if prompt and prompt.opted_out_at is None:
        prompt.opted_out_at = at
        prompt.save(update_fields=["opted_out_at"])


def count_reviewed(contacts: Mapping[int, Contact]) -> None:
    """An unclear message counts as neither a reply nor an opt-out until someone has judged it."""
    unclear = Reply.objects.filter(contact__in=contacts, action="review", backfill=False)
    judged = Review.objects.filter(closed_at__isnull=False).exclude(message_id="")
    judged = judged.filter(message_id__in=list(unclear.values_list("message_id", flat=True)))
    for message_id, decision in judged.values_list("message_id", "decision"):
        reply = unclear.get(message_id=message_id)
        if decision == Review.Decision.DISMISSED and reply.contact_id:
            reply.action = "nothing"
            count_reply(reply, contacts[reply.contact_id])
        else:
            reply.action = "opt_out"
            count_stop(reply.delivery, reply.at)
        reply.save(update_fields=["action"])
