"""Messages that may be opt-outs. The gate holds marketing while one is open."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core import audit, clock
from core.bulk import chunks
from core.prepared import Prepared
from core.refusals import Refusal
from core.text import storable
from optouts import ledger
from optouts.keyring import by_digest, digest
from optouts.ledger import aliases, locking
from optouts.models import Alias, Consent, Notice, Review, Source


def ask(address: str, *, text: str, at: datetime, message_id: str, campaign: str = "") -> None:
    review = Review(
        address=address,
        key=digest(address),
        text=storable(text[: ledger.LONGEST_TEXT]),
        # A wrong date must not hold someone's messages for longer than the gate intends.
        at=min(at, clock.now()),
        message_id=message_id,
        campaign=campaign,
    )
    Review.objects.bulk_create([review], ignore_conflicts=True)


def open_since(addresses: Iterable[str]) -> dict[str, datetime]:
    """The time of each person's newest open review, under any of their addresses."""
    if not _open.exists():
        return {}
    found: dict[str, datetime] = {}
    for chunk in chunks(addresses, locking.CHUNK):
        by_key = by_digest(chunk)
        owners = locking.owners_around(by_key)
        asked = defaultdict(list)
        for key, address in by_key.items():
            asked[owners.get(key, key)].append(address)
        theirs = _open.queryset().filter(key__in={*by_key, *owners, *asked})
        for key, at in theirs.order_by("at").values_list("key", "at"):
            found.update(dict.fromkeys(asked[owners.get(key, key)], at))
    return found


@Prepared
def _open() -> QuerySet[Review]:
    return Review.objects.filter(closed_at=None)


def open_addresses() -> QuerySet[Consent, Any]:
    return Consent.objects.filter(key__in=open_keys()).values("address")


def open_keys() -> QuerySet[Review, Any]:
    """A subquery: the key of every address of each person who has a review open."""
    keys = Review.objects.filter(closed_at=None).values("key")
    persons = Alias.objects.filter(key__in=keys).values("person")
    # With an OR in place of this union, PostgreSQL reads every alias.
    others = Alias.objects.filter(person__in=keys.union(persons)).values("key")
    return keys.union(persons, others)


@transaction.atomic
def close(review: Review, decision: str, actor: audit.Actor) -> None:
    if decision not in Review.Decision.values:
        raise Refusal("Choose whether this message is an opt-out.")
    still_open = Review.objects.filter(pk=review.pk, closed_at=None)
    if not still_open.update(decision=decision, closed_at=clock.now(), closed_by=str(actor)):
        decided = Review.objects.filter(pk=review.pk).first() or review
        raise Refusal(
            f"Nothing was changed: {decided.closed_by or 'someone'} has already decided"
            f" “{decided.get_decision_display()}”. You can record an opt-out on the person's page."
        )
    if decision != Review.Decision.DISMISSED:
        # Dated when they wrote, so that a START which they have sent since still counts.
        ledger.opt_out(
            review.address,
            scope=decision,
            source=Source.STAFF,
            at=review.at,
            wording=review.text,
            actor=str(actor),
            campaign=review.campaign,
        )
    resolved = set(aliases.resolve(aliases.addresses_of(review.address)).values())
    Notice.objects.bulk_create(Notice(address=address) for address in sorted(resolved))
    audit.log(actor, review, f"Reviewed: {Review.Decision(decision).label.lower()}.")
