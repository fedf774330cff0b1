"""A part of a large audience that stands for the whole."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from campaigns.models import Campaign
from contacts.models import Contact, Tagging
from contacts.segments import counting
from core.bulk import chunks, read_ids

# An id's lot is its multiple of the golden ratio, less the whole part. That spreads a sample
# evenly, which matters as contacts imported together are alike, yet keeps step with no pattern in
# a file, as every nth id would.
LOTS = 2**31
GOLDEN = 1_327_217_885
EVERYONE = sys.maxsize


@dataclass(frozen=True)
class Sample:
    ids: Sequence[int]
    of: int  # The size of the audience.

    @property
    def is_whole(self) -> bool:
        return len(self.ids) == self.of

    @property
    def scale(self) -> float:
        return 1 if self.is_whole else self.of / len(self.ids)

    def estimate(self, where: Q) -> int:
        """How many of the audience meet this condition."""
        theirs = Contact.objects.filter(where)
        # For more at once, PostgreSQL may read a whole campaign's deliveries instead.
        found = sum(theirs.filter(pk__in=some).count() for some in chunks(self.ids, 1000))
        return round(self.scale * found)


def draw(campaign: Campaign, now: datetime, *, over: int, wanted: int) -> Sample:
    """About `wanted` of the audience if it has more than `over` people, or else all of them.

    A segment may have to test every contact, so it is asked for all its people once at most.
    """
    audience = campaign.audience(now)
    ids, one_in = counting.sampled(audience)
    if one_in > 1 and len(ids) >= wanted and len(ids) * one_in > 2 * over:
        return Sample(_thinned(ids, wanted), _size(campaign, audience))
    if one_in > 1:
        ids = ids_after(campaign, now)
    return Sample(_thinned(ids, wanted) if len(ids) > over else ids, len(ids))


def ids_after(
    campaign: Campaign, now: datetime, after: int = 0, most: int | None = None
) -> Sequence[int]:
    """The audience's ids, in order."""
    if (tagged := _whole_tag(campaign)) is not None:
        return read_ids(tagged.filter(contact__gt=after).order_by("contact_id")[:most], "contact")
    return read_ids(campaign.audience(now).filter(pk__gt=after).order_by("pk")[:most], "pk")


def rows_to_read(campaign: Campaign, now: datetime) -> QuerySet[Contact]:
    """What finding the audience takes a pass over. A segment tests everyone, however few it has."""
    return Contact.objects.all() if campaign.segment_id else campaign.audience(now)


def _thinned(ids: Sequence[int], wanted: int) -> Sequence[int]:
    below = LOTS * wanted // len(ids)
    return [pk for pk in ids if pk * GOLDEN % LOTS < below] or ids


def _size(campaign: Campaign, audience: QuerySet[Contact]) -> int:
    tagged = _whole_tag(campaign)
    return counting.size(audience, counting.BRIEFLY).total if tagged is None else tagged.count()


def _whole_tag(campaign: Campaign) -> QuerySet[Tagging] | None:
    """Erasure takes a person's tags, so with nobody left out a tag's index answers alone."""
    if not campaign.tag or campaign.exclude_inactive or campaign.exclusions.exists():
        return None
    return Tagging.objects.filter(tag=campaign.tag)
