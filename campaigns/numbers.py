"""Connecting a number, keeping what we know of it fresh, and pausing it."""

import logging
import re
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from campaigns import catalogue
from campaigns.lifecycle import PRODUCT
from campaigns.models import Number
from campaigns.models.number import MAX_RATE
from optouts.common import audit
from optouts.common.audit import Actor
from optouts.common.refusals import Refusal
from whatsapp import errors, phones
from whatsapp.client import API_URLS, Client, check_api_url
from whatsapp.events import AccountChange, TemplateChange
from whatsapp.results import NumberInfo, ProviderError
from whatsapp.values import Json

logger = logging.getLogger(__name__)

SYNC_EVERY = timedelta(hours=1)
ACCOUNT_LOCKED = 131031
ACCOUNT_CODES = (368, ACCOUNT_LOCKED)
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
SECRET = re.compile(r"[ -~]{1,4096}")
SECRETS = {"token": "token", "webhook_secret": "webhook secret", "verify_token": "verify token"}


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
        **_address(number, provider, api_url),
    }
    is_new, moved = number.pk is None, changes["api_url"] != number.api_url
    if moved or changes["provider"] != number.provider:
        number.token = ""  # Else anyone who can edit a number could have its token sent to them.
    for name, value in changes.items():
        setattr(number, name, value)
    entered = _take_secrets(number, secrets)
    if "webhook_secret" in entered and not is_new:
        changes["heard_at"] = number.heard_at = None  # Nothing has proved the new one yet.

    asked_at = timezone.now()
    info, listing = _read(number)
    try:
        with transaction.atomic():
            sealed = [f"sealed_{name}" for name in entered]
            number.save(update_fields=None if is_new else [*changes, *sealed])
            stale = number.uploads.all() if moved else number.uploads.exclude(error="")
            stale.update(due_at=asked_at, **({"expires_at": None} if moved else {}))
            audit.log(actor, number, _connection_note(is_new, entered))
    except IntegrityError:
        raise Refusal("Someone has just connected this number. Try again to update it.") from None
    _record(number, info, listing, asked_at, trust=True)
    if number.pause_reason and errors.explain(number.pause_code).credentials:
        _lift(number, actor)
    number.refresh_from_db()
    return number


def sync(number: Number, *, trust: bool = True) -> None:
    """Read the number and all its templates. A failure changes neither."""
    asked_at = timezone.now()
    try:
        info, listing = _read(number)
    except Refusal as refusal:
        Number.objects.filter(pk=number.pk).update(sync_error=str(refusal))
        raise
    _record(number, info, listing, asked_at, trust=trust)


def refresh_next(now: datetime) -> bool:
    """Sync one number that is due. Was there one?"""
    number = Number.objects.filter(sync_due_at__lte=now).order_by("sync_due_at").first()
    if number is None:
        return False
    # Moving the due time claims the work, and is when it is tried again after a failure.
    unclaimed = Number.objects.filter(pk=number.pk, sync_due_at=number.sync_due_at)
    number.sync_due_at = now + catalogue.LAG
    if unclaimed.update(sync_due_at=number.sync_due_at):
        try:
            sync(number, trust=False)
        except Refusal as refusal:
            logger.warning("Number %s could not be synced. %s", number.pk, refusal)
    return True


def ask_for_sync(number: Number, after: timedelta = timedelta()) -> None:
    due_at = timezone.now() + after
    row = Number.objects.filter(pk=number.pk)
    (row.exclude(sync_due_at__lt=due_at) if after else row).update(sync_due_at=due_at)


def pause(number: Number, reason: str, code: int | None, actor: Actor = PRODUCT) -> None:
    """Stop sending from a number. The first reason stands until it is resumed."""
    sending = Number.objects.filter(pk=number.pk, pause_reason="")
    with transaction.atomic():
        if sending.update(pause_reason=reason, pause_code=code, paused_at=timezone.now()):
            audit.log(actor, number, f"Paused, on error {code}." if code else "Paused.")
    number.refresh_from_db(fields=["pause_reason", "pause_code", "paused_at"])


def resume(number: Number, actor: Actor) -> None:
    """Lift a pause, and the hold on a number whose webhooks have not been heard."""
    _lift(number, actor, unheard=0, unheard_since=None)


def apply_change(event: TemplateChange | AccountChange, numbers: Iterable[Number]) -> None:
    """Apply a webhook to the account's numbers among those that its signature vouches for."""
    ours = [number for number in numbers if number.account_id == event.account_id]
    if not ours:
        return
    if isinstance(event, TemplateChange):
        catalogue.hear(event)
        ask_for_sync(ours[0])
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
        ask_for_sync(number)


def _lift(number: Number, actor: Actor, **also: Any) -> None:
    with transaction.atomic():
        row = Number.objects.filter(pk=number.pk)
        row.update(
            pause_reason="", pause_code=None, paused_at=None, resumed_at=timezone.now(), **also
        )
        audit.log(actor, number, "Resumed.")
    number.refresh_from_db()


def _address(number: Number, provider: str | None, api_url: str | None) -> dict[str, str]:
    provider = provider or number.provider
    if provider not in API_URLS:
        raise Refusal(f"The provider is one of: {', '.join(API_URLS)}.")
    kept = number.api_url if provider == number.provider else ""
    url = (api_url or kept or API_URLS[provider]).strip().rstrip("/")
    try:
        check_api_url(url)
    except ValueError as error:
        raise Refusal(str(error)) from None
    if settings.DEMO and Number.objects.exclude(api_url=url).exists():
        raise Refusal(
            "The demo sends only to its own sandbox. Connect a real number in a real workspace."
        )
    if len(url) > 300:
        raise Refusal("The API address can have 300 characters at most.")
    return {"provider": provider, "api_url": url}


@sensitive_variables()
def _take_secrets(number: Number, secrets: dict[str, str]) -> list[str]:
    """Seal the secrets that are new, and name them."""
    entered = []
    for name, label in SECRETS.items():
        secret = secrets.get(name, "").strip()
        if secret and not SECRET.fullmatch(secret):
            raise Refusal(f"The {label} holds characters that none has. Copy it again.")
        if secret and not _is_stored(number, name, secret):
            setattr(number, name, secret)
            entered.append(name)
    if not number.sealed_token:
        cause = "The API address has changed, so enter" if number.pk else "Enter"
        raise Refusal(f"{cause} the token (WHATSAPP_TOKEN on the command line).")
    if not number.sealed_webhook_secret:
        raise Refusal(
            "Enter the webhook secret (WHATSAPP_WEBHOOK_SECRET on the command line). Without it"
            " we could not hear a STOP."
        )
    return entered


@sensitive_variables()
def _is_stored(number: Number, name: str, secret: str) -> bool:
    try:
        return bool(getattr(number, name) == secret)
    except Refusal:  # Unreadable, which is what entering it again mends.
        return False


def _connection_note(is_new: bool, entered: list[str]) -> str:
    if is_new:
        return "Connected."
    return "Updated the connection" + "".join(f"; new {SECRETS[name]}" for name in entered) + "."


def _read(number: Number) -> tuple[NumberInfo, list[Json]]:
    step = "The number could not be checked"
    try:
        with closing(Client(number.account)) as client:
            info = client.number()
            step = "The token works, but the account's templates could not be read"
            return info, list(client.templates())
    except ProviderError as error:
        raise Refusal(f"{step}. {in_words(error)}") from None


def in_words(error: ProviderError) -> str:
    said = error.message.rstrip(".")
    if error.code is None:
        return f"{said}."
    meaning = errors.explain(error.code)
    advice = f" {meaning.advice}" if meaning.credentials else ""
    return f"The provider says: {said} (error {error.code}).{advice}"


def _record(
    number: Number, info: NumberInfo, listing: list[Json], asked_at: datetime, *, trust: bool
) -> None:
    settled = catalogue.store(number.account_id, listing, asked_at, trust=trust)
    row = Number.objects.filter(pk=number.pk)
    row.update(
        display_phone=info.display_phone[:40],
        name=info.name[:200],
        country=phones.country(info.display_phone) if info.display_phone else "",
        status=info.status,
        quality=info.quality,
        reported_rate=info.rate,
        messaging_limit=info.messaging_limit,
        synced_at=asked_at,
        sync_error="",
    )
    # If a webhook has asked for another sync meanwhile, that request stands.
    next_at = asked_at + (SYNC_EVERY if settled else catalogue.LAG)
    row.filter(sync_due_at=number.sync_due_at).update(sync_due_at=next_at)
