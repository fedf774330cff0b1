"""The share of first attempts that WhatsApp withheld, week by week."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import Any

from django.db.models import Count, Q

from campaigns.models import Campaign
from contacts.engagement import Tier
from deliveries.models import Attempt
from deliveries.reports.cohorts import Cohort, Figure, Share, country_name
from deliveries.reports.measures import first_attempts
from deliveries.reports.periods import Days
from deliveries.rules.outcomes import State

WEEKS = 6
# A rise is flagged when it is too large to ignore and too large to be chance. The test is strict
# because one page makes it for dozens of rows.
LEAST_RISE = 0.03
LEAST_ATTEMPTS = 30
STANDARD_ERRORS = 3
MOST_ROWS = 12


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
        now, then = self.latest, self.earlier
        if min(now.whole.count, then.whole.count) < LEAST_ATTEMPTS:
            return False
        pooled = self.total.rate
        error = math.sqrt(pooled * (1 - pooled) * (1 / now.whole.count + 1 / then.whole.count))
        return now.rate - then.rate >= max(LEAST_RISE, STANDARD_ERRORS * error)


@dataclass(frozen=True)
class Saturation:
    weeks: list[Days]
    overall: Trend
    tables: dict[str, list[Trend]]

    @property
    def rising(self) -> list[Trend]:
        return [trend for table in self.tables.values() for trend in table if trend.is_rising]


def saturation(today: date) -> Saturation:
    weeks = Days.until(today, 7 * WEEKS).steps(7)
    groups = list(_groups(weeks, "marketing", "country", "free", "tier"))
    campaigns = Campaign.objects.select_related("template", "segment", "tag").in_bulk(
        {group["campaign"] for *_, group in groups}
    )
    sent: dict[tuple[str, str, Cohort], Counter[int]] = defaultdict(Counter)
    withheld: dict[tuple[str, str, Cohort], Counter[int]] = defaultdict(Counter)
    for week, attempts, held_back, group in groups:
        for row in _rows(campaigns[group["campaign"]], group["tier"], group["country"]):
            sent[row][week] += attempts
            withheld[row][week] += held_back
    tables: dict[str, list[Trend]] = defaultdict(list)
    for row in sorted(sent, key=lambda row: (-sent[row].total(), row[1])):
        table, label, cohort = row
        trend = _trend(label, cohort, weeks, sent[row], withheld[row])
        if len(tables[table]) < MOST_ROWS or trend.is_rising:
            tables[table].append(trend)
    in_order = {name: tables[name] for name in ("Audience", "Engagement", "Country", "Template")}
    return Saturation(weeks, _overall(weeks, groups), in_order)


def overall(today: date) -> Trend:
    """The last week against those before it, which are counted as one."""
    latest = Days.until(today, 7)
    weeks = [Days.until(latest.before.last, 7 * (WEEKS - 1)), latest]
    return _overall(weeks, list(_groups(weeks)))


def _groups(weeks: list[Days], *fields: str) -> Iterator[tuple[int, int, int, dict[str, Any]]]:
    """Rows of (week, attempts, withheld, what they have in common).

    `fields` must carry on in the order of the index `attempt_tally`, which spares a sort.
    """
    # Nothing is sent after an offer's end, which is never moved into the past.
    campaigns = Campaign.objects.exclude(offer_ends_at__lt=weeks[0].start)
    edges = [weeks[0].start, *(week.end for week in weeks)]
    before = {f"by_{n}": Count("pk", filter=Q(started_at__lt=at)) for n, at in enumerate(edges)}
    attempts = Attempt.objects.filter(first_attempts(), campaign__in=campaigns, retry=0)
    for group in attempts.values("campaign", "state", *fields).annotate(**before):
        for week, (start, end) in enumerate(pairwise(before)):
            if sent := group[end] - group[start]:
                yield week, sent, sent if group["state"] == State.WITHHELD else 0, group


def _rows(campaign: Campaign, tier: str, country: str) -> list[tuple[str, str, Cohort]]:
    """The row of each table that an attempt counts in."""
    if campaign.segment:
        audience = campaign.segment.name, Cohort(segment=campaign.segment.slug)
    else:
        audience = f"People tagged {campaign.tag}", Cohort(tag=str(campaign.tag))
    return [
        ("Audience", *audience),
        ("Engagement", f"{Tier(tier).label} people" if tier else "Not known", Cohort(tier=tier)),
        ("Country", country_name(country), Cohort(country=country)),
        ("Template", campaign.template.name, Cohort(template=campaign.template.name)),
    ]


def _overall(weeks: list[Days], groups: list[tuple[Any, ...]]) -> Trend:
    sent: Counter[int] = Counter()
    withheld: Counter[int] = Counter()
    for week, attempts, held_back, *_ in groups:
        sent[week] += attempts
        withheld[week] += held_back
    return _trend("Everyone", Cohort(), weeks, sent, withheld)


def _trend(
    label: str, cohort: Cohort, weeks: list[Days], sent: Counter[int], withheld: Counter[int]
) -> Trend:
    def share(first: int, last: int) -> Share:
        days, span = Days(weeks[first].first, weeks[last].last), range(first, last + 1)
        return Share(
            Figure(
                replace(cohort, show="first_withheld", days=days), sum(withheld[n] for n in span)
            ),
            Figure(replace(cohort, show="first_sent", days=days), sum(sent[n] for n in span)),
        )

    last = len(weeks) - 1
    each = [share(n, n) for n in range(len(weeks))]
    return Trend(label, each, earlier=share(0, last - 1), total=share(0, last))
