"""Whose sends must wait for some events, in the form that `Webhook.senders` keeps."""

from collections.abc import Iterable

from deliveries.models.inbox import ANYONE
from whatsapp import phones
from whatsapp.errors import Action, explain
from whatsapp.events import Event, IdentityChange, Personal, Status, Unreadable


def named_in(events: Iterable[Event]) -> str:
    lines = _lines(events)
    return ANYONE if ANYONE in lines else "\n".join(lines)


def addresses_in(event: Personal) -> list[str]:
    """Every address that the event gives or may mean, phones first."""
    if isinstance(event, IdentityChange):
        given = [event.old, event.new, event.old_user_id, event.new_user_id]
    else:
        given = [event.phone, event.user_id]
    return sorted({form for one in given if one for form in (one, *phones.long_forms(one))})


def _lines(events: Iterable[Event]) -> list[str]:
    lines = []
    for event in events:
        if isinstance(event, Personal):
            lines.append(" ".join(addresses_in(event)))
        elif isinstance(event, Unreadable) or _is_refusal_by_choice(event):
            lines.append(ANYONE)
    return list(dict.fromkeys(lines))


def _is_refusal_by_choice(event: Event) -> bool:
    """Such a status opts out whomever its message went to, whatever address it gives."""
    code = event.error_code if isinstance(event, Status) else None
    return bool(code) and explain(code).action is Action.OPT_OUT
