"""What an error means for the number or the campaign, beyond the one message."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef

from campaigns import states
from campaigns.models import Campaign, Number
from campaigns.numbers import connections
from deliveries.models import Attempt
from deliveries.rules import brake
from deliveries.rules.outcomes import State
from deliveries.rules.statuses import meaning_of
from deliveries.sending import pace
from whatsapp.errors import Action, Meaning

# How many attempts on each side of a refusal are searched for a run.
NEIGHBOURS = 100


def respond(failed: Sequence[Attempt], by_id: dict[int, Number], now: datetime) -> None:
    # A batch often fails all alike, and its latest attempt speaks for the rest.
    latest = {
        (a.number_id, a.campaign_id, a.error_code, a.held, a.state): a
        for a in sorted(failed, key=lambda attempt: attempt.pk)
    }
    explained = [
        (a, meaning_of(a.receipt, legacy=by_id[a.number_id].legacy_limit_codes))
        for a in sorted(latest.values(), key=lambda attempt: attempt.number_id)
    ]
    # Paces are locked before numbers and campaigns, as a claim does.
    for attempt, meaning in explained:
        if meaning.action is Action.THROTTLE:
            pace.slow_down(attempt.number_id, attempt.started_at, now)
        elif meaning.action is Action.BACK_OFF:
            pace.back_off(attempt.number_id, now + meaning.wait)
    for attempt, meaning in explained:
        if meaning.action is Action.PAUSE_NUMBER:
            number = by_id[attempt.number_id]
            if _is_news(attempt, number.resumed_at):
                connections.pause(number, _in_words(meaning), attempt.error_code)
        elif meaning.action in (Action.PAUSE_CAMPAIGN, *brake.COUNTED) and attempt.campaign:
            _pause_campaign(attempt.campaign, attempt, meaning)


def _is_news(attempt: Attempt, resumed_at: datetime | None) -> bool:
    """A failure from before the last resume is one that someone has dealt with."""
    return resumed_at is None or attempt.started_at >= resumed_at


def _pause_campaign(campaign: Campaign, attempt: Attempt, meaning: Meaning) -> None:
    if not _is_news(attempt, campaign.resumed_at):
        return
    if meaning.action is Action.PAUSE_CAMPAIGN:
        states.pause_for(campaign, _in_words(meaning), attempt.error_code)
    elif brake.has_error_run(_sends_around(campaign, attempt)):
        states.pause_for(campaign, _run_in_words(attempt, meaning), attempt.error_code)


def _sends_around(campaign: Campaign, attempt: Attempt) -> list[brake.RecentSend]:
    """Since the last resume. Answers come out of order, so a run may lie on either side."""
    fresh = {"started_at__gte": campaign.resumed_at} if campaign.resumed_at else {}
    tried = Attempt.objects.filter(delivery=OuterRef("delivery"), pk__lt=OuterRef("pk"), **fresh)
    rows = campaign.attempts.values_list(
        "started_at", "state", "error_code", Exists(tried.filter(state=State.GLITCH))
    )
    before = rows.filter(pk__lte=attempt.pk).order_by("-pk")[:NEIGHBOURS]
    after = rows.filter(pk__gt=attempt.pk).order_by("pk")[:NEIGHBOURS]
    return [
        brake.RecentSend(*send)
        for started_at, *send in [*reversed(list(before)), *after]
        if not campaign.resumed_at or started_at >= campaign.resumed_at
    ]


def _run_in_words(last: Attempt, meaning: Meaning) -> str:
    advice = "See Meta's status page." if meaning.action is Action.TRY_AGAIN else meaning.advice
    said = f" The last answer was: “{last.error_detail[:300]}”" if last.error_detail else ""
    return (
        f"{brake.ERROR_RUN} sends in a row were refused. {meaning.meaning} {advice} Resume the"
        f" campaign when that is fixed: anyone not yet tried is still queued.{said}"
    )


def _in_words(meaning: Meaning) -> str:
    return f"{meaning.meaning} {meaning.advice}"
