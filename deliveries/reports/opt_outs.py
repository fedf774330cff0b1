"""The share of the people reached who then opted out."""

from datetime import date

from deliveries.reports.cohorts import Cohort, Figure, Share
from deliveries.reports.periods import Days
from deliveries.reports.rises import Comparison, last_week_and_before

LEAST_RISE = 0.003


def opt_out_rate(today: date) -> Comparison:
    """By the day of the message, so that late opt-outs do not count against a quiet week."""
    earlier, latest = map(_share, last_week_and_before(today))
    return Comparison(earlier, latest, LEAST_RISE)


def _share(days: Days) -> Share:
    cohorts = (Cohort(show, days=days) for show in ("opted_out", "delivered"))
    return Share(*(Figure(cohort, cohort.deliveries().count()) for cohort in cohorts))
