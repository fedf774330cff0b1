"""Writes down the provider's answers, and the silences of workers that died."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from campaigns.models import Number
from core.bulk import analyze_if_new
from core.prepared import Prepared
from deliveries.models import Attempt, Run
from deliveries.rules.outcomes import State
from deliveries.rules.statuses import Failure, Receipt, meaning_of
from deliveries.sending import matching, pace
from deliveries.sending.jobs import AttemptRef, SendResult
from deliveries.sending.settling import AttemptUpdate, settle
from whatsapp.errors import Action
from whatsapp.results import Accepted, NoAnswer, NotSent, Refused

# Well past the longest that a request can take.
LEASE = timedelta(seconds=90)


@transaction.atomic
def record(answers: Sequence[SendResult], now: datetime) -> None:
    sends = settle([update for one in answers for update in _updates(one, now)], now)
    _note_on_numbers(sends, now)
    _wait_as_asked(answers, sends, now)
    if taken := [send for send in sends if send.message_id]:
        _note_proven({send.campaign_id for send in taken}, now)
        matching.adopt_strays(now, [send.message_id for send in taken])


@Prepared
def in_flight() -> QuerySet[Attempt, Any]:
    """They are few. Narrowing them here could lead SQLite away from their own index."""
    fields = ("pk", "delivery_id", "contact_id", "campaign_id", "started_at")
    return Attempt.objects.filter(state=State.SENDING).values_list(*fields, named=True)


def recover(now: datetime) -> bool:
    """A request whose lease ran out may have gone, so it is `unknown` and is not sent again."""
    refs = [AttemptRef(*send[:3]) for send in in_flight() if send.started_at < now - LEASE]
    return bool(
        refs and settle([AttemptUpdate(ref, Receipt(unanswered=True)) for ref in refs], now)
    )


def _updates(answer: SendResult, now: datetime) -> list[AttemptUpdate]:
    match answer.result:
        case Accepted() as accepted:
            receipt = Receipt(accepted.message_id, accepted_at=now, held=accepted.held)
            updates = [AttemptUpdate(answer.ref, receipt, accepted.wa_id)]
            if accepted.user_id:
                updates.append(AttemptUpdate(answer.ref, receipt, accepted.user_id))
            return updates
        case Refused() as refused:
            failure = Failure(now, refused.code, refused.detail, refused.trace_id)
            receipt = Receipt(failure=failure, deferred=refused.retry_after is not None)
        case NotSent():
            receipt = Receipt(not_sent=True)
        case NoAnswer():
            receipt = Receipt(unanswered=True)
    return [AttemptUpdate(answer.ref, receipt)]


def _wait_as_asked(answers: Sequence[SendResult], sends: Sequence[Attempt], now: datetime) -> None:
    """Retry-After holds the whole number, unless the refusal was of one message only."""
    asked = {
        a.ref.attempt_id: a.result.retry_after for a in answers if isinstance(a.result, Refused)
    }
    waits = {
        (send.number_id, wait)
        for send in sends
        if (wait := asked.get(send.pk))
        and meaning_of(send.receipt).action in (Action.THROTTLE, Action.BACK_OFF)
    }
    for number_id, wait in sorted(waits):
        pace.back_off(number_id, now + wait)


def _note_proven(campaign_ids: Collection[int | None], now: datetime) -> None:
    if unproven := [run.pk for run in _runs(campaign_ids) if not run.is_proven]:
        # Another worker may hold a run while it waits for these people. The next answer will do.
        free = Run.objects.filter(pk__in=unproven).select_for_update(skip_locked=True, no_key=True)
        Run.objects.filter(pk__in=[run.pk for run in free]).update(proven_at=now)
        analyze_if_new(Attempt)


@Prepared
def _runs(campaign_ids: Collection[int | None]) -> QuerySet[Run]:
    runs = Run.objects.filter(campaign__in=campaign_ids).select_related("campaign")
    return runs.only("proven_at", "campaign__resumed_at")


def _note_on_numbers(sends: Sequence[Attempt], now: datetime) -> None:
    by_number: defaultdict[int, list[Attempt]] = defaultdict(list)
    for send in sends:
        by_number[send.number_id].append(send)
    for number_id, attempts in sorted(by_number.items()):
        pace.note_answers(number_id, attempts, now)
        # No webhook is owed for a message that Meta holds for pacing.
        if unheard := [a.started_at for a in attempts if a.state == State.ACCEPTED and not a.held]:
            since_last_webhook = Q(heard_at=None) | Q(heard_at__lt=min(unheard))
            Number.objects.filter(since_last_webhook, pk=number_id).update(
                unheard=F("unheard") + len(unheard),
                unheard_since=Coalesce("unheard_since", Value(now)),
            )
