"""A campaign's summary, arranged for reading, with the people behind each number."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Count, Min

from campaigns.models import Campaign
from deliveries.impact import holdout
from deliveries.impact.forecast_accuracy import ForecastAccuracy, forecast_accuracy
from deliveries.impact.rounds import FIGURES, Round, Rounds, by_round
from deliveries.models import Delivery
from deliveries.reports.activity import Activity, activity
from deliveries.reports.cohorts import Cohort, Figure
from deliveries.reports.periods import Days
from deliveries.reports.summary import REPORTED, count, reason_in_words, summarise, total
from deliveries.reports.totals import Money, Totals, with_links
from deliveries.rules.outcomes import Kind, Outcome
from deliveries.runs.attempt_counts import count_attempts

# Withheld stands apart from every kind of fault.
GROUPS = {
    "Delivered or on the way": {
        Outcome.DELIVERED: "It reached their phone.",
        Outcome.ACCEPTED: "WhatsApp has it. If their phone is off, it may still arrive for 30 "
        "days, even after the offer ends.",
        Outcome.QUEUED: "Waiting for its turn.",
    },
    "Held back by WhatsApp": {
        Outcome.RETRY_SCHEDULED: "They are at WhatsApp's marketing limit. A retry is planned.",
        Outcome.WITHHELD: "No retry is planned. Their number is fine, and nothing was billed.",
        Outcome.EXPERIMENT: "Meta keeps these people out of all marketing for now.",
    },
    "Did not arrive": {
        Outcome.UNDELIVERABLE: "The number cannot receive it, often as it is not on WhatsApp.",
        Outcome.FAILED: "Something went wrong that needs a look.",
        Outcome.UNKNOWN: "It may have gone out, so we never send it again by ourselves.",
    },
    "Not sent": {Outcome.SKIPPED: "Left out by a rule, or by their own choice."},
}
IN_ORDER = [outcome for group in GROUPS.values() for outcome in group]


@dataclass(frozen=True)
class OutcomeRow:
    """The people who have one outcome."""

    outcome: Outcome
    meaning: str
    figure: Figure
    reasons: list[tuple[str, Figure]]


@dataclass(frozen=True)
class Progress:
    """Figures by outcome, in the order of a bar, and "audience"."""

    figures: dict[str, Figure]

    @property
    def parts(self) -> list[Figure]:
        return [self.figures[outcome] for outcome in IN_ORDER if self.figures[outcome].count]

    @property
    def audience(self) -> Figure:
        return self.figures["audience"]


@dataclass(frozen=True)
class Results:
    progress: Progress
    groups: dict[str, list[OutcomeRow]]
    rounds: list[tuple[Round, dict[str, Figure]]]
    earnings: Rounds
    totals: Totals
    comparison: holdout.Comparison | None
    accuracy: ForecastAccuracy | None
    next_retry_at: datetime | None
    activity: Activity | None  # Only where a period was asked for.

    @property
    def figures(self) -> dict[str, Figure]:
        return self.progress.figures

    @property
    def funnel(self) -> list[Figure]:
        usual = ("audience", "sent", "delivered", "read", "replied")
        shows = (*usual[:-1], "clicked", "replied", "converted")
        return [self.figures[show] for show in shows if show in usual or self.figures[show].count]


def results(campaign: Campaign, days: Days | None = None) -> Results:
    people, attempts = count(campaign), count_attempts(campaign)
    summary, delivered = summarise(campaign, people), total(people, Outcome.DELIVERED)
    reached = {"delivered": delivered["people"], **{name: delivered[name] for name in FIGURES}}
    earnings = by_round(campaign, attempts, reached)
    outcomes = summary["outcomes"]
    counts = {
        **outcomes,
        **{name: summary[name] for name in ("audience", *REPORTED)},
        "sent": summary["audience"] - outcomes[Outcome.QUEUED] - outcomes[Outcome.SKIPPED],
        "unreached": Cohort("unreached", campaign).deliveries().count(),
        "clicked": total(people)["clicked"],
        "converted": sum(row.converted for row in earnings.rounds) + earnings.converted_unreached,
    }
    progress = _progress(campaign, counts)
    groups = {
        name: [
            OutcomeRow(
                outcome,
                meaning,
                figure,
                _reasons(campaign, figure, summary["reasons"].get(outcome, {})),
            )
            for outcome, meaning in meanings.items()
            if (figure := progress.figures[outcome]).count
        ]
        for name, meanings in GROUPS.items()
    }
    return Results(
        progress,
        {name: standings for name, standings in groups.items() if standings},
        [(row, _of_round(campaign, row)) for row in earnings.rounds if row.sent],
        earnings,
        _totals(campaign, counts, earnings),
        holdout.compare(campaign),
        forecast_accuracy(campaign, attempts),
        Cohort("retry_scheduled", campaign).deliveries().aggregate(at=Min("due_at"))["at"],
        activity(days, campaign) if days else None,
    )


def with_progress(campaigns: Iterable[Campaign]) -> list[tuple[Campaign, Progress]]:
    """One query, which an index answers alone."""
    campaigns = list(campaigns)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    rows = Delivery.objects.filter(campaign__in=campaigns).values_list("campaign", "outcome")
    for campaign_id, outcome, people in rows.annotate(people=Count("*")):
        counts[campaign_id][outcome] = people
    return [(one, progress_of(one, counts[one.pk])) for one in campaigns]


def progress_of(campaign: Campaign, counts: Counter[str]) -> Progress:
    outcomes = {str(outcome): counts[outcome] for outcome in IN_ORDER}
    return _progress(campaign, {**outcomes, "audience": sum(outcomes.values())})


def _progress(campaign: Campaign, counts: dict[str, int]) -> Progress:
    return Progress(
        {str(show): Figure(Cohort(str(show), campaign), n) for show, n in counts.items()}
    )


def _reasons(
    campaign: Campaign, figure: Figure, counts: dict[str, int]
) -> list[tuple[str, Figure]]:
    # A hold is reported as the reason of everyone queued, whatever their rows say.
    return [
        (
            reason_in_words(campaign, figure.cohort.show, reason),
            figure if n == figure.count else Figure(replace(figure.cohort, reason=reason), n),
        )
        for reason, n in sorted(counts.items(), key=lambda pair: -pair[1])
        if reason
    ]


def _totals(campaign: Campaign, counts: dict[str, int], earnings: Rounds) -> Totals:
    totals = Totals(Cohort(campaign=campaign), Counter(counts))
    for row in earnings.rounds:
        totals.add(Money(row.amount, row.cost), row.name)
        totals.counts["bought"] += row.converted
        totals.counts["retried"] += row.delivered if row.name.startswith(Kind.RETRY) else 0
    if with_links(campaign):
        totals.counts["linked"] = counts["delivered"]
    return totals


def _of_round(campaign: Campaign, row: Round) -> dict[str, Figure]:
    return {
        show: Figure(Cohort(show, campaign, round=row.name), getattr(row, show))
        for show in ("sent", "delivered", *FIGURES)
    }
