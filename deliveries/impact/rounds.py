"""What each round of sending cost, and what the people whom it reached went on to do."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from campaigns.models import Campaign
from campaigns.prices import PriceList, price_list
from deliveries.models import Attempt, Conversion, Delivery
from deliveries.rules.outcomes import RETURNED, WINDOW_SENDS, Kind, Outcome, State
from deliveries.runs.attempt_counts import AttemptGroup

LABELS = {
    "first": "First send",
    "retry_1": "Retry 1",
    "retry_2": "Retry 2",
    "window": "When they wrote",
    "claim": "Claimed by link",
    "resend": "Resent by staff",
}
# Each figure counts the people reached who have this time set.
FIGURES = {
    "read": "read_at",
    "clicked": "clicked_at",
    "converted": "converted_at",
    "opted_out": "opted_out_at",
}
_LATER = list(LABELS)[1:]


@dataclass(frozen=True)
class Round:
    name: str
    # Messages that Meta took. The figures after it count people, each in one round only.
    sent: int
    delivered: int
    read: int
    clicked: int
    converted: int
    opted_out: int
    amount: Decimal
    # None where a billable message went to a country that has no price.
    cost: Decimal | None

    @property
    def label(self) -> str:
        return LABELS[self.name]


@dataclass(frozen=True)
class Rounds:
    rounds: list[Round]
    currency: str
    # With those of the rounds, these add up to all of the campaign's conversions.
    converted_unreached: int
    amount_unreached: Decimal


def by_round(campaign: Campaign, groups: list[AttemptGroup], reached: dict[str, int]) -> Rounds:
    """The first round, and each later one in which anything was sent."""
    prices = price_list()
    sent, cost = _spending(groups, prices)
    conversions = Conversion.objects.filter(campaign=campaign)
    unreached = conversions.exclude(delivery__outcome=Outcome.DELIVERED).aggregate(
        people=Count("delivery", distinct=True), amount=Sum("amount", default=0)
    )

    # The first round is most of the table, so it is found by subtraction, in one plain pass.
    first: dict[str, Any] = {**reached, "amount": _amount(conversions) - unreached["amount"]}
    later = {}
    for name in filter(sent.get, _LATER):
        people = Delivery.objects.filter(reached_in(campaign, name))
        theirs = Conversion.objects.filter(delivery__in=people.exclude(converted_at=None))
        later[name] = _figures(people) | {"amount": _amount(theirs)}
        first = {figure: value - later[name][figure] for figure, value in first.items()}

    rounds = [
        Round(name, sent[name], cost=cost[name], **figures)
        for name, figures in {"first": first, **later}.items()
    ]
    return Rounds(rounds, prices.currency, unreached["people"], unreached["amount"])


def count_reached(campaign: Campaign) -> dict[str, int]:
    return _figures(campaign.deliveries.filter(outcome=Outcome.DELIVERED))


def reached_in(campaign: Campaign, name: str) -> Q:
    """Selects the deliveries that this round delivered."""
    if name == Kind.FIRST:
        others = _arrived(campaign, *WINDOW_SENDS, Kind.RESEND)
        return Q(campaign=campaign, outcome=Outcome.DELIVERED, recovered_by="") & ~others
    if name.startswith(Kind.RETRY):
        # SQLite uses the index `delivery_recovered` only if its condition is spelt out.
        return Q(campaign=campaign, recovered_by=name, recovered_by__gt="")
    # A window send or a resend can also reach someone from whom nothing was withheld.
    unrecovered = Q(recovered_by="")
    if name == Kind.RESEND:
        unrecovered &= ~_arrived(campaign, *WINDOW_SENDS)
    return _arrived(campaign, name) & (Q(recovered_by=name) | unrecovered)


def _arrived(campaign: Campaign, *kinds: str) -> Q:
    attempts = Attempt.objects.filter(
        campaign=campaign, kind__in=kinds, state=State.DELIVERED, delivery__isnull=False
    )
    return Q(pk__in=attempts.values("delivery"))


def _figures(people: QuerySet[Delivery]) -> dict[str, Any]:
    counts = {figure: Count(field) for figure, field in FIGURES.items()}
    return people.aggregate(delivered=Count("*"), **counts)


def _amount(conversions: QuerySet[Conversion]) -> Decimal:
    total: Decimal = conversions.aggregate(total=Sum("amount", default=0))["total"]
    return total


def _spending(
    groups: list[AttemptGroup], prices: PriceList
) -> tuple[Counter[str], dict[str, Decimal | None]]:
    sent: Counter[str] = Counter()
    cost: dict[str, Decimal | None] = defaultdict(Decimal)
    for kind, retry, state, marketing, country, free, *_, count in groups:
        name = f"retry_{retry}" if kind == Kind.RETRY else kind
        if state not in RETURNED:
            sent[name] += count
        if state == State.DELIVERED and not free:
            price, so_far = prices.of(country, marketing), cost[name]
            cost[name] = None if price is None or so_far is None else so_far + price * count
    return sent, cost
