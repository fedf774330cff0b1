"""The share of first attempts that WhatsApp withheld, week by week."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import Any

from django.db.models import Count, F, Q

from campaigns.models import Campaign, Revision
from contacts.engagement import Tier
from contacts.models import Segment, Tag
from deliveries.models import Attempt
from deliveries.reports.cohorts import (
    Cohort,
    Figure,
    Share,
    country_name,
    members_label,
    members_of,
)
from deliveries.reports.measures import first_attempts
from deliveries.reports.periods import Days
from deliveries.reports.rises import WEEKS, RateChange, last_week_and_before
from deliveries.rules.outcomes import State

LEAST_RISE = 0.03
SENT_AS = "delivery__revision__template__name"
MOST_ROWS = 12
TABLES = ("Audience", "Engagement", "Country", "Template")

# The week, its attempts, how many of those were withheld, and what they have in common.
Group = tuple[int, int, int, dict[str, Any]]


@dataclass(frozen=True)
class Trend:
    label: str
    weeks: list[Share]
    earlier: Share  # Every week but the last.
    total: Share

    @property
    def latest(self) -> Share:
        return self.weeks[-1]

    @property
    def peak(self) -> float:
        return max(week.rate for week in self.weeks)

    @property
    def is_rising(self) -> bool:
        return RateChange(self.earlier, self.latest, LEAST_RISE).is_rising


@dataclass(frozen=True)
class Saturation:
    weeks: list[Days]
    overall: Trend
    tables: dict[str, list[Trend]]

    @property
    def rising(self) -> list[Trend]:
        return [trend for table in self.tables.values() for trend in table if trend.is_rising]


def saturation(today: date, members: Tag | Segment | None = None) -> Saturation:
    """Of everyone, or of those now in a tag or segment, whichever campaigns they were sent."""
    weeks = Days.until(today, 7 * WEEKS).steps(7)
    alike = ("marketing", "country", "free", "tier")
    # Only a campaign that has changed its template needs each attempt's delivery looked up.
    earlier = Revision.objects.exclude(template=F("campaign__template"))
    changed = Q(pk__in=set(earlier.values_list("campaign", flat=True)))
    groups = [
        *_groups(weeks, *alike, members=members, among=~changed),
        *_groups(weeks, *alike, SENT_AS, members=members, among=changed),
    ]
    campaigns = Campaign.objects.select_related("template", "segment", "tag").in_bulk(
        {group["campaign"] for *_, group in groups}
    )
    rows: dict[tuple[str, str, Cohort], list[Group]] = defaultdict(list)
    for group in groups:
        *_, common = group
        for row in _rows(campaigns[common["campaign"]], common):
            rows[row].append(group)
    trends: dict[str, list[Trend]] = {table: [] for table in TABLES}
    for (table, label, cohort), its in rows.items():
        trends[table].append(_trend(label, replace(cohort, members=members), weeks, its))
    label = members_label(members) if members else "Everyone"
    tables = {table: _largest_or_rising(its) for table, its in trends.items()}
    return Saturation(weeks, _trend(label, Cohort(members=members), weeks, groups), tables)


def overall(today: date) -> Trend:
    """The last week against those before it, which are counted as one."""
    weeks = last_week_and_before(today)
    return _trend("Everyone", Cohort(), weeks, _groups(weeks))


def _groups(
    weeks: list[Days], *fields: str, members: Tag | Segment | None = None, among: Q | None = None
) -> Iterator[Group]:
    """`fields` must carry on in the order of the index `attempt_tally`, which spares a sort."""
    # Nothing is sent after an offer's end, which is never moved into the past.
    campaigns = Campaign.objects.filter(among or Q()).exclude(offer_ends_at__lt=weeks[0].start)
    edges = [weeks[0].start, *(week.end for week in weeks)]
    before = {f"by_{n}": Count("pk", filter=Q(started_at__lt=at)) for n, at in enumerate(edges)}
    attempts = Attempt.objects.filter(first_attempts(), campaign__in=campaigns, retry=0)
    if members:
        attempts = attempts.filter(contact__in=members_of(members))
    for group in attempts.values("campaign", "state", *fields).annotate(**before):
        for week, (start, end) in enumerate(pairwise(before)):
            if sent := group[end] - group[start]:
                yield week, sent, sent if group["state"] == State.WITHHELD else 0, group


def _rows(campaign: Campaign, group: dict[str, Any]) -> list[tuple[str, str, Cohort]]:
    """The row of each table that an attempt counts in."""
    tier, country = group["tier"], group["country"]
    template = group.get(SENT_AS) or campaign.template.name
    if campaign.segment:
        audience = campaign.segment.name, Cohort(segment=campaign.segment.slug)
    elif campaign.everyone:
        audience = "Everyone", Cohort(everyone=True)
    else:
        audience = f"People tagged {campaign.tag}", Cohort(tag=str(campaign.tag))
    return [
        ("Audience", *audience),
        ("Engagement", f"{Tier(tier).label} people" if tier else "Not known", Cohort(tier=tier)),
        ("Country", country_name(country), Cohort(country=country)),
        ("Template", template, Cohort(template=template)),
    ]


def _largest_or_rising(trends: list[Trend]) -> list[Trend]:
    in_order = sorted(trends, key=lambda trend: (-trend.total.whole.count, trend.label))
    return [trend for n, trend in enumerate(in_order) if n < MOST_ROWS or trend.is_rising]


def _trend(label: str, cohort: Cohort, weeks: list[Days], groups: Iterable[Group]) -> Trend:
    sent, withheld = [0] * len(weeks), [0] * len(weeks)
    for week, attempts, held_back, _ in groups:
        sent[week] += attempts
        withheld[week] += held_back

    def share(first: int, last: int) -> Share:
        among = replace(cohort, days=Days(weeks[first].first, weeks[last].last))
        return Share(
            Figure(replace(among, show="first_withheld"), sum(withheld[first : last + 1])),
            Figure(replace(among, show="first_sent"), sum(sent[first : last + 1])),
        )

    last = len(weeks) - 1
    each = [share(n, n) for n in range(len(weeks))]
    return Trend(label, each, earlier=share(0, last - 1), total=share(0, last))
