"""Takes an endpoint's due events, and records what became of them.

A worker leases the endpoint, not its events. They stay due until an answer is written, so a worker
that dies loses none.
"""

import json
import random
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from core import audit, jobs
from core.bulk import insert_rows, update_rows
from core.outbox import retries
from core.outbox.models import Endpoint, OutboxAttempt, OutboxEvent
from core.outbox.posting import Post
from core.outbox.retries import Answer
from core.prepared import Prepared

State = OutboxEvent.State

LEASE = timedelta(seconds=60)
EVENTS_A_TURN = 200
ATTEMPTS_KEPT = 50
KEPT_FOR = timedelta(days=14)
_endpoints = Prepared(Endpoint.objects.all)


def lease_due(now: datetime) -> Iterator[tuple[Endpoint, list[OutboxEvent]]]:
    """Each endpoint that has events due and is free, with the oldest of them."""
    if not _endpoints.exists():
        return
    ready = Endpoint.objects.filter(
        Exists(OutboxEvent.objects.filter(endpoint=OuterRef("pk"), due_at__lte=now)),
        Q(leased_until=None) | Q(leased_until__lte=now),
        Q(resting_until=None) | Q(resting_until__lte=now),
        off_since=None,
    )
    for pk in list(ready.values_list("pk", flat=True)):
        if endpoint := jobs.lease(ready.filter(pk=pk), "leased_until", now + LEASE):
            due = endpoint.events.filter(due_at__lte=now).order_by("due_at", "pk")
            yield endpoint, list(due[:EVENTS_A_TURN])


def release(endpoint: Endpoint) -> None:
    ours = Endpoint.objects.filter(pk=endpoint.pk, leased_until=endpoint.leased_until)
    ours.update(leased_until=None)


def as_post(event: OutboxEvent) -> Post:
    at = event.at.astimezone(UTC).isoformat(timespec="seconds")
    # Sorted, since PostgreSQL does not keep the order, and every try should have the same bytes.
    body = json.dumps({"type": event.type, "timestamp": at, "data": event.data}, sort_keys=True)
    return Post(event.webhook_id, event.subject, body)


@transaction.atomic
def record(leased: Endpoint, answers: Mapping[OutboxEvent, Answer], now: datetime) -> None:
    """End a turn: plan each event's next try, and rest or switch off an endpoint that fails."""
    endpoint = Endpoint.objects.select_for_update(no_key=True).filter(pk=leased.pk).first()
    if endpoint and answers:
        for event, answer in answers.items():
            if answer.succeeded:
                event.state, event.due_at = State.SENT, None
            else:
                event.failures += 1
                event.due_at = retries.next_try(event.failures, answer, now, random.random())
                event.state = State.WAITING if event.due_at else State.GIVEN_UP
        update_rows(answers, ["state", "due_at", "failures"])
        log_attempts(endpoint, answers, now)
        if endpoint.url == leased.url:
            _judge(endpoint, list(answers.values()), now)
    release(leased)


def log_attempts(endpoint: Endpoint, answers: Mapping[OutboxEvent, Answer], now: datetime) -> None:
    # Failures last, so that they are among those kept.
    latest = sorted(answers.items(), key=lambda pair: not pair[1].succeeded)[-ATTEMPTS_KEPT:]
    insert_rows(
        OutboxAttempt,
        ["endpoint", "event", "at", "succeeded", "answer"],
        [(endpoint.pk, event.pk, now, answer.succeeded, str(answer)) for event, answer in latest],
    )
    older = endpoint.attempts.order_by("-pk").values("pk")[ATTEMPTS_KEPT:]
    OutboxAttempt.objects.filter(pk__in=older).delete()


def switch_off(endpoints: QuerySet[Endpoint], reason: str, now: datetime) -> None:
    """The product's own doing. `reason` is shown until someone switches it on again."""
    for endpoint in endpoints.filter(off_since=None):
        Endpoint.objects.filter(pk=endpoint.pk).update(off_since=now, off_reason=reason)
        audit.log(audit.PRODUCT, endpoint, f"Switched off. {reason}")


def expired(now: datetime) -> QuerySet[OutboxEvent]:
    """The old events, but for any that an endpoint is still being offered."""
    on = Endpoint.objects.filter(off_since=None)
    old = OutboxEvent.objects.filter(at__lt=now - KEPT_FOR)
    return old.exclude(state=State.WAITING, endpoint__in=on)


def _judge(endpoint: Endpoint, answers: list[Answer], now: datetime) -> None:
    if any(answer.succeeded for answer in answers):
        endpoint.failing_since, endpoint.failed_turns = None, 0
    else:
        endpoint.failing_since = endpoint.failing_since or now
        endpoint.failed_turns += 1
    failing_for = now - (endpoint.failing_since or now)
    rest = retries.rest(answers, failing_for)
    endpoint.resting_until = now + rest if rest else None
    endpoint.save(update_fields=["failing_since", "failed_turns", "resting_until"])
    if reason := retries.reason_to_switch_off(answers, failing_for, endpoint.failed_turns):
        switch_off(Endpoint.objects.filter(pk=endpoint.pk), reason, now)
