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
    "recovered": Count("recovered_by", filter=~Q(recovered_by="")),
    "read": Count("read_at"),
    "replied": Count("replied_at"),
    "opted_out": Count("opted_out_at"),
    "billable": Count("billable", filter=Q(billable=True)),
}


def report(campaign: Campaign) -> dict[str, Any]:
    held = bool(holds.hold_on(campaign, timezone.now()))
    outcomes = dict.fromkeys(Outcome.values, 0)
    reasons: dict[str, Counter[str]] = {}
    totals = dict.fromkeys(MEASURES, 0)
    # One query, so that the figures agree with each other while the campaign is sending.
    groups = campaign.deliveries.values_list("outcome", "reason").order_by("outcome", "reason")
    measures = {f"count_{name}": count for name, count in MEASURES.items()}
    for outcome, stored, people, *counts in groups.annotate(people=Count("*"), **measures):
        outcomes[outcome] += people
        if reason := shown_reason(outcome, stored, held=held):
            reasons.setdefault(outcome, Counter())[reason] += people
        for name, count in zip(totals, counts, strict=True):
            totals[name] += count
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
