"""Writes events. Call it in the transaction of the change, so that both happen or neither does."""

from collections.abc import Iterable
from secrets import token_hex
from typing import Any, NamedTuple, TypeVar, cast

from django.db.models import BooleanField, Model, QuerySet
from django.db.models.expressions import RawSQL

from core import clock
from core.bulk import chunks, insert_rows
from core.outbox.models import Endpoint, OutboxEvent

M = TypeVar("M", bound=Model)

# Raw, since building an `Exists` takes longer than the query that it saves.
_ANY_ENDPOINT = RawSQL(f"EXISTS (SELECT 1 FROM {Endpoint._meta.db_table})", [], BooleanField())


class OutgoingEvent(NamedTuple):
    type: str
    subject: str
    data: dict[str, Any]
    is_complete: bool = True


def publish(events: Iterable[OutgoingEvent]) -> None:
    """Queue each event for every endpoint that wants its type."""
    if not (events := list(events)):
        return
    now, endpoints = clock.now(), list(Endpoint.objects.values_list("pk", "types"))
    insert_rows(
        OutboxEvent,
        ["endpoint", "webhook_id", "at", "due_at", *OutgoingEvent._fields],
        (
            (endpoint_id, new_id(), now, now, *event)
            for event in events
            for endpoint_id, types in endpoints
            if event.type in types
        ),
    )


def new_id() -> str:
    return f"msg_{token_hex(16)}"


def noting_endpoints(rows: QuerySet[M]) -> QuerySet[M]:
    """For a busy path: rows that it reads anyway also tell `is_wanted` whether any endpoint exists.

    A cache would save the same query, but miss an endpoint that another process has just added.
    """
    return cast("QuerySet[M]", rows.annotate(any_endpoint=_ANY_ENDPOINT))


def is_wanted(row: Model) -> bool:
    """False if this row was read by `noting_endpoints`, and there were none."""
    return getattr(row, "any_endpoint", True)


def forget(subjects: Iterable[str]) -> None:
    """Delete the events about these, sent or waiting."""
    for some in chunks(subjects, 5000):
        OutboxEvent.objects.filter(subject__in=some).delete()
