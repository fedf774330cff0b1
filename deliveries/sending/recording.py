"""Writes down the provider's answers, and the silences of workers that died."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, Value
from django.db.models.functions import Coalesce

from campaigns.models import Number
from deliveries.inbox import statuses
from deliveries.models import Attempt, Run
from deliveries.rules.outcomes import State
from deliveries.rules.statuses import Failure, News
from deliveries.sending import pace
from deliveries.sending.jobs import Answer, Ref
from deliveries.settling.attempts import Report, settle
from whatsapp.results import Accepted, NoAnswer, NotSent, Refused

# Well past the longest that a request can take.
LEASE = timedelta(seconds=90)


class _Send(NamedTuple):
    number_id: int
    campaign_id: int | None
    message_id: str
    state: str
    started_at: datetime


@transaction.atomic
def record(answers: Sequence[Answer], now: datetime) -> None:
    settle([report for one in answers for report in _reports(one, now)], now)
    # By the answers, not by what they changed: a status that overtook one leaves it nothing to add.
    sends = [
        _Send(*row)
        for row in Attempt.objects.filter(
            pk__in=[one.ref.attempt_id for one in answers]
        ).values_list(*_Send._fields)
    ]
    _note_on_numbers(sends, now)
    if taken := [send for send in sends if send.message_id]:
        unproven = Q(proven_at=None) | Q(proven_at__lt=F("campaign__resumed_at"))
        runs = Run.objects.filter(unproven, campaign__in={send.campaign_id for send in taken})
        # Another worker may hold a run while it waits for these people. The next answer will do.
        if free := list(runs.select_for_update(skip_locked=True, no_key=True, of=["self"])):
            Run.objects.filter(pk__in=[run.pk for run in free]).update(proven_at=now)
        statuses.adopt_strays(now, [send.message_id for send in taken])


def recover(now: datetime) -> bool:
    """A request whose lease ran out may have gone, so it is `unknown` and is not sent again."""
    lost = Attempt.objects.filter(state=State.SENDING).values_list(
        "pk", "delivery_id", "contact_id", "started_at"
    )
    refs = [Ref(*ids) for *ids, started_at in lost if started_at < now - LEASE]
    return bool(refs and settle([Report(ref, News(unanswered=True)) for ref in refs], now))


def _reports(answer: Answer, now: datetime) -> list[Report]:
    match answer.result:
        case Accepted() as accepted:
            news = News(accepted.message_id, accepted_at=now, held=accepted.held)
            reports = [Report(answer.ref, news, accepted.wa_id)]
            if accepted.user_id:
                reports.append(Report(answer.ref, news, accepted.user_id))
            return reports
        case Refused() as refused:
            news = News(failure=Failure(now, refused.code, refused.detail, refused.trace_id))
        case NotSent():
            news = News(not_sent=True)
        case NoAnswer():
            news = News(unanswered=True)
    return [Report(answer.ref, news)]


def _note_on_numbers(sends: Sequence[_Send], now: datetime) -> None:
    by_number: defaultdict[int, list[_Send]] = defaultdict(list)
    for send in sends:
        by_number[send.number_id].append(send)
    for number_id, attempts in sorted(by_number.items()):
        silent = [a for a in attempts if a.state in (State.NOT_SENT, State.UNKNOWN)]
        if len(silent) == len(attempts):
            pace.note_unanswered(number_id, len(silent), max(a.started_at for a in silent), now)
        else:
            pace.note_answered(number_id)
        if unheard := [a.started_at for a in attempts if a.state == State.ACCEPTED]:
            since_last_webhook = Q(heard_at=None) | Q(heard_at__lt=min(unheard))
            Number.objects.filter(since_last_webhook, pk=number_id).update(
                unheard=F("unheard") + len(unheard),
                unheard_since=Coalesce("unheard_since", Value(now)),
            )
