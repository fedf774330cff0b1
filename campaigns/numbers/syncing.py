"""Keeping what we know of a number and its templates fresh."""

import logging
from contextlib import closing
from datetime import datetime, timedelta

from django.db.models import F, QuerySet

from campaigns.messages import catalogue
from campaigns.models import Number
from core import clock, jobs
from core.prepared import Prepared
from core.refusals import Refusal
from whatsapp import errors, phones
from whatsapp.client import Client
from whatsapp.results import NumberInfo, ProviderError
from whatsapp.values import Json

logger = logging.getLogger(__name__)

SYNC_EVERY = timedelta(hours=1)


def sync(number: Number, *, trust: bool = True) -> None:
    """Read the number and all its templates. A failure changes neither."""
    asked_at = clock.now()
    try:
        info, listing = read(number)
    except Refusal as refusal:
        Number.objects.filter(pk=number.pk).update(sync_error=str(refusal))
        raise
    record(number, info, listing, asked_at, trust=trust)


@Prepared
def due(now: datetime) -> QuerySet[Number]:
    return Number.in_use.filter(sync_due_at__lte=now).order_by("sync_due_at")


def refresh_next(now: datetime) -> bool:
    """Sync one number that is due. Was there one?"""
    if not due.exists(now):
        return False
    if number := jobs.lease(due.queryset(now), "sync_due_at", now + catalogue.LAG):
        try:
            sync(number, trust=False)
        except Refusal as refusal:
            logger.warning("Number %s could not be synced. %s", number.pk, refusal)
    return number is not None


def ask_for_sync(number: Number, after: timedelta = timedelta()) -> None:
    due_at = clock.now() + after
    row = Number.objects.filter(pk=number.pk)
    (row.exclude(sync_due_at__lt=due_at) if after else row).update(sync_due_at=due_at)


def read(number: Number) -> tuple[NumberInfo, list[Json]]:
    step = "The number could not be checked"
    try:
        with closing(Client(number.account)) as client:
            info = client.number()
            step = "The token works, but the account's templates could not be read"
            return info, list(client.templates())
    except ProviderError as error:
        raise Refusal(f"{step}. {in_words(error)}") from None


def record(
    number: Number, info: NumberInfo, listing: list[Json], asked_at: datetime, *, trust: bool
) -> None:
    settled = catalogue.store(number.account_id, listing, asked_at, trust=trust)
    row = Number.objects.filter(pk=number.pk)
    row.exclude(quality=info.quality).update(previous_quality=F("quality"), quality=info.quality)
    row.update(
        display_phone=info.display_phone[:40],
        name=info.name[:200],
        country=phones.country(info.display_phone) if info.display_phone else "",
        status=info.status,
        # What the provider would not tell us stays as we last knew it.
        reported_rate=info.rate or F("reported_rate"),
        messaging_limit=info.messaging_limit if info.limit_known else F("messaging_limit"),
        synced_at=asked_at,
        sync_error="",
    )
    # If a webhook has asked for another sync meanwhile, that request stands.
    next_at = asked_at + (SYNC_EVERY if settled else catalogue.LAG)
    row.filter(sync_due_at=number.sync_due_at).update(sync_due_at=next_at)


def in_words(error: ProviderError) -> str:
    said = error.message.rstrip(".")
    if error.code is None:
        return f"{said}."
    meaning = errors.explain(error.code)
    advice = f" {meaning.advice}" if meaning.credentials else ""
    return f"The provider says: {said} (error {error.code}).{advice}"
