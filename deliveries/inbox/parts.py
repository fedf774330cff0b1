"""Cuts a body into parts that wait as rows of their own. Deleting a part is the bookmark."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields, is_dataclass
from datetime import datetime
from typing import Any, get_args

from core.bulk import chunks
from deliveries.inbox import senders
from deliveries.models import Webhook
from deliveries.models.inbox import ANYONE
from whatsapp import webhooks
from whatsapp.events import Ad, Event, File, Personal, Place

EVENTS_IN_A_PART = 200
_KINDS = {kind.__name__: kind for kind in get_args(Event)}
_NESTED = {"ad": Ad, "file": File, "place": Place}


def events_in(body: Webhook, *, legacy: bool = False) -> list[Event]:
    raw = bytes(body.body)
    if body.is_part:
        return [_load(kind, values) for kind, values in json.loads(raw)]
    return webhooks.parse(body.provider, raw, event_name=body.event_name, legacy=legacy)


def cut(body: Webhook, events: Sequence[Event]) -> list[Webhook]:
    """The parts, unsaved. A few events go one to a part, so that a harmful one is found."""
    size = EVENTS_IN_A_PART if len(events) > EVENTS_IN_A_PART else 1
    personal = [event for event in events if isinstance(event, Personal)]
    personal.sort(key=lambda event: event.at or body.received_at)
    # Statuses come first, as they may tell whose phone a user id is.
    others = [event for event in events if not isinstance(event, Personal)]
    return [
        *(_part(body, some, ANYONE) for some in chunks(others, size)),
        *(_part(body, some, senders.named_in(some)) for some in chunks(personal, size)),
    ]


def _part(body: Webhook, events: Sequence[Event], named: str) -> Webhook:
    text = json.dumps([(type(one).__name__, _values(one)) for one in events], default=str)
    return Webhook(
        provider=body.provider,
        body=text.encode(),
        numbers=body.numbers,
        received_at=body.received_at,
        urgent=named != ANYONE,
        senders=named,
        is_part=True,
    )


def _values(event: Event) -> dict[str, Any]:
    return {
        field.name: asdict(value) if is_dataclass(type(value)) else value
        for field in fields(event)
        if (value := getattr(event, field.name)) != field.default
    }


def _load(kind: str, values: dict[str, Any]) -> Event:
    if values.get("at"):
        values["at"] = datetime.fromisoformat(values["at"])
    for name in _NESTED.keys() & values.keys():
        # A part that was cut before an upgrade may hold an ad as unreadable text.
        values[name] = _NESTED[name](**values[name]) if isinstance(values[name], dict) else None
    event: Event = _KINDS[kind](**values)
    return event
