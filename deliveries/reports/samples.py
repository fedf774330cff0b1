"""A part of a large audience that stands for the whole."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, QuerySet
from django.db.models.lookups import LessThan

from campaigns.models import Campaign
from contacts.models import Contact, Tagging

# An id's lot is its multiple of the golden ratio, less the whole part. That spreads a sample
# evenly, which matters as contacts imported together are alike, yet keeps step with no pattern in
# a file, as every nth id would.
LOTS = 2**31
GOLDEN = 1_327_217_885


@dataclass(frozen=True)
class Sample:
    contacts: list[Contact]
    of: int  # The exact size of the audience.

    @property
    def scale(self) -> float:
        return self.of / len(self.contacts)

    def estimate(self, some: QuerySet[Contact]) -> int:
        """How many of the audience are among these."""
        return round(self.scale * some.filter(pk__in=[one.pk for one in self.contacts]).count())


def draw(campaign: Campaign, now: datetime, *, over: int, wanted: int) -> Sample | None:
    """About `wanted` of the audience, if it has more than `over` people."""
    ids, column = _ids(campaign, now)
    size = ids.count()
    if size <= over:
        return None
    drawn = LessThan(F(column) * GOLDEN % LOTS, LOTS * wanted // size)
    contacts = list(
        Contact.objects.filter(pk__in=list(ids.filter(drawn).values_list(column, flat=True)))
    )
    return Sample(contacts, size) if contacts else None


def _ids(campaign: Campaign, now: datetime) -> tuple[QuerySet[Tagging] | QuerySet[Contact], str]:
    if not campaign.tag or campaign.exclude_inactive or campaign.exclusions.exists():
        return campaign.audience(now), "pk"
    # Erasure takes a person's tags, so a tag's index answers alone.
    return Tagging.objects.filter(tag=campaign.tag), "contact"
