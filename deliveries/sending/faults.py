"""What an error means for the number or the campaign, beyond the one message."""

from collections.abc import Sequence
from datetime import datetime

from campaigns import lifecycle, numbers
from campaigns.models import Campaign, Number
from deliveries.models import Attempt
from deliveries.sending import pace
from whatsapp.errors import Action, Meaning, explain

ERROR_RUN = 10


def respond(failed: Sequence[Attempt], by_id: dict[int, Number], now: datetime) -> None:
    # A batch often fails all alike, and its latest attempt speaks for the rest.
    latest = {
        (attempt.number_id, attempt.campaign_id, attempt.error_code, attempt.held): attempt
        for attempt in sorted(failed, key=lambda attempt: attempt.pk)
    }
    explained = [
        (a, explain(a.error_code, legacy=by_id[a.number_id].legacy_limit_codes, after_hold=a.held))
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
                numbers.pause(number, _in_words(meaning), attempt.error_code)
        elif meaning.action in (Action.PAUSE_CAMPAIGN, Action.BAD_REQUEST) and attempt.campaign:
            _pause_campaign(attempt.campaign, attempt, meaning)


def _is_news(attempt: Attempt, resumed_at: datetime | None) -> bool:
    """A failure from before the last resume is one that someone has dealt with."""
    return resumed_at is None or attempt.started_at >= resumed_at


def _pause_campaign(campaign: Campaign, attempt: Attempt, meaning: Meaning) -> None:
    if not _is_news(attempt, campaign.resumed_at):
        return
    if meaning.action is Action.PAUSE_CAMPAIGN:
        lifecycle.pause_for(campaign, _in_words(meaning), attempt.error_code)
    elif _ends_a_run(campaign, attempt):
        reason = f"{ERROR_RUN} sends in a row were refused alike. {_in_words(meaning)}"
        lifecycle.pause_for(campaign, reason, attempt.error_code)


def _ends_a_run(campaign: Campaign, attempt: Attempt) -> bool:
    # Answers come out of order, so the run may lie on either side of this attempt.
    codes = campaign.attempts.values_list("error_code", "started_at")
    before = codes.filter(pk__lte=attempt.pk).order_by("-pk")[:ERROR_RUN]
    after = codes.filter(pk__gt=attempt.pk).order_by("pk")[:ERROR_RUN]
    run = 0
    for code, started_at in [*reversed(list(before)), *after]:
        fresh = not campaign.resumed_at or started_at >= campaign.resumed_at
        run = run + 1 if fresh and code == attempt.error_code else 0
        if run == ERROR_RUN:
            return True
    return False


def _in_words(meaning: Meaning) -> str:
    return f"{meaning.meaning} {meaning.advice}"
