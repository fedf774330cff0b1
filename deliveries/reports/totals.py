"""What a manager asks: how many were reached, read, clicked and bought, and for what cost.

A campaign's page, the list of campaigns and Home all show these, so each rate has one base.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from campaigns.messages.versions import Version
from campaigns.models import Campaign
from campaigns.prices import price_list
from deliveries.impact.rounds import LABELS
from deliveries.models import Attempt, Delivery
from deliveries.reports.cohorts import Cohort, Figure
from deliveries.reports.measures import MEASURES
from deliveries.reports.periods import Days
from deliveries.rules.outcomes import Kind, Outcome, State

# Each figure's name, and the figure that its percentage is of.
RATES = {
    "delivered": ("Reached", "sent"),
    "read": ("Read", "delivered"),
    "clicked": ("Clicked", "linked"),
    "replied": ("Replied", "delivered"),
    "bought": ("Took up the offer", "delivered"),
    "opted_out": ("Opted out", "delivered"),
    "withheld_ever": ("Ever withheld", "sent"),
    "recovered": ("Recovered", "withheld_ever"),
    "retried": ("Added by retries", "withheld_ever"),
}
BASES = {
    "sent": "of those sent to",
    "delivered": "of those reached",
    "linked": "of those reached with a link",
    "withheld_ever": "of those ever withheld",
}
_KINDS = {name.partition("_")[0] for name in LABELS}  # Those that belong to a delivery.


class Rate(NamedTuple):
    label: str
    figure: Figure
    base: int
    of: str

    @property
    def share(self) -> float | None:
        return self.figure.count / self.base if self.base else None

    @property
    def is_tracked(self) -> bool:
        """Where no message had a link of ours, clicks are not known, rather than none."""
        return bool(self.base or self.figure.count or self.figure.cohort.show != "clicked")


@dataclass(frozen=True)
class Money:
    """In the workspace's one currency. Sales are those to people whom the message reached."""

    sales: Decimal = Decimal(0)
    cost: Decimal | None = Decimal(0)  # None if any part of it has no price.

    def __add__(self, other: "Money") -> "Money":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Money(self.sales + other.sales, cost)

    @property
    def times_cost(self) -> Decimal | None:
        return self.sales / self.cost if self.sales and self.cost else None


@dataclass
class Totals:
    among: Cohort = field(default_factory=Cohort)
    counts: Counter[str] = field(default_factory=Counter)
    money: Money = Money()
    by_retries: Money = Money()

    @property
    def rates(self) -> dict[str, Rate]:
        return {show: self.rate(show) for show in RATES}

    def rate(self, show: str) -> Rate:
        label, base = RATES[show]
        figure = Figure(replace(self.among, show=show), self.counts[show])
        return Rate(label, figure, self.counts[base], BASES[base])

    def add(self, money: Money, round_: str) -> None:
        self.money += money
        if round_.startswith(Kind.RETRY):
            self.by_retries += money


class Amount(NamedTuple):
    campaign: int
    round: str
    money: Money


def costs(attempts: QuerySet[Attempt]) -> Iterator[Amount]:
    prices = price_list()
    # In the order of the index `attempt_tally`. A WHERE on any of these makes SQLite sort again.
    alike = ("campaign", "kind", "retry", "state", "marketing", "country", "free")
    groups = attempts.values_list(*alike).annotate(n=Count("*"))
    for campaign, kind, _, state, marketing, country, free, count in groups:
        if kind in _KINDS and state == State.DELIVERED and not free:
            price = prices.of(country, marketing)
            yield Amount(campaign, kind, Money(cost=None if price is None else price * count))


def sales(campaign: Campaign | None = None, days: Days | None = None) -> Iterator[Amount]:
    # From the index `delivery_sent_converted`, which spares reading each buyer's delivery.
    bought = Cohort("bought", days=days).deliveries().filter(conversions__isnull=False)
    alike = bought.values_list("conversions__campaign", "recovered_by")
    for its, round_, amount in alike.annotate(Sum("conversions__amount")):
        if campaign is None or its == campaign.pk:
            yield Amount(its, round_, Money(sales=amount))


def with_links(campaign: Campaign | None = None) -> list[int]:
    """The campaigns whose message has a tracked link, or had one that was clicked."""
    among = Campaign.objects.filter(pk=campaign.pk) if campaign else Campaign.objects.all()
    clicked = Delivery.objects.filter(MEASURES["clicked"].where).values("campaign")
    asked = among.exclude(state=Campaign.State.DRAFT).annotate(was_clicked=Q(pk__in=clicked))
    # An event may bring a link where the campaign has no address.
    may_have = asked.filter(Q(was_clicked=True) | ~Q(link_url="", on_event=""))
    return [
        one.pk
        for one in may_have.select_related("template")
        if one.was_clicked
        or Version.of(one.template, one.params, one.content.get(str(one.template_id))).uses_link
    ]


def by_campaign() -> dict[int, Totals]:
    """Every campaign's totals, in the same few queries however many there are."""
    totals: dict[int, Totals] = defaultdict(Totals)
    groups = Delivery.objects.values_list("campaign", "outcome").order_by("campaign", "outcome")
    for campaign, outcome, people, read in groups.annotate(n=Count("*"), read=Count("read_at")):
        totals[campaign].counts.update({outcome: people, "audience": people, "read": read})
        if outcome not in (Outcome.QUEUED, Outcome.SKIPPED):
            totals[campaign].counts["sent"] += people
    for show in ("clicked", "bought"):
        # Few rows, each in an index. Grouping in the database would walk the whole table instead.
        found = Cohort(show).deliveries().values_list("campaign", flat=True)
        for campaign, people in Counter(found).items():
            totals[campaign].counts[show] = people
    for campaign in with_links():
        totals[campaign].counts["linked"] = totals[campaign].counts["delivered"]
    attempts = Attempt.objects.filter(campaign__in=Campaign.objects.all())
    for campaign, round_, money in [*costs(attempts), *sales()]:
        totals[campaign].add(money, round_)
    return dict(totals)


def columns(shows: Iterable[str], currency: str) -> list[str]:
    """The headings over `cells`, for an export."""
    rates = ((RATES[show][0], BASES[RATES[show][1]]) for show in shows)
    pairs = (heading for label, of in rates for heading in (label, f"{label}, % {of}"))
    return ["Sent to", *pairs, f"Sales, {currency}", f"Cost, {currency}"]


def cells(shows: Iterable[str], totals: Totals) -> list[float | None]:
    """What is not known is blank."""
    row: list[float | None] = [totals.counts["sent"]]
    for rate in map(totals.rate, shows):
        share = None if rate.share is None else round(100 * rate.share, 2)
        row += [rate.figure.count if rate.is_tracked else None, share]
    amounts = (totals.money.sales if totals.counts["bought"] else None, totals.money.cost)
    return [*row, *(None if amount is None else float(amount) for amount in amounts)]
