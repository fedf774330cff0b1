"""Whether a share has risen: by too much to ignore, and too much to be chance."""

import math
from dataclasses import dataclass
from datetime import date

from deliveries.reports.cohorts import Cohort, Figure, Share
from deliveries.reports.periods import Days

WEEKS = 6
# The test is strict because one page makes it for dozens of rows.
STANDARD_ERRORS = 3
LEAST_WHOLE = 30
# Against a rate near zero, one or two people would pass the test.
LEAST_PART = 5
LEAST_OPT_OUT_RISE = 0.003


@dataclass(frozen=True)
class RateChange:
    earlier: Share
    latest: Share
    least_rise: float

    @property
    def is_rising(self) -> bool:
        now, then = self.latest, self.earlier
        if min(now.whole.count, then.whole.count) < LEAST_WHOLE or now.part.count < LEAST_PART:
            return False
        pooled = (now.part.count + then.part.count) / (now.whole.count + then.whole.count)
        error = math.sqrt(pooled * (1 - pooled) * (1 / now.whole.count + 1 / then.whole.count))
        return now.rate - then.rate >= max(self.least_rise, STANDARD_ERRORS * error)


def last_week_and_before(today: date) -> list[Days]:
    """The earlier weeks as one period, then the last 7 days."""
    latest = Days.until(today, 7)
    return [Days.until(latest.before.last, 7 * (WEEKS - 1)), latest]


def opt_out_rate(today: date) -> RateChange:
    """The share of the people reached who then opted out.

    By the day of the message, so that late opt-outs do not count against a quiet week.
    """
    earlier, latest = map(_opted_out, last_week_and_before(today))
    return RateChange(earlier, latest, LEAST_OPT_OUT_RISE)


def _opted_out(days: Days) -> Share:
    cohorts = (Cohort(show, days=days) for show in ("opted_out", "delivered"))
    return Share(*(Figure(cohort, cohort.deliveries().count()) for cohort in cohorts))
