"""The people behind a number. A cohort is both a query and the address of its list."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import Q, QuerySet
from django.urls import reverse

from campaigns.models import Campaign, Revision
from contacts.models import Contact, Segment, Tag
from core import clock
from core.formatting import percent
from deliveries.impact import rounds
from deliveries.models import Delivery
from deliveries.reports.measures import MEASURES, attempts_of_round
from deliveries.reports.periods import Days
from deliveries.reports.summary import reason_in_words
from deliveries.rules.outcomes import Reason
from whatsapp import countries


@dataclass(frozen=True)
class Cohort:
    """Deliveries that meet a measure and every other condition that is not None."""

    show: str = "audience"
    campaign: Campaign | None = None
    days: Days | None = None  # When it happened.
    reason: str | None = None
    round: str | None = None  # The round that reached them or, with "sent", that tried to.
    held_out: bool | None = None
    # Of the campaign.
    started: Days | None = None
    template: str | None = None
    segment: str | None = None
    tag: str | None = None
    everyone: bool | None = None
    # Of the person, at the first attempt.
    tier: str | None = None
    country: str | None = None
    # Of the person, now.
    members: Tag | Segment | None = None

    def deliveries(self) -> QuerySet[Delivery]:
        measure = MEASURES[self.show]
        equals = {
            "campaign": self.campaign,
            "reason": self.reason,
            "held_out": self.held_out,
            "attempts__tier": self.tier,
            "attempts__country": self.country,
        }
        where = Q(**{field: value for field, value in equals.items() if value is not None})
        if self.members:
            where &= Q(contact__in=members_of(self.members))
        if self.days:
            where &= self.days.holds(measure.time)
        if self.template is not None:
            where &= _sent_as(self.template)
        if campaigns := self._of_campaigns():
            where &= Q(campaign__in=Campaign.objects.filter(campaigns))
        if self.round and self.campaign:
            if self.show == "sent":
                return Delivery.objects.filter(where, attempts_of_round(self.round))
            where &= rounds.reached_in(self.campaign, self.round)
        # In one call, so that the conditions on attempts all speak of the same attempt.
        return Delivery.objects.filter(where, measure.where)

    def _of_campaigns(self) -> Q:
        equals = {
            "segment__slug": self.segment,
            "tag__name": self.tag,
            "everyone": self.everyone,
        }
        where = Q(**{field: value for field, value in equals.items() if value is not None})
        return where & self.started.holds("starts_at") if self.started else where

    @property
    def query(self) -> str:
        values = {**vars(self), "campaign": self.campaign and self.campaign.slug}
        values["members"] = self.members and audience_key(self.members)
        for name in ("days", "started"):
            if days := values[name]:
                values[name] = f"{days.first}..{days.last}"
        return urlencode({name: value for name, value in values.items() if value is not None})

    @property
    def url(self) -> str:
        return f"{reverse('marketing:people')}?{self.query}"

    @property
    def label(self) -> str:
        # "Sent" is the funnel's figure. A round also counts attempts at people who were skipped.
        return "Attempts" if self.round and self.show == "sent" else MEASURES[self.show].label

    @property
    def conditions(self) -> list[str]:
        """What narrows it, in words."""
        words = [
            self.days and f"{self.days} {self.days.last.year}",
            self.reason and self._reason_in_words(self.reason),
            self.round and rounds.LABELS[self.round],
            self.held_out is not None and ("In the holdout" if self.held_out else "Not held out"),
            self.started and f"Campaigns started {self.started}",
            self.template and f"Template {self.template}",
            self.segment and f"Sent to the segment {self.segment}",
            self.tag and f"Sent to the tag {self.tag}",
            self.everyone and "Sent to everyone",
            self.members and members_label(self.members),
            self.tier and f"{self.tier.capitalize()} at the time",
            self.country is not None and country_name(self.country),
        ]
        return [str(word) for word in words if word]

    def _reason_in_words(self, reason: str) -> str:
        if self.campaign:
            return reason_in_words(self.campaign, self.show, reason)
        return str(Reason(reason).label)


@dataclass(frozen=True)
class Figure:
    cohort: Cohort
    count: int


@dataclass(frozen=True)
class Share:
    part: Figure
    whole: Figure

    @property
    def rate(self) -> float:
        return self.part.count / self.whole.count if self.whole.count else 0

    @property
    def percent(self) -> str:
        return percent(self.part.count, self.whole.count)


def _sent_as(template: str) -> Q:
    """A triggered campaign may change its template, but each delivery keeps its own."""
    revisions = Revision.objects.filter(template__name=template)
    users = Campaign.objects.filter(Q(template__name=template) | Q(revisions__in=revisions))
    return Q(Q(revision=None) | Q(revision__in=revisions), campaign__in=users)


def members_of(audience: Tag | Segment) -> QuerySet[Contact]:
    return audience.contacts.all() if isinstance(audience, Tag) else audience.contacts(clock.now())


def members_label(audience: Tag | Segment) -> str:
    return f"People {'tagged' if isinstance(audience, Tag) else 'in'} {audience}"


def audience_key(audience: Tag | Segment) -> str:
    return f"{audience._meta.model_name}:{audience.pk}"


def country_name(code: str) -> str:
    return countries.names().get(code, code) or "Country not known"
