"""Credits what a person writes to them and to the campaign that prompted it."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from contacts import engagement
from contacts.models import Contact
from core.bulk import update_rows
from deliveries.models import Delivery, Reply
from deliveries.sending import people
from optouts.models import Review


def count_replies(replies: Sequence[Reply]) -> None:
    """The caller holds the contacts' locks. A row that two replies share must be one object."""
    words, contacts, prompts = [], set(), set()
    for reply in replies:
        if contact := reply.contact:
            people.advance(contact, reply.at, "last_replied_at", "last_engaged_at")
            contacts.add(contact)
            words.append((contact.pk, reply.text, reply.at))
        if prompt := reply.delivery:
            prompt.replied_at = min(reply.at, prompt.replied_at or reply.at)
            prompts.add(prompt)
    update_rows(contacts, ["last_replied_at", "last_engaged_at"])
    update_rows(prompts, ["replied_at"])
    engagement.note_words(words)


def count_stops(stops: Sequence[tuple[Delivery | None, datetime]]) -> None:
    first = []
    for prompt, at in stops:
        if prompt and prompt.opted_out_at is None:
            prompt.opted_out_at = at
            first.append(prompt)
    update_rows(first, ["opted_out_at"])


def count_reviewed(contacts: Mapping[int, Contact]) -> None:
    """An unclear message counts as neither a reply nor an opt-out until someone has judged it."""
    unclear = Reply.objects.filter(contact__in=contacts, action="review", backfill=False)
    judged = Review.objects.filter(closed_at__isnull=False).exclude(message_id="")
    judged = judged.filter(message_id__in=list(unclear.values_list("message_id", flat=True)))
    for message_id, decision in judged.values_list("message_id", "decision"):
        reply = unclear.get(message_id=message_id)
        if decision == Review.Decision.DISMISSED and reply.contact_id:
            reply.action, reply.contact = "nothing", contacts[reply.contact_id]
            count_replies([reply])
        else:
            reply.action = "opt_out"
            count_stops([(reply.delivery, reply.at)])
        reply.save(update_fields=["action"])
