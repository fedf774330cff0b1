"""What became of the messages sent in a period, and which retries are coming.

A person counts on the day of their latest message, whenever they read it or bought. So each rate
compares the same people, and sales stand against the cost of the messages that they followed.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Q, QuerySet, Value

from campaigns.models import Campaign
from deliveries.models import Attempt
from deliveries.reports.cohorts import Cohort, Figure
from deliveries.reports.measures import MEASURES
from deliveries.reports.periods import Days
from deliveries.reports.totals import RATES, Rate, Totals, costs, sales, with_links

CHARTED = ("delivered", "read", "clicked", "replied", "withheld_ever", "opted_out")
DAYS_AHEAD = 7


@dataclass(frozen=True)
class Series:
    rate: Rate
    steps: list[Figure]
    before: Figure  # Over as many days, just before.

    @property
    def peak(self) -> int:
        return max(step.count for step in self.steps)


@dataclass(frozen=True)
class Activity:
    totals: Totals
    series: list[Series]

    @property
    def rows(self) -> list[tuple[tuple[str, Figure], ...]]:
        """The series side by side, the latest step first."""
        columns = ([(one.rate.label, step) for step in one.steps] for one in self.series)
        return list(zip(*columns, strict=True))[::-1]


def activity(
    days: Days, campaign: Campaign | None = None, charted: tuple[str, ...] = CHARTED
) -> Activity:
    steps = [days.before, *days.bars]
    charts = _bases(steps, campaign)
    charts |= {show: _by_step(show, steps, campaign) for show in charted if show not in charts}
    counts = Counter({show: sum(f.count for f in chart[1:]) for show, chart in charts.items()})
    for show in RATES.keys() - charts:
        counts[show] = _by_step(show, [days], campaign)[0].count
    # Naming the campaigns lets the index `attempt_tally` answer alone.
    sending = [campaign] if campaign else Campaign.objects.exclude(offer_ends_at__lt=days.start)
    attempts = Attempt.objects.filter(days.holds("started_at"), campaign__in=sending)
    totals = _with_money(Totals(Cohort(campaign=campaign, days=days), counts), attempts)
    series = [Series(totals.rate(show), charts[show][1:], charts[show][0]) for show in charted]
    return Activity(totals, series)


def step_totals(days: Days, campaign: Campaign | None = None) -> Iterator[tuple[Days, Totals]]:
    """The totals of each bar in the period's charts."""
    charts = _bases(days.bars, campaign)
    charts |= {show: _by_step(show, days.bars, campaign) for show in RATES.keys() - charts}
    attempts = campaign.attempts.all() if campaign else Attempt.objects.all()
    for n, step in enumerate(days.bars):
        counts = Counter({show: figures[n].count for show, figures in charts.items()})
        totals = Totals(Cohort(campaign=campaign, days=step), counts)
        theirs = attempts.filter(step.holds("started_at")) if counts["sent"] else attempts.none()
        yield step, _with_money(totals, theirs)


def retries_due(today: date) -> list[Figure]:
    """The days ahead that have retries planned, after any that are overdue."""
    ahead = Days(today, today + timedelta(days=DAYS_AHEAD - 1))
    oldest = Campaign.objects.filter(starts_at__lt=ahead.start).order_by("starts_at").first()
    steps = ahead.steps(1)
    if oldest and oldest.starts_at:
        steps.insert(0, Days(oldest.starts_at.date() - timedelta(1), today - timedelta(1)))
    return [figure for figure in _by_step("retry_scheduled", steps) if figure.count]


def _with_money(totals: Totals, attempts: QuerySet[Attempt]) -> Totals:
    sold = sales(totals.among.campaign, totals.among.days)
    for _, round_, money in [*costs(attempts), *sold]:
        totals.add(money, round_)
    return totals


def _by_step(show: str, steps: list[Days], campaign: Campaign | None = None) -> list[Figure]:
    return _count(show, {show: Q()}, steps, campaign)[show]


def _bases(steps: list[Days], campaign: Campaign | None) -> dict[str, list[Figure]]:
    """The three counts that are of nearly everyone, in one pass."""
    sent, delivered = MEASURES["sent"].where, MEASURES["delivered"].where
    linked = delivered & Q(campaign__in=with_links())
    parts = {"sent": sent, "delivered": delivered, "linked": linked}
    return _count("audience", parts, steps, campaign)


def _count(
    whole: str, parts: dict[str, Q], steps: list[Days], campaign: Campaign | None
) -> dict[str, list[Figure]]:
    # A query for each step, which counts its own stretch of an index. Grouping would sort every
    # row, and with the campaign in the WHERE, SQLite would read all of its rows for each step.
    among = Q(campaign=campaign) if campaign else Q()
    people = {
        f"n_{show}": Count("campaign", filter=among & part) if among or part else Count("*")
        for show, part in parts.items()
    }
    first, *rest = (
        Cohort(whole, days=days).deliveries().values_list(Value(n)).annotate(**people)
        for n, days in enumerate(steps)
    )
    counts = {n: row for n, *row in (first.union(*rest, all=True) if rest else first)}
    return {
        show: [Figure(Cohort(show, campaign, days), counts[n][i]) for n, days in enumerate(steps)]
        for i, show in enumerate(parts)
    }
