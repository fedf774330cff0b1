"""The holdout beside everyone else.

The two are split by the random draw alone. Comparing the holdout with those whom the message
reached would flatter the campaign, as WhatsApp delivers most to the people who read most.
"""

from dataclasses import dataclass
from decimal import Decimal
from math import hypot

from django.db.models import Count, Sum

from campaigns.models import Campaign
from deliveries.models import Conversion, Delivery
from deliveries.rules.intervals import wilson


@dataclass(frozen=True)
class Arm:
    people: int
    converted: int
    amount: Decimal

    @property
    def rate(self) -> float:
        return self.converted / self.people

    @property
    def amount_each(self) -> Decimal:
        return self.amount / self.people

    def bounds(self) -> tuple[float, float]:
        return wilson(self.converted, self.people)


@dataclass(frozen=True)
class Comparison:
    holdout: Arm
    others: Arm

    @property
    def arms(self) -> list[tuple[str, bool, Arm]]:
        return [("Everyone else", False, self.others), ("Holdout", True, self.holdout)]

    @property
    def extra(self) -> dict[str, int]:
        """People who converted because of the campaign, with Newcombe's 95% interval."""
        ours, base = self.others.rate, self.holdout.rate
        (our_low, our_high), (base_low, base_high) = self.others.bounds(), self.holdout.bounds()
        lifts = {
            "low": ours - base - hypot(ours - our_low, base_high - base),
            "mid": ours - base,
            "high": ours - base + hypot(our_high - ours, base - base_low),
        }
        return {name: round(lift * self.others.people) for name, lift in lifts.items()}

    @property
    def most_lost(self) -> int:
        return max(-self.extra["low"], 0)

    @property
    def verdict(self) -> str:
        """helped, hurt or unclear."""
        extra = self.extra
        return "helped" if extra["low"] > 0 else "hurt" if extra["high"] < 0 else "unclear"


def compare(campaign: Campaign) -> Comparison | None:
    """None unless there are people on both sides."""
    if not campaign.holdout_percent:
        return None
    audience = Delivery.objects.filter(campaign=campaign)
    held_out = audience.filter(held_out=True).count()
    others = audience.count() - held_out
    if not (held_out and others):
        return None
    sums = (
        Conversion.objects.filter(campaign=campaign)
        .values_list("delivery__held_out")
        .annotate(Count("delivery", distinct=True), Sum("amount"))
    )
    converted = {side: (people, amount) for side, people, amount in sums}
    nobody = (0, Decimal(0))
    return Comparison(
        Arm(held_out, *converted.get(True, nobody)), Arm(others, *converted.get(False, nobody))
    )
