"""What a segment can ask about campaigns and their sales."""

import re
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, Exists, F, Func, OuterRef, Q, QuerySet
from django.db.models.lookups import Exact

from campaigns.models import Campaign, Policy
from contacts.models.conditions import Condition, ConditionKind, Operator
from contacts.segments.kinds import recency
from core.refusals import Refusal
from deliveries.models import Delivery
from deliveries.reports.measures import MEASURES
from spreadsheets import amounts

CAMPAIGN = "campaign"
SECTION = "Campaigns and sales"


class Unindexed(Func):
    """Keeps SQLite from reading all of a campaign, by its index, again for each person."""

    template = "%(expressions)s"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="+%(expressions)s")


def followable() -> QuerySet[Campaign]:
    """Those that have enrolled someone, and so can never be deleted."""
    return Campaign.objects.filter(Exists(Delivery.objects.filter(campaign=OuterRef("pk"))))


def _happened(words: str, measure: str, *, but_never: Q | None = None) -> Operator:
    """By the results page's own measures. A person may have several deliveries in a campaign."""

    def where(asked: Condition, now: datetime) -> Q:
        in_campaign = Exact(Unindexed(F("campaign")), int(asked.subject))
        theirs = Delivery.objects.filter(in_campaign, contact=OuterRef("pk"))
        found = Q(Exists(theirs.filter(MEASURES[measure].where)))
        if but_never:
            found &= Q(~Exists(theirs.filter(but_never)))
        return found

    return Operator(words, f"“{{subject}}”: {words}", where)


# An order with no amount, or one credited to another message of the series, is no conversion here.
_ORDERED = MEASURES["converted"].where | Q(cancel_event_at__isnull=False)
OUTCOMES = {
    "delivered": _happened("delivered", "delivered"),
    "read": _happened("read", "read"),
    "not_read": _happened("delivered, not read", "delivered", but_never=MEASURES["read"].where),
    "clicked": _happened("clicked", "clicked"),
    "not_clicked": _happened(
        "delivered, not clicked", "delivered", but_never=MEASURES["clicked"].where
    ),
    "converted": _happened("converted", "converted"),
    "not_converted": _happened("delivered, not converted", "delivered", but_never=_ORDERED),
    "unreached": _happened("unreached", "unreached", but_never=MEASURES["delivered"].where),
}


def _totals(column: str, words: str, read: Any, example: str) -> dict[str, Operator]:
    def compared(label: str, lookup: str) -> Operator:
        def where(asked: Condition, now: datetime) -> Q:
            return Q(**{f"{column}__{lookup}": asked.value})

        return Operator(label, f"{words} {label} {{value}}", where, read, example)

    return {
        "at_least": compared("at least", "gte"),
        "at_most": compared("at most", "lte"),
        "exactly": compared("exactly", "exact"),
    }


def _count(typed: str) -> str:
    if not re.fullmatch(r"\d{1,6}", typed):
        raise Refusal("Give a whole number, such as 2.")
    return str(int(typed))


def _amount(typed: str) -> str:
    amount = amounts.read(typed)
    if amount is None or not 0 <= amount < 10**11:
        raise Refusal("Give an amount, such as 1500.")
    # The sign would be dropped, and a sum in dollars be taken for one in rupees.
    if not re.fullmatch(r"[\d\s.,']+", typed.upper().replace(_currency(), "")):
        raise Refusal(f"Give the amount in {_currency()}, with no sign. Nothing is converted.")
    return f"{amount:f}"


def _currency() -> str:
    return Policy.objects.values_list("currency", flat=True).first() or Policy().currency


_SALES = "Each conversion that your shop has reported for a campaign is one purchase."
OF_DELIVERIES = {
    CAMPAIGN: ConditionKind("In a campaign", SECTION, OUTCOMES, rows=followable),
    "bought": ConditionKind(
        "Bought",
        SECTION,
        recency("last_purchase_at", "bought", "bought nothing", "never bought"),
        note=_SALES,
    ),
    "purchases": ConditionKind(
        "Number of purchases", SECTION, _totals("purchases", "purchases:", _count, "2"), note=_SALES
    ),
    "spent": ConditionKind(
        "Total spent",
        SECTION,
        _totals("spent", "spent", _amount, "1500"),
        unit=_currency,
        note=_SALES,
    ),
}
