from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.db import models

from campaigns.models.quality import Rated
from campaigns.models.template import DELETED, Template
from core import clock
from optouts import keyring
from whatsapp import providers
from whatsapp.client import Account

DEFAULT_RATE = 80
MAX_RATE = 10_000
NO_WEBHOOKS_AFTER_SENDS = 500
REFUSAL_SHOWN_FOR = timedelta(days=3)
NO_WEBHOOKS_AFTER = timedelta(minutes=2)


def _secret(column: str) -> Any:
    """A property that keeps its text encrypted in that column."""

    def read(number: "Number") -> str:
        return keyring.decrypt(sealed) if (sealed := getattr(number, column)) else ""

    def write(number: "Number", secret: str) -> None:
        setattr(number, column, keyring.encrypt(secret) if secret else "")

    return property(read, write)


class NumbersInUse(models.Manager["Number"]):
    def get_queryset(self) -> models.QuerySet["Number"]:
        return super().get_queryset().filter(retired_at=None)


class Number(Rated):
    """A WhatsApp business number that we send from."""

    phone_number_id = models.CharField("phone number ID", max_length=64, unique=True)
    account_id = models.CharField("account ID", max_length=64)
    provider = models.CharField(
        max_length=10, choices=providers.choices, default=providers.DEFAULT.name
    )
    api_url = models.CharField("API address", max_length=300)
    marketing_api = models.BooleanField("Marketing Messages API", default=False)
    legacy_limit_codes = models.BooleanField(default=False)
    watch_outside = models.BooleanField("watch outside messages", default=False)
    rate_override = models.PositiveIntegerField(null=True, blank=True)

    sealed_token = models.TextField(editable=False)
    sealed_webhook_secret = models.TextField(editable=False)
    sealed_verify_token = models.TextField(editable=False)
    token: str = _secret("sealed_token")
    webhook_secret: str = _secret("sealed_webhook_secret")
    verify_token: str = _secret("sealed_verify_token")

    # As Meta last reported them.
    display_phone = models.CharField(max_length=40, blank=True)
    name = models.CharField(max_length=200, blank=True)
    country = models.CharField(max_length=2, blank=True)
    status = models.CharField(max_length=40, blank=True)
    reported_rate = models.PositiveIntegerField(default=DEFAULT_RATE)
    messaging_limit = models.PositiveIntegerField(null=True, blank=True)  # None is unlimited.

    synced_at = models.DateTimeField(null=True, blank=True)
    sync_due_at = models.DateTimeField(null=True, blank=True)
    sync_error = models.TextField(blank=True)

    pause_reason = models.TextField(blank=True)
    pause_code = models.IntegerField(null=True, blank=True)
    paused_at = models.DateTimeField(null=True, blank=True)
    resumed_at = models.DateTimeField(null=True, blank=True, editable=False)
    # A retired number stays paused until it is connected again.
    retired_at = models.DateTimeField(null=True, blank=True, editable=False)

    heard_at = models.DateTimeField(null=True, blank=True)  # The last signed webhook.
    unheard = models.PositiveIntegerField(default=0)  # Sends accepted since.
    unheard_since = models.DateTimeField(null=True, blank=True)
    # The last webhook that named this number and had the wrong signature.
    refused_at = models.DateTimeField(null=True, blank=True, editable=False)

    # Webhooks go by all of them, since a STOP may still reach a retired number.
    objects = models.Manager()
    in_use = NumbersInUse()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        phone = self.display_phone or self.phone_number_id
        return f"{self.name} ({phone})" if self.name else phone

    @property
    def rate(self) -> int:
        """Messages a second."""
        return self.rate_override or self.reported_rate

    @property
    def account(self) -> Account:
        return Account(
            self.provider, self.api_url, self.phone_number_id, self.account_id, self.token
        )

    @property
    def templates(self) -> models.QuerySet[Template]:
        """Those that its account still has at Meta."""
        return Template.objects.filter(account_id=self.account_id).exclude(status=DELETED)

    def chat_link(self, text: str) -> str:
        """Opens a chat with this number, with the text typed in."""
        return f"https://wa.me/{self.display_phone.removeprefix('+')}?text={quote(text, safe='')}"

    @property
    def webhook_url(self) -> str:
        return f"{settings.PUBLIC_URL}/webhooks/{self.provider}/"

    @property
    def provider_details(self) -> providers.Provider:
        return providers.PROVIDERS[self.provider]

    @property
    def needs_own_rate(self) -> bool:
        return self.provider_details.plan_limits_rate and not self.rate_override

    @property
    def has_wrong_secret(self) -> bool:
        """Anyone can post a bad signature, so a good webhook ends the doubt, and so does time."""
        if self.refused_at is None or (self.heard_at and self.heard_at >= self.refused_at):
            return False
        return clock.now() - self.refused_at < REFUSAL_SHOWN_FOR

    def webhooks_missing(self, now: datetime) -> bool:
        """So much has gone out unanswered that we could not be hearing a STOP."""
        return (
            self.unheard >= NO_WEBHOOKS_AFTER_SENDS
            and self.unheard_since is not None
            and now - self.unheard_since >= NO_WEBHOOKS_AFTER
        )
