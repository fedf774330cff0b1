"""People who opt in by writing: each becomes a contact, with the tag of the link that they used."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from campaigns.models import Join, JoinLink
from campaigns.models.join_link import plain_word
from contacts import entries, upsert
from contacts.details import LONGEST_NAME, Details
from contacts.models import Contact, Referral
from core import audit
from core.prepared import Prepared
from deliveries.inbox import merging
from deliveries.models import Move
from deliveries.sending import people
from optouts import ledger
from optouts.ledger import aliases
from optouts.models import Source
from spreadsheets.cells import tidy
from whatsapp.events import Message
from whatsapp.phones import is_user_id


class Joiner(NamedTuple):
    address: str
    name: str
    link: JoinLink | None  # None for a plain START.


def links_in(messages: Sequence[Message]) -> list[JoinLink | None]:
    """For each message, the link whose word it is, if it was said to us."""
    links = JoinLink.objects.select_related("tag") if messages else []
    by_word = {plain_word(link.word): link for link in links}
    return [
        by_word.get(plain_word(one.text)) if by_word and not (one.backfill or one.standby) else None
        for one in messages
    ]


def admit(joiners: Sequence[Joiner]) -> dict[str, Contact]:
    """Their contacts, by phone. Whoever has only a user id is kept until we learn their phone."""
    standings = ledger.standings(one.address for one in joiners)
    # The word may have been on its way while they withdrew, or left the number.
    joiners = [one for one in joiners if standings[one.address].opted_in]
    contacts = _contacts([one for one in joiners if not is_user_id(one.address)])
    Join.objects.bulk_create(
        (
            Join(link=link, user_id=address, name=name)
            if is_user_id(address)
            else Join(link=link, contact=contacts[address])
            for address, name, link in joiners
            if link or is_user_id(address)
        ),
        ignore_conflicts=True,
    )
    return contacts


def finish(user_ids: Collection[str]) -> None:
    """Bring to each phone what was kept under its user id."""
    if not (waiting := [address for (address,) in _kept_under(user_ids)]):
        return
    for user_id, address in (found := aliases.resolve(waiting)).items():
        Referral.objects.filter(address=user_id).update(address=address)
    _admit_waiting(found)


@Prepared
def _kept_under(user_ids: Collection[str]) -> QuerySet[Join, tuple[str]]:
    joins = Join.objects.exclude(user_id="").filter(user_id__in=user_ids).values_list("user_id")
    return joins.union(Referral.objects.filter(address__in=user_ids).values_list("address"))


def follow(old: str, new: str, at: datetime) -> None:
    """A person changed number. What the next owner of the old one has done stays there."""
    Referral.objects.filter(address=old, at__lte=at).update(address=new)
    _admit_waiting({old: new})


def _admit_waiting(addresses: Mapping[str, str]) -> None:
    waiting = Join.objects.exclude(user_id="").filter(user_id__in=addresses)
    if joins := list(waiting.select_related("link__tag").order_by("pk")):
        waiting.delete()
        admit([Joiner(addresses[join.user_id], join.name, join.link) for join in joins])


def _contacts(joiners: Sequence[Joiner]) -> dict[str, Contact]:
    if not joiners:
        return {}
    phones = {one.address for one in joiners}
    _vacate(phones)
    theirs = Contact.objects.filter(phone__in=phones)
    known = set(theirs.values_list("phone", flat=True))
    details = (
        Details(
            phone,
            name="" if phone in known else tidy(name)[:LONGEST_NAME],
            tags=(link.tag.name,) if link and link.tag else (),
        )
        for phone, name, link in joiners
    )
    with entries.watching(phones):
        upsert.save(upsert.merged(details), source=Source.KEYWORD, actor=audit.PRODUCT)
    return {contact.value("phone"): contact for contact in theirs.all()}


def _vacate(phones: Collection[str]) -> None:
    """A number's next owner must not become the contact who waits there for a phone to go to."""
    for move in Move.objects.filter(done=False, merged=None, old__in=phones):
        former = Contact.objects.filter(phone=move.old, created_at__lte=move.at)
        for contact in people.locked(former.values_list("pk", flat=True)).values():
            merging.set_aside(contact)
            move.merged = contact
            move.save()
