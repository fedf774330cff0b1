"""Checks the API address and the secrets that someone gives for a number."""

import re

from django.conf import settings
from django.views.decorators.debug import sensitive_variables

from campaigns.models import Number
from core.refusals import Refusal, as_refusal
from whatsapp.client import check_api_url
from whatsapp.providers import PROVIDERS

SECRET = re.compile(r"[ -~]{1,4096}")
SECRETS = {"token": "token", "webhook_secret": "webhook secret", "verify_token": "verify token"}


def api_address(number: Number, provider: str | None, api_url: str | None) -> dict[str, str]:
    provider = provider or number.provider
    if provider not in PROVIDERS:
        raise Refusal(f"The provider is one of: {', '.join(PROVIDERS)}.")
    kept = number.api_url if provider == number.provider else ""
    url = (api_url or kept or PROVIDERS[provider].api_url).strip().rstrip("/")
    with as_refusal(ValueError):
        check_api_url(url)
    if settings.DEMO and Number.objects.exclude(api_url=url).exists():
        raise Refusal(
            "The demo sends only to its own sandbox. Connect a real number in a real workspace."
        )
    if len(url) > 300:
        raise Refusal("The API address can have 300 characters at most.")
    return {"provider": provider, "api_url": url}


@sensitive_variables()
def take_secrets(number: Number, secrets: dict[str, str]) -> list[str]:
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
            " we would miss a STOP."
        )
    return entered


@sensitive_variables()
def _is_stored(number: Number, name: str, secret: str) -> bool:
    try:
        return bool(getattr(number, name) == secret)
    except Refusal:  # Unreadable, which is what entering it again fixes.
        return False
