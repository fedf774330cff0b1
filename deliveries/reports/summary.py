"""A campaign's report. It counts people, never requests."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q
from django.utils import timezone

from campaigns.models import Campaign
from deliveries import holds
from deliveries.rules.outcomes import Outcome, Reason

MEASURES = {
    "withheld_ever": Count("withheld_at"),
    "recovered": Count("outcome", filter=~Q(recovered_by="")),
    "read": Count("read_at"),
    "replied": Count("replied_at"),
    "opted_out": Count("opted_out_at"),
    "billable": Count("outcome", filter=Q(billable=True)),
}


def report(campaign: Campaign) -> dict[str, Any]:
    held = bool(holds.hold_on(campaign, timezone.now()))
    outcomes = dict.fromkeys(Outcome.values, 0)
    reasons: dict[str, Counter[str]] = {}
    totals = dict.fromkeys(MEASURES, 0)
    # One query, so that the figures agree with each other while the campaign is sending.
    groups = campaign.deliveries.values("outcome", "reason").order_by("outcome", "reason")
    for group in groups.annotate(people=Count("*"), **{f"n_{k}": v for k, v in MEASURES.items()}):
        outcomes[group["outcome"]] += group["people"]
        if reason := shown_reason(group["outcome"], group["reason"], held=held):
            reasons.setdefault(group["outcome"], Counter())[reason] += group["people"]
        for name in totals:
            totals[name] += group[f"n_{name}"]
    return {
        "campaign": campaign.slug,
        "state": str(campaign.state),
        "audience": sum(outcomes.values()),
        "outcomes": outcomes,
        "reasons": {outcome: dict(counts) for outcome, counts in reasons.items()},
        **totals,
    }


def shown_reason(outcome: str, reason: str, *, held: bool) -> str:
    """A pause is looked up, not stored, and it comes before every other wait."""
    if outcome == Outcome.QUEUED and held:
        return Reason.PAUSED.value
    return reason
