from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from campaigns.models import Campaign
from contacts.engagement import tier
from contacts.models import Contact
from deliveries.models import Forecast
from deliveries.rules import forecast
from deliveries.rules.forecast import Cell, Model
from deliveries.runs.history import earlier_tallies, is_exempt

_GROUPS = {
    forecast.EXEMPT: "In a country where the limit is off",
    forecast.IN_WINDOW: "Wrote to you in the last 24 hours",
}


class ForecastLine(NamedTuple):
    """One group's part in a forecast, for the page that explains it."""

    label: str
    people: int
    percent: float
    withheld: int


@dataclass
class Forecaster:
    """Add each person who will be sent to, then ask what to expect."""

    campaign: Campaign
    now: datetime
    model: Model | None
    people: Counter[Cell] = field(default_factory=Counter)
    scale: float = 1

    @classmethod
    def load(cls, campaign: Campaign, now: datetime) -> Self:
        if kept := Forecast.objects.filter(campaign=campaign).first():
            return cls(campaign, now, Model(**kept.model) if kept.model else None)
        return cls(campaign, now, forecast.fit(earlier_tallies(campaign, now)))

    @property
    def applies(self) -> bool:
        """Meta's limit is on marketing alone."""
        return self.campaign.template.is_marketing

    def add(self, contact: Contact, in_window: bool) -> None:
        if self.model:
            self.people[self._cell(contact, in_window)] += 1

    def unlikely(self, contact: Contact) -> bool:
        if not (self.model and self.applies):
            return False
        return self.model.is_unlikely(self._cell(contact, in_window=False))

    def expected(self, scale: float = 1.0) -> dict[str, int] | None:
        """Low, mid and high. Each person added stands for `scale` people, from here on."""
        self.scale = scale
        if not self.applies:
            return forecast.Interval(0, 0, 0)._asdict()
        return self.model.expect(self.people, scale)._asdict() if self.model else None

    def lines(self) -> list[ForecastLine]:
        """The groups in this audience, those most often withheld first."""
        groups = {cell.group for cell in self.people}
        lines = [self._line(_label(g), [c for c in self.people if c.group == g]) for g in groups]
        return sorted(lines, key=lambda line: (-line.percent, line.label))

    def least_likely(self) -> ForecastLine | None:
        """Those of the people added whom `exclude_unlikely` would leave out."""
        cells = [cell for cell in self.people if self.model and self.model.is_unlikely(cell)]
        return self._line("Least likely to be reached", cells) if cells and self.applies else None

    def _line(self, label: str, cells: list[Cell]) -> ForecastLine:
        assert self.model
        people = sum(self.people[cell] for cell in cells)
        withheld = sum(self.people[cell] * self.model.chance(cell) for cell in cells)
        percent = 100 * withheld / people
        return ForecastLine(
            label, round(self.scale * people), percent, round(self.scale * withheld)
        )

    def _cell(self, contact: Contact, in_window: bool) -> Cell:
        return forecast.cell_of(
            tier(contact.last_engaged_at, contact.marketing_delivered, self.now),
            contact.country,
            lately=forecast.withheld_lately(contact.last_withheld_at, self.now),
            in_window=in_window or self.campaign.only_on_reply,
            exempt=is_exempt(self.campaign, contact.country),
        )


def remember(campaign: Campaign, now: datetime) -> None:
    """Keep the model as it is before the campaign sends. A second call changes nothing."""
    model = Forecaster.load(campaign, now).model
    kept = Forecast(campaign=campaign, made_at=now, model=asdict(model) if model else None)
    Forecast.objects.bulk_create([kept], ignore_conflicts=True)


def _label(group: str) -> str:
    name, _, lately = group.partition("+")
    suffix = f", withheld in the last {forecast.LATELY.days} days" if lately else ""
    return _GROUPS.get(group) or name.capitalize() + suffix
