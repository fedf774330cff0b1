"""A campaign's report. It counts people, never requests."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q

from campaigns.models import Campaign
from core import clock
from deliveries.rules.outcomes import Outcome, Reason, reason_label
from deliveries.sending import holds

REPORTED = {
    "withheld_ever": Count("withheld_at"),
    "recovered": Count("recovered_by", filter=~Q(recovered_by="")),
    "read": Count("read_at"),
    "replied": Count("replied_at"),
    "opted_out": Count("opted_out_at"),
    "billable": Count("billable", filter=Q(billable=True)),
}
# For the campaign's page, which would otherwise read every delivery again.
EXTRAS = {"clicked": Count("clicked_at"), "converted": Count("converted_at")}

# "people" and each measure, by outcome and stored reason.
Counts = dict[tuple[str, str], Counter[str]]


def count(campaign: Campaign) -> Counts:
    """One query, so that the figures agree with each other while the campaign is sending."""
    measures = {"people": Count("*"), **REPORTED, **EXTRAS}
    groups = campaign.deliveries.values_list("outcome", "reason").order_by("outcome", "reason")
    rows = groups.annotate(**{f"count_{name}": how for name, how in measures.items()})
    return {
        (outcome, reason): Counter(dict(zip(measures, figures, strict=True)))
        for outcome, reason, *figures in rows
    }


def total(counts: Counts, outcome: str | None = None) -> Counter[str]:
    return sum((row for (its, _), row in counts.items() if outcome in (None, its)), Counter())


def report(campaign: Campaign) -> dict[str, Any]:
    return summarise(campaign, count(campaign))


def summarise(campaign: Campaign, counts: Counts) -> dict[str, Any]:
    held = bool(holds.hold_on(campaign, clock.now()))
    outcomes = dict.fromkeys(Outcome.values, 0)
    reasons: dict[str, Counter[str]] = {}
    for (outcome, stored), row in counts.items():
        outcomes[outcome] += row["people"]
        if reason := shown_reason(outcome, stored, held=held):
            reasons.setdefault(outcome, Counter())[reason] += row["people"]
    totals = total(counts)
    return {
        "campaign": campaign.slug,
        "state": str(campaign.state),
        "audience": totals["people"],
        "outcomes": outcomes,
        "reasons": {outcome: dict(people) for outcome, people in reasons.items()},
        **{name: totals[name] for name in REPORTED},
    }


def shown_reason(outcome: str, reason: str, *, held: bool) -> str:
    """A pause is looked up, not stored, and it comes before every other wait."""
    if outcome == Outcome.QUEUED and held:
        return Reason.PAUSED.value
    return reason


def reason_in_words(campaign: Campaign, outcome: str, reason: str) -> str:
    return reason_label(outcome, reason, offer_is_on=campaign.offer_is_on)
