"""Reports as plain text, for the command line."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from campaigns.models import Campaign
from deliveries.reports.preview import Preview
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.steering import Replanned
from optouts.templatetags.reprise import when

TOTALS = {
    "withheld_ever": "Withheld at some point",
    "recovered": "Recovered",
    "read": "Read",
    "replied": "Replied",
    "opted_out": "Opted out",
    "billable": "Billable",
}


def report(figures: Mapping[str, Any]) -> str:
    lines = [f"{figures['campaign']} is {figures['state']}.", _line(figures["audience"], "People")]
    for outcome, count in figures["outcomes"].items():
        lines.append(_line(count, Outcome(outcome).label, 1))
        lines += _reasons(figures["reasons"].get(outcome, {}), 2)
    return "\n".join([*lines, *(_line(figures[key], label) for key, label in TOTALS.items())])


def preview(campaign: Campaign, found: Preview, now: datetime) -> str:
    lines = [
        _line(found.audience, "People"),
        _line(found.skipped.total(), "Left out", 1),
        *_reasons(found.skipped, 2),
        _line(found.sendable, "Will be sent to", 1),
        _line(found.waiting.total(), "Of whom must wait", 2),
        *_reasons(found.waiting, 3),
    ]
    return "\n".join(lines)


def replanned(result: Replanned) -> str:
    sentences = []
    if result.dropped:
        sentences.append(f"{_retries(result.dropped)} dropped.")
    if result.planned:
        sentences.append(
            f"{_retries(result.planned)} planned, the first on {when(result.first_at)}."
        )
    return " ".join(sentences)


def _retries(count: int) -> str:
    return "1 retry" if count == 1 else f"{count:,} retries"


def _reasons(counts: Mapping[str, int], depth: int) -> list[str]:
    return [_line(count, Reason(reason).label, depth) for reason, count in counts.items()]


def _line(count: int, label: object, depth: int = 0) -> str:
    return f"{count:>10,}  {'  ' * depth}{label}"
