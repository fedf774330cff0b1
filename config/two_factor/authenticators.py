"""Turning two-factor login on and off, checking a code, and requiring it of everyone."""

import re
import secrets
from base64 import b32encode
from datetime import timedelta
from math import ceil
from urllib.parse import quote, urlencode, urlsplit

import django_otp
from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.views.decorators.debug import sensitive_variables

from config.two_factor.models import Authenticator, LoginPolicy
from core import audit
from core.audit import Actor
from core.formatting import duration
from core.refusals import Refusal
from optouts import keyring

RECOVERY_CODES = 10
UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
ISSUER = "Reprise"


def of(user: User) -> Authenticator | None:
    found: Authenticator | None = Authenticator.objects.filter(user=user).first()
    return found


def is_required() -> bool:
    return LoginPolicy.objects.filter(requires_two_factor=True).exists()


@transaction.atomic
def require(actor: Actor, required: bool) -> None:
    if required != is_required():
        LoginPolicy.objects.update_or_create(pk=1, defaults={"requires_two_factor": required})
        change = "Required" if required else "Stopped requiring"
        audit.log(actor, User, f"{change} two-factor login of everyone.")


def new_sealed_key() -> str:
    return keyring.encrypt(b32encode(secrets.token_bytes(20)).decode())


def setup_link(offered: Authenticator) -> str:
    """What the QR code holds. The host tells one workspace's entry in the app from another's."""
    account = f"{offered.user.username}@{urlsplit(settings.PUBLIC_URL).hostname}"
    query = urlencode({"secret": offered.key, "issuer": ISSUER})
    return f"otpauth://totp/{ISSUER}:{quote(account)}?{query}"


@sensitive_variables()
def turn_on(offered: Authenticator, code: str) -> list[str]:
    """Save an authenticator whose app has given a right code. Returns its recovery codes."""
    if not offered.spend_app_code(_tidy(code)):
        raise Refusal(
            "That code does not match. Scan the QR code on this page, and check that the phone's"
            " clock is right."
        )
    codes = _draw_recovery_codes(offered)
    try:
        with transaction.atomic():
            offered.save()
            audit.log(offered.user, offered.user, "Turned on two-factor login.")
    except IntegrityError:
        raise Refusal("Two-factor login was turned on a moment ago, from another page.") from None
    return codes


@sensitive_variables()
def check(authenticator: Authenticator, code: str) -> bool:
    """Spend a code, or refuse it. Was it a recovery code?"""
    user = authenticator.user
    _refuse_while_throttled(authenticator)
    spent = django_otp.verify_token(user, authenticator.persistent_id, _tidy(code))
    if spent is None:
        raise Refusal("That code is wrong, or has been used. Each one works once.")
    is_recovery = bool(spent.recovery_digests != authenticator.recovery_digests)
    authenticator.recovery_digests = spent.recovery_digests
    if is_recovery:
        audit.log(user, user, "Used a recovery code.")
    return is_recovery


@transaction.atomic
def renew_recovery_codes(authenticator: Authenticator) -> list[str]:
    codes = _draw_recovery_codes(authenticator)
    authenticator.save(update_fields=["recovery_digests"])
    audit.log(authenticator.user, authenticator.user, "Replaced the recovery codes.")
    return codes


@transaction.atomic
def turn_off(actor: Actor, user: User) -> bool:
    """Was it on?"""
    deleted, _ = Authenticator.objects.filter(user=user).delete()
    if deleted:
        audit.log(actor, user, f"{'Turned off' if actor == user else 'Reset'} two-factor login.")
    return bool(deleted)


def _refuse_while_throttled(authenticator: Authenticator) -> None:
    is_allowed, why = authenticator.verify_is_allowed()
    if not is_allowed:
        seconds = ceil((why["locked_until"] - timezone.now()).total_seconds())
        wait = duration(timedelta(seconds=max(seconds, 1)))
        raise Refusal(f"After a wrong code you have to wait. Try again in {wait}.")


def _draw_recovery_codes(authenticator: Authenticator) -> list[str]:
    codes = [
        "-".join(get_random_string(5, UNMISTAKABLE) for _ in range(2))
        for _ in range(RECOVERY_CODES)
    ]
    authenticator.recovery_digests = [keyring.digest(_tidy(code)) for code in codes]
    return codes


def _tidy(code: str) -> str:
    return re.sub(r"\W", "", code).lower()
