"""Notices who enters a campaign's audience, by looking before a change and after it.

So someone who was there at the launch, or was put there in bulk, is not taken for a newcomer
when their name is corrected later.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from contacts.models import Contact
from core import clock
from core.bulk import insert_rows


@contextmanager
def watching(phones: Collection[str]) -> Iterator[None]:
    """What is done to these people inside the block counts as an entry.

    With any, it is a transaction. With none, it costs no query.
    """
    if not phones:
        yield
        return
    entry = _entry_model()
    with transaction.atomic():
        if not (audiences := entry.awaited_in(clock.now())):
            yield
            return
        # Locked, so that no change in bulk gets between the two looks.
        theirs = Contact.objects.filter(phone__in=phones).select_for_update(no_key=True)
        list(theirs.order_by("pk").values_list("pk"))
        before = _members(audiences, phones)
        yield
        entered, now = _members(audiences, phones) - before, clock.now()
        insert_rows(entry, ["campaign", "contact", "at"], [(*one, now) for one in sorted(entered)])


def awaiting() -> list[str]:
    """The names of the campaigns that an entry could start now."""
    entry = _entry_model()
    campaigns = entry.campaign.field.related_model.objects
    return [str(one) for one in campaigns.filter(pk__in=entry.awaited_in(clock.now()))]


def _entry_model() -> Any:
    return Contact._meta.get_field("entries").related_model


def _members(
    audiences: Mapping[int, QuerySet[Contact]], phones: Collection[str]
) -> set[tuple[int, int]]:
    return {
        (campaign_id, contact_id)
        for campaign_id, audience in audiences.items()
        for contact_id in audience.filter(phone__in=phones).values_list("pk", flat=True)
    }
