"""Connecting a number, retiring it, and pausing or resuming it, by hand or on Meta's word."""

import re
from collections.abc import Iterable
from typing import Any

from django.db import IntegrityError, transaction
from django.views.decorators.debug import sensitive_variables

from campaigns.messages import catalogue
from campaigns.models import Number
from campaigns.models.number import MAX_RATE
from campaigns.numbers import credentials, syncing
from core import audit, clock
from core.audit import PRODUCT, Actor
from core.refusals import Refusal
from whatsapp import errors
from whatsapp.events import AccountChange, TemplateChange

ACCOUNT_LOCKED = 131031
ACCOUNT_CODES = (368, ACCOUNT_LOCKED)
RETIRED = "It is retired, and sends nothing unless an admin connects it again."
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


@sensitive_variables()
def connect(
    actor: Actor,
    *,
    phone_number_id: str,
    account_id: str,
    provider: str | None = None,
    api_url: str | None = None,
    rate: int | None = None,
    clear_rate: bool = False,
    marketing_api: bool | None = None,
    legacy_limit_codes: bool | None = None,
    watch_outside: bool | None = None,
    **secrets: str,
) -> Number:
    """Add or update a number. What is left out is kept, and nothing is saved unless it works."""
    for label, typed in (("phone number ID", phone_number_id), ("account ID", account_id)):
        if not ID.fullmatch(typed):
            raise Refusal(f"The {label} is the long number that the provider shows, with no +.")
    if rate is not None and not 1 <= rate <= MAX_RATE:
        raise Refusal(f"The rate is from 1 to {MAX_RATE:,} messages a second.")
    number = Number.objects.filter(phone_number_id=phone_number_id).first() or Number()
    changes: dict[str, Any] = {
        "phone_number_id": phone_number_id,
        "account_id": account_id,
        "rate_override": None if clear_rate else rate or number.rate_override,
        "marketing_api": number.marketing_api if marketing_api is None else marketing_api,
        "legacy_limit_codes": (
            number.legacy_limit_codes if legacy_limit_codes is None else legacy_limit_codes
        ),
        "watch_outside": number.watch_outside if watch_outside is None else watch_outside,
        **credentials.api_address(number, provider, api_url),
    }
    was_retired = number.retired_at is not None
    is_new, moved = number.pk is None, changes["api_url"] != number.api_url
    if moved or changes["provider"] != number.provider:
        number.token = ""  # Else anyone who can edit a number could have its token sent to them.
    for name, value in changes.items():
        setattr(number, name, value)
    entered = credentials.take_secrets(number, secrets)
    if "webhook_secret" in entered and not is_new:
        changes["heard_at"] = number.heard_at = None  # Nothing has proved the new one yet.
        changes["refused_at"] = number.refused_at = None

    asked_at = clock.now()
    info, listing = syncing.read(number)
    try:
        with transaction.atomic():
            sealed = [f"sealed_{name}" for name in entered]
            number.save(update_fields=None if is_new else [*changes, *sealed])
            stale = number.uploads.all() if moved else number.uploads.exclude(error="")
            stale.update(due_at=asked_at, **({"expires_at": None} if moved else {}))
            audit.log(actor, number, _connection_note(is_new or was_retired, entered))
            if was_retired:
                Number.objects.filter(pk=number.pk).update(retired_at=None)
                resume(number, actor)
    except IntegrityError:
        raise Refusal("Someone has just connected this number. Try again to update it.") from None
    syncing.record(number, info, listing, asked_at, trust=True)
    if number.pause_reason and errors.explain(number.pause_code).credentials:
        _lift(number, actor)
    number.refresh_from_db()
    return number


def pause(number: Number, reason: str, code: int | None, actor: Actor = PRODUCT) -> None:
    """Stop sending from a number. The first reason stands until it is resumed."""
    sending = Number.objects.filter(pk=number.pk, pause_reason="")
    with transaction.atomic():
        if sending.update(pause_reason=reason, pause_code=code, paused_at=clock.now()):
            audit.log(actor, number, f"Paused, on error {code}." if code else "Paused.")
    number.refresh_from_db(fields=["pause_reason", "pause_code", "paused_at"])


def resume(number: Number, actor: Actor) -> None:
    """Lift a pause, and the hold on a number whose webhooks have not been heard."""
    if not _lift(number, actor, unheard=0, unheard_since=None):
        raise Refusal(f"{number} cannot be resumed. {RETIRED}")


def retire(number: Number, actor: Actor) -> None:
    """Its history stays, and so do its secrets, by which a STOP that still comes is verified."""
    now, in_use = clock.now(), Number.in_use.filter(pk=number.pk)
    with transaction.atomic():
        if in_use.update(retired_at=now, paused_at=now, pause_reason=RETIRED, pause_code=None):
            audit.log(actor, number, "Retired.")
    number.refresh_from_db()


def apply_change(event: TemplateChange | AccountChange, numbers: Iterable[Number]) -> None:
    """Apply a webhook to the account's numbers among those that its signature covers."""
    ours = [number for number in numbers if number.account_id == event.account_id]
    if not ours:
        return
    if isinstance(event, TemplateChange):
        catalogue.apply_change(event)
        syncing.ask_for_sync(ours[0])
        return
    for number in ours:
        if event.display_phone in ("", number.display_phone):
            _apply_account_change(event, number)


def _apply_account_change(event: AccountChange, number: Number) -> None:
    number.refresh_from_db()
    if event.limit_changed:
        Number.objects.filter(pk=number.pk).update(messaging_limit=event.messaging_limit)
    if event.blocked:
        advice = "WhatsApp Manager says what to do. Resume the number once that is settled."
        pause(number, f"{event.detail} {advice}", ACCOUNT_LOCKED)
    elif event.blocked is False and number.pause_code in ACCOUNT_CODES:
        _lift(number, PRODUCT)
    if event.event == "THROUGHPUT_UPGRADE" or not event.limit_changed:
        syncing.ask_for_sync(number)


def _lift(number: Number, actor: Actor, **also: Any) -> bool:
    with transaction.atomic():
        lifted = Number.in_use.filter(pk=number.pk).update(
            pause_reason="", pause_code=None, paused_at=None, resumed_at=clock.now(), **also
        )
        if lifted:
            audit.log(actor, number, "Resumed.")
    number.refresh_from_db()
    return bool(lifted)


def _connection_note(is_new: bool, entered: list[str]) -> str:
    if is_new:
        return "Connected."
    new = "".join(f"; new {credentials.SECRETS[name]}" for name in entered)
    return f"Updated the connection{new}."
