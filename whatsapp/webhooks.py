"""Signed webhook bodies, checked and then read into events."""

import hmac
import json
import re
from collections.abc import Iterable

from whatsapp.events import Event, Unreadable
from whatsapp.parsing import envelope
from whatsapp.parsing.parts import unreadable
from whatsapp.providers import PROVIDERS, Provider
from whatsapp.values import Json

MOST_UNREADABLE = 20

_PERSONAL = re.compile(rb'"(?:messages"\s*:|user_preferences|user_id_update)')
_ESCAPED_NAME = re.compile(rb"\\u00(?:2[eE]|3[0-9]|5[fF]|[67])")
# Lenient, as one raw control character, or one endless number, must not hide the other events.
_decode = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits[:100])).decode


def sign(body: bytes, secret: str) -> str:
    # Not `hmac.digest`, which gives way to every other thread even for a short body.
    return hmac.new(secret.encode(errors="replace"), body, "sha256").hexdigest()


def verify(provider: str, body: bytes, signature: str, secret: str) -> bool:
    """Whether the signature is this secret's, over the raw bytes. With no secret, none is."""
    if not secret or not signature.isascii():
        return False
    if not signature.startswith(PROVIDERS[provider].signature_prefix):
        return False
    digest = signature.removeprefix("sha256=").strip().lower()
    return hmac.compare_digest(digest, sign(body, secret))


def may_be_personal(body: bytes, event_name: str = "") -> bool:
    """False only if the body cannot hold a person's message, preference or change of identity."""
    return (
        b"131050" in body  # An opt-out that arrives as a status.
        or _PERSONAL.search(body) is not None
        or _ESCAPED_NAME.search(body) is not None  # JSON may spell any name with \u escapes.
        or any(provider.may_be_personal(body, event_name) for provider in PROVIDERS.values())
    )


def parse(provider: str, body: bytes, *, event_name: str = "", legacy: bool = False) -> list[Event]:
    """Every event in the body. What cannot be read becomes an `Unreadable`; nothing raises."""
    source = body.decode("utf-8-sig", errors="replace")
    try:
        document = _decode(source)
    except RecursionError:
        return [unreadable("The body is nested too deeply.", source)]
    except ValueError:
        return [unreadable("The body is not JSON.", source)]
    if not isinstance(document, dict):
        return [unreadable("The body is not a JSON object.", source)]
    return _within_reason(_read(PROVIDERS[provider], document, event_name, legacy))


def _read(provider: Provider, document: Json, event_name: str, legacy: bool) -> Iterable[Event]:
    if "entry" in document:  # Any provider may forward Meta's bodies as they are.
        return envelope.read(document)
    is_standby = event_name and event_name == provider.standby_event
    if "standby" in document or (is_standby and "messages" in document):
        return envelope.read_value(document, standby=True)
    if "statuses" in document or "messages" in document:
        if legacy:
            return envelope.read_value(document)
        reason = "The body lacks Meta's envelope, and the number is not set to legacy limit codes."
        return [unreadable(reason, document)]
    if provider.read_events:
        return provider.read_events(document, event_name)
    return [unreadable("The body is not one of Meta's webhooks.", document)]


def _within_reason(events: Iterable[Event]) -> list[Event]:
    """Keeps every event that was read, but only the first few complaints."""
    kept: list[Event] = []
    complaints = 0
    for event in events:
        if isinstance(event, Unreadable):
            complaints += 1
            if complaints > MOST_UNREADABLE:
                continue
        kept.append(event)
    if complaints > MOST_UNREADABLE:
        more = complaints - MOST_UNREADABLE
        kept.append(Unreadable(f"{more:,} more parts of the body could not be read.", ""))
    return kept
