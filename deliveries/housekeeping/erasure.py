"""Erases a person. Their rows stay, blank, so that campaign totals hold; so does their block."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from campaigns.models import Event, Join
from contacts import erasure as contact_erasure
from contacts.models import Contact, Referral
from core import audit, batches
from core.bulk import read_rows
from core.outbox import publishing
from deliveries.models import (
    Assignment,
    Attachment,
    Attempt,
    Delivery,
    Move,
    Reply,
    SetAside,
    Stray,
    Webhook,
)
from deliveries.rules.outcomes import Reason, State
from deliveries.runs import number_history, stops
from deliveries.sending import outside, people
from deliveries.sending.transitions import subject
from optouts import ledger
from optouts.ledger import aliases
from optouts.ledger import erasure as ledger_erasure
from whatsapp import phones


@transaction.atomic
def erase(address: str, actor: audit.Actor) -> None:
    addresses = aliases.addresses_of(address)
    changes = list(number_history.leading_to(addresses))
    # The numbers that they have left, but for any that has a new owner.
    former = {move.old for move in changes if ledger.standing(move.old).left_at} - addresses
    addresses = addresses.union(*map(aliases.addresses_of, former))
    theirs = Contact.objects.filter(phone__in=addresses).values_list("pk", flat=True)
    contacts = people.locked([*theirs, *(move.merged_id for move in changes)])

    deliveries = list(Delivery.objects.filter(contact__in=contacts))
    for delivery in deliveries:
        delivery.note = ""
    stops.drop_all(deliveries, Reason.OPTED_OUT, "note")
    publishing.forget(map(subject, deliveries))

    replies = Reply.objects.filter(Q(contact__in=contacts) | Q(address__in=addresses))
    Assignment.objects.filter(address__in=replies.values("address")).delete()
    replies.delete()  # With their files.
    Join.objects.filter(Q(contact__in=contacts) | Q(user_id__in=addresses)).delete()
    Event.objects.filter(address__in=addresses).delete()
    Referral.objects.filter(address__in=addresses).delete()
    attempts = Attempt.objects.filter(
        Q(contact__in=contacts) | Q(delivery=None, address__in=addresses)
    )
    Attachment.objects.filter(attempt__in=attempts).delete()
    attempts.filter(state=State.QUEUED).delete()
    # Meta's message ids have the phone number encoded in them.
    Stray.objects.filter(
        Q(user_id__in=addresses) | Q(message_id__in=attempts.values("message_id"))
    ).delete()
    attempts.update(message_id="", address="", content=None, text="", error_detail="")
    Move.objects.filter(Q(old__in=addresses) | Q(new__in=addresses)).delete()
    outside.forget(addresses)
    _forget_raw_bodies(addresses)

    unblanked = {aliases.resolve([address])[address], *former} - {
        c.phone for c in contacts.values()
    }
    for contact in contacts.values():
        contact_erasure.blank(contact)
    for other in sorted(unblanked):
        contact_erasure.forget_imports(aliases.addresses_of(other))
        ledger_erasure.forget(other)
    batches.delete_exports("This export was deleted, since a person has been erased. Export again.")
    audit.log(actor, Contact, "Erased a person.")


def _forget_raw_bodies(addresses: Collection[str]) -> None:
    # The last digits, as WhatsApp may spell the front of a number otherwise than we do.
    marks = [(a if phones.is_user_id(a) else a[-8:]).encode() for a in addresses]
    kept = read_rows(Webhook.objects.filter(done_at__isnull=False), ["id", "body"], 100)
    theirs = [pk for pk, body in kept if any(mark in bytes(body) for mark in marks)]
    SetAside.objects.filter(webhook__in=theirs).delete()
    Webhook.objects.filter(pk__in=theirs).delete()
