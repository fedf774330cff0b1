"""Forecast against actual."""

from dataclasses import dataclass

from campaigns.models import Campaign
from deliveries.models import Forecast
from deliveries.rules.forecast import Interval, Model, people_of, total
from deliveries.runs.attempt_counts import AttemptGroup
from deliveries.runs.history import first_sends


@dataclass(frozen=True)
class ForecastAccuracy:
    tried: int
    withheld: int
    # First sends with no verdict yet, any of which may still be withheld.
    unheard: int
    # None where the campaign started with too little history.
    expected: Interval | None

    @property
    def verdict(self) -> str:
        """below, within or above the interval; empty where there was no forecast."""
        if not self.expected:
            return ""
        if self.withheld < self.expected.low:
            return "below"
        return "above" if self.withheld > self.expected.high else "within"


def forecast_accuracy(campaign: Campaign, groups: list[AttemptGroup]) -> ForecastAccuracy | None:
    """What the model from before the start expected of the people who were in fact tried.

    None until there is a first marketing send to judge it by.
    """
    tally, unheard = first_sends(campaign, groups)
    if not tally:
        return None
    kept = Forecast.objects.filter(campaign=campaign).first()
    expected = Model(**kept.model).expect(people_of(tally)) if kept and kept.model else None
    return ForecastAccuracy(*total(tally), unheard, expected)
