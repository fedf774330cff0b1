"""What happened across all campaigns in a period, and which retries are coming."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count

from campaigns.models import Campaign
from deliveries.reports.cohorts import Cohort, Figure
from deliveries.reports.measures import MEASURES
from deliveries.reports.periods import Days, step_of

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
    rows = Cohort(show, days=Days(steps[0].first, steps[-1].last)).deliveries()
    by_step = rows.annotate(step=step_of(MEASURES[show].time, steps)).values_list("step")
    counts = dict(by_step.annotate(people=Count("*")).order_by())
    return [Figure(Cohort(show, days=days), counts.get(n, 0)) for n, days in enumerate(steps)]
