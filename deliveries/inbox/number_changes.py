"""A person changes their number, and their contact follows them."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from contacts.models import Contact
from core.prepared import Prepared
from deliveries.inbox import joining, merging
from deliveries.models import Move
from deliveries.runs import number_history
from deliveries.sending import people
from optouts import ledger
from optouts.ledger import aliases, moves
from optouts.models import Notice
from whatsapp.events import IdentityChange
from whatsapp.phones import is_user_id


def record(event: IdentityChange, at: datetime) -> None:
    old, new = _addresses(event)
    if old == new:
        aliases.link([(event.old_user_id, new), (event.new_user_id, new)])
        return
    move, created = Move.objects.get_or_create(old=old, new=new, at=at)
    if created:
        if event.old_user_id != event.new_user_id:
            aliases.link([(event.old_user_id, old)])
        aliases.separate(old, filter(None, [new, event.new_user_id]))
        aliases.link([(event.new_user_id, new)])
        moves.leave(old, at)
        _follow_with_earlier(move)


def finish(user_ids: Collection[str]) -> None:
    """Go on with whatever waited to learn which phones these user ids belong to."""
    if user_ids:
        for move in _waiting_for(user_ids):
            _follow_with_earlier(move)
        joining.finish(user_ids)


@Prepared
def _waiting_for(user_ids: Collection[str]) -> QuerySet[Move]:
    theirs = Q(old__in=user_ids) | Q(new__in=user_ids)
    return Move.objects.filter(theirs, done=False).order_by("at", "pk")


def finish_stored() -> None:
    """Release 1.0 kept changes of number, and left the contact at the old one."""
    between_phones = Move.objects.filter(done=False, old__startswith="+", new__startswith="+")
    for move in between_phones.order_by("at", "pk"):
        with transaction.atomic():
            aliases.separate(move.old, [move.new])
            moves.leave(move.old, move.at)
            _follow(move)


def _addresses(event: IdentityChange) -> tuple[str, str]:
    old, new = people.address_of(event.old), people.address_of(event.new)
    if not is_user_id(event.new):
        if event.old == event.new and event.old_user_id:
            # The message came from the new number, so only the user id can name the old one.
            known = people.address_of(event.old_user_id)
            old = old if is_user_id(known) else known
    elif event.new == event.old_user_id:
        new = old
    return old, new


def _follow_with_earlier(move: Move) -> None:
    """The contact may still be waiting at a number from before, for want of a phone to go to."""
    _follow(move)
    for earlier in list(number_history.leading_to(aliases.addresses_of(move.old))):
        if not earlier.done and earlier.pk != move.pk and earlier.at <= move.at:
            _follow(earlier)


def _follow(move: Move) -> None:
    old, new = aliases.resolve([move.old])[move.old], number_history.carry(move)
    _follow_with_contact(move, old, new)
    joining.follow(old, new, move.at)


def _follow_with_contact(move: Move, old: str, new: str) -> None:
    if is_user_id(old):
        return
    if is_user_id(new):
        # The contact waits at the old number, where the gate stops everything.
        Move.objects.filter(pk=move.pk).update(old=old)
        return
    found = Contact.objects.filter(phone__in=[old, new]).values_list("pk", flat=True)
    contacts = {contact.phone: contact for contact in people.locked(found).values()}
    if move.merged_id and not move.done:  # Set aside, when the number got its next owner.
        mover = people.locked([move.merged_id]).get(move.merged_id)
    else:
        is_there = old != new and old in contacts and not _is_next_owner(contacts[old], move)
        mover = contacts[old] if is_there else None
    if mover:
        move.merged = contacts.get(new)
        merging.move(mover, new, move.merged)
        if scope := ledger.standing(new).scope:
            Notice.objects.create(address=new, scope=scope)
    move.old, move.done = old, True
    move.save()


def _is_next_owner(contact: Contact, move: Move) -> bool:
    is_newer = contact.created_at > move.at
    return is_newer and ledger.standing(str(contact.phone)).agrees(marketing=False)
