"""What a segment asks of a person, and the filter on contacts that it comes to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from typing import ClassVar

from django.db import models
from django.db.models import Exists, OuterRef, Q

from contacts.models.contacts import Tagging, Word
from contacts.models.fields import FieldCondition
from contacts.models.referrals import Referral
from contacts.models.tiers import WINDOW, tier_filter
from optouts.models import Consent


class ConsentState(models.TextChoices):
    OPTED_IN = "opted_in", "Opted in"
    OPTED_OUT = "opted_out", "Opted out"
    NONE = "none", "No opt-in"


class TagMode(models.TextChoices):
    ANY = "any", "Any of these tags"
    ALL = "all", "All of these tags"
    NONE = "none", "None of these tags"


@dataclass(frozen=True)
class Conditions:
    """A person must meet every condition that is set."""

    tiers: Sequence[str] = ()
    read_days: int | None = None
    not_read_days: int | None = None
    replied_days: int | None = None
    not_replied_days: int | None = None
    words: Sequence[str] = ()
    word_days: int | None = None
    window_open: bool | None = None
    withheld_days: int | None = None
    not_withheld_days: int | None = None
    countries: Sequence[str] = ()
    not_countries: Sequence[str] = ()
    consent: str = ""
    from_ad: bool | None = None
    ads: Sequence[str] = ()
    any_tags: Sequence[int] = ()
    all_tags: Sequence[int] = ()
    no_tags: Sequence[int] = ()
    fields: Sequence[FieldCondition] = ()
    excluded: Sequence["Conditions"] = ()

    # Those that a segment keeps in a column of the same name.
    PLAIN: ClassVar = (
        "tiers",
        "read_days",
        "not_read_days",
        "replied_days",
        "not_replied_days",
        "words",
        "word_days",
        "window_open",
        "withheld_days",
        "not_withheld_days",
        "countries",
        "not_countries",
        "consent",
        "from_ad",
        "ads",
    )

    def as_filter(self, now: datetime) -> Q:
        """Subqueries and no joins, so that nobody is counted twice."""
        # An empty Q stays empty when negated, which would make "not everyone" mean everyone.
        everyone = Q(pk__isnull=False)
        return Q(everyone, *self._behaviour(now), *self._identity(), *self._exclusions(now))

    def _behaviour(self, now: datetime) -> Iterator[Q]:
        if self.tiers:
            yield reduce(or_, (tier_filter(tier, now) for tier in self.tiers))
        for column, within, not_within in [
            ("last_read_at", self.read_days, self.not_read_days),
            ("last_replied_at", self.replied_days, self.not_replied_days),
            ("last_withheld_at", self.withheld_days, self.not_withheld_days),
        ]:
            if within is not None:
                yield _since(column, now, within)
            if not_within is not None:
                yield ~_since(column, now, not_within)
        if self.words:
            said = Word.objects.filter(contact=OuterRef("pk"), word__in=self.words)
            if self.word_days is not None:
                said = said.filter(_since("at", now, self.word_days))
            yield Q(Exists(said))
        if self.window_open is not None:
            is_open = Q(last_wrote_at__gt=now - WINDOW)
            yield is_open if self.window_open else ~is_open

    def _identity(self) -> Iterator[Q]:
        if self.countries:
            yield Q(country__in=self.countries)
        if self.not_countries:
            yield ~Q(country__in=self.not_countries)
        if self.any_tags:
            yield _tagged(self.any_tags)
        yield from (_tagged([tag]) for tag in self.all_tags)
        if self.no_tags:
            yield ~_tagged(self.no_tags)
        yield from (field.as_filter() for field in self.fields)
        if self.consent:
            yield _consent(self.consent)
        referred = Referral.objects.filter(address=OuterRef("phone"))
        if self.from_ad is not None:
            yield Q(Exists(referred) if self.from_ad else ~Exists(referred))
        if self.ads:
            yield Q(Exists(referred.filter(ad_id__in=self.ads)))

    def _exclusions(self, now: datetime) -> Iterator[Q]:
        return (~other.as_filter(now) for other in self.excluded)


def _since(column: str, now: datetime, days: int) -> Q:
    return Q(**{f"{column}__gte": now - timedelta(days=days)})


def _tagged(tags: Sequence[int]) -> Q:
    return Q(Exists(Tagging.objects.filter(contact=OuterRef("pk"), tag__in=tags)))


def _consent(state: str) -> Q:
    theirs = Consent.objects.filter(address=OuterRef("phone"))
    if state == ConsentState.OPTED_OUT:
        return Q(Exists(theirs.filter(stopped_at__isnull=False)))
    if state == ConsentState.OPTED_IN:
        return Q(Exists(theirs.filter(opted_in=True, stopped_at=None)))
    return ~Q(Exists(theirs.filter(Q(opted_in=True) | Q(stopped_at__isnull=False))))
