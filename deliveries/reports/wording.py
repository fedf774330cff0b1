"""Reports as plain text, for the command line."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from campaigns.models import Campaign
from core.formatting import counted, duration, when
from deliveries.reports.launch_check import LaunchCheck
from deliveries.reports.measures import MEASURES
from deliveries.reports.summary import REPORTED, reason_in_words
from deliveries.reports.trigger_check import TriggerCheck
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.runs.actions import Replanned


def report(figures: Mapping[str, Any]) -> str:
    campaign = Campaign.objects.get(slug=figures["campaign"])
    lines = [f"{figures['campaign']} is {figures['state']}.", _line(figures["audience"], "People")]
    for outcome, count in figures["outcomes"].items():
        lines.append(_line(count, Outcome(outcome).label, 1))
        for reason, people in figures["reasons"].get(outcome, {}).items():
            lines.append(_line(people, reason_in_words(campaign, outcome, reason), 2))
    return "\n".join([*lines, *(_line(figures[key], MEASURES[key].label) for key in REPORTED)])


def check(ahead: LaunchCheck) -> str:
    found = ahead.preview
    lines = [
        _line(found.audience, "People"),
        _line(ahead.left_out, "Left out", 1),
        *_reasons(found.skipped, 2),
        _line(found.sendable, "Will be sent to", 1),
        _line(found.waiting.total(), "Of whom must wait", 2),
        *_reasons(found.waiting, 3),
    ]
    return "\n".join([*lines, *_prospects(ahead)])


def trigger_check(campaign: Campaign, ahead: TriggerCheck) -> str:
    trial, opening = ahead.trial, "Launching sends nothing by itself. It goes"
    if campaign.on_entry:
        return f"{opening} to people who enter the audience later, not the {ahead.members} in it."
    return "\n".join(
        [
            f"{opening} out for each later {campaign.on_event} event.",
            f"The audience has {ahead.members} now. {trial.scope}:",
            _line(trial.sendable, "Could be sent"),
            *(_line(count, why) for why, count in trial.reasons),
        ]
    )


def _prospects(ahead: LaunchCheck) -> Iterator[str]:
    takes = f"at least {duration(ahead.takes)}"
    if ahead.days_by_limit > 1:
        takes = f"about {ahead.days_by_limit} days"
    elif ahead.takes < timedelta(minutes=1):
        takes = "under a minute"
    yield f"Sending takes {takes}. The offer ends on {when(ahead.offer.ends_at)}."
    if ahead.outlasts_offer:
        yield "That is before everyone can be sent to."
    if ahead.offer.marketing:
        times = "; ".join(when(at, ahead.zone) for at in ahead.retries)
        fit = f"Retries that fit before then: {times or 'none'}."
        yield fit if ahead.offer.retry else "Retries are off."
        if expected := ahead.preview.expected_withheld:
            yield "Expect about {mid:,} to be withheld ({low:,} to {high:,}).".format(**expected)
        else:
            yield "There is too little history to forecast how many will be withheld."
    cost = ahead.cost
    if cost.is_known:
        unpriced = f", leaving out {', '.join(cost.unpriced)}" if cost.unpriced else ""
        yield f"It may cost up to {cost.amount:,.2f} {cost.currency}{unpriced}."
    else:
        yield "The cost is not known, as no prices have been entered."
    if ahead.had_lately:
        yield f"{ahead.had_lately:,} of these people had this template in the last 30 days."
    if ahead.inactive.found:
        yield f"{ahead.inactive.total:,} are inactive. --exclude-inactive leaves those out."


def replanned(result: Replanned) -> str:
    sentences = []
    if result.dropped:
        sentences.append(f"{counted(result.dropped, 'retry,retries')} dropped.")
    if result.planned:
        planned = counted(result.planned, "retry,retries")
        sentences.append(f"{planned} planned, the first on {when(result.first_at)}.")
    return " ".join(sentences)


def _reasons(counts: Mapping[str, int], depth: int) -> list[str]:
    return [_line(count, Reason(reason).label, depth) for reason, count in counts.items()]


def _line(count: int, label: object, depth: int = 0) -> str:
    return f"{count:>10,}  {'  ' * depth}{label}"
