"""What happened across all campaigns in a period, and which retries are coming."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Value

from campaigns.models import Campaign
from deliveries.reports.cohorts import Cohort, Figure
from deliveries.reports.periods import Days

# Measure: its name here, and its colour.
HEADLINES = {
    "delivered": ("Reached", "delivered"),
    "read": ("Read", "read"),
    "replied": ("Replied", "replied"),
    "withheld_ever": ("Withheld", "withheld"),
    "recovered": ("Recovered", "recovered"),
    "opted_out": ("Opted out", "opted_out"),
}
DAYS_AHEAD = 7


@dataclass(frozen=True)
class Series:
    label: str
    tone: str
    total: Figure
    steps: list[Figure]
    before: Figure  # Over as many days, just before.

    @property
    def peak(self) -> int:
        return max(step.count for step in self.steps)


def activity(days: Days, step: int = 1) -> list[Series]:
    """Each event is placed on the day that it happened, and a person counts once per campaign."""
    series = []
    for show, (label, tone) in HEADLINES.items():
        before, *steps = _by_step(show, [days.before, *days.steps(step)])
        total = Figure(Cohort(show, days=days), sum(figure.count for figure in steps))
        series.append(Series(label, tone, total, steps, before))
    return series


def retries_due(today: date) -> list[Figure]:
    """The days ahead that have retries planned, after any that are overdue."""
    ahead = Days(today, today + timedelta(days=DAYS_AHEAD - 1))
    oldest = Campaign.objects.filter(starts_at__lt=ahead.start).order_by("starts_at").first()
    steps = ahead.steps(1)
    if oldest and oldest.starts_at:
        steps.insert(0, Days(oldest.starts_at.date() - timedelta(1), today - timedelta(1)))
    return [figure for figure in _by_step("retry_scheduled", steps) if figure.count]


def _by_step(show: str, steps: list[Days]) -> list[Figure]:
    # A part for each step, which counts its own stretch of an index. Grouping would sort every row.
    cohorts = [Cohort(show, days=days) for days in steps]
    first, *rest = (
        cohort.deliveries().values_list(Value(n)).annotate(people=Count("*"))
        for n, cohort in enumerate(cohorts)
    )
    counts = dict(first.union(*rest, all=True))
    return [Figure(cohort, counts[n]) for n, cohort in enumerate(cohorts)]
