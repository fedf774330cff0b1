"""Stores a signed webhook, so that its 200 is given only once it cannot be lost."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from math import inf
from typing import NamedTuple

from django.db import Error, connection, transaction

from campaigns.models import Number
from core import clock
from core.refusals import Refusal
from deliveries.inbox import senders
from deliveries.inbox.writer import ReceivedWebhook, WebhookWriter
from deliveries.models import Webhook
from whatsapp import webhooks
from whatsapp.providers import PROVIDERS

logger = logging.getLogger(__name__)

LARGEST_BODY = 5 * 1024 * 1024
# A larger body is left for a worker to read.
LARGEST_READ = 32 * 1024
SECRETS_KEPT_FOR = 1.0
NOTED_EVERY = timedelta(minutes=1)
_NUMBER_ID = re.compile(rb'(?<!\\)"phone_number_id"\s*:\s*"?([0-9]+)')
_NOT_IN_AN_EVENT_NAME = re.compile(r"[^\w.]", re.ASCII)
_writer = WebhookWriter()


class Signer(NamedTuple):
    """A webhook secret, and the numbers that have it."""

    secret: str
    ids: str
    phone_number_ids: frozenset[bytes]


def signers() -> list[Signer]:
    by_secret: dict[str, list[Number]] = {}
    for number in Number.objects.order_by("pk"):
        # A secret that cannot be read must not shut out the other numbers' STOPs.
        with suppress(Refusal):
            if secret := number.webhook_secret:
                by_secret.setdefault(secret, []).append(number)
    return [
        Signer(
            secret,
            ",".join(str(number.pk) for number in numbers),
            frozenset(number.phone_number_id.encode() for number in numbers),
        )
        for secret, numbers in by_secret.items()
    ]


class Receiver:
    """Answers every webhook POST. It keeps the secrets for a moment, as reading them is slow."""

    def __init__(self) -> None:
        self._signers: list[Signer] = []
        self._read_at = -inf
        self._reading = threading.Lock()

    def answer(
        self, provider: str, environ: Mapping[str, str], read: Callable[[int], bytes]
    ) -> HTTPStatus:
        length = environ.get("CONTENT_LENGTH", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > LARGEST_BODY):
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        body = read(int(length) if length.isdecimal() else LARGEST_BODY + 1)
        # A second try, since this thread's connection may date from before a database restart.
        for _ in range(2):
            try:
                return self._store(provider, body, environ)
            except Error:
                logger.exception("Could not store a webhook")
                connection.close()
        # The provider sends again whatever did not get a 200.
        return HTTPStatus.SERVICE_UNAVAILABLE

    def _store(self, provider: str, body: bytes, environ: Mapping[str, str]) -> HTTPStatus:
        arrived = time.monotonic()
        if arrived < self._read_at + SECRETS_KEPT_FOR:
            status = receive(provider, body, environ, self._signers)
            if status is not HTTPStatus.FORBIDDEN:
                return status
        # Only secrets that were read just now can refuse a body for good.
        with self._reading:
            if self._read_at <= arrived:  # Or another thread has read them for us all.
                now = time.monotonic()
                self._signers, self._read_at = signers(), now
        status = receive(provider, body, environ, self._signers)
        if status is HTTPStatus.FORBIDDEN:
            _note_refusal(provider, body, environ)
        return status


def receive(
    provider: str, body: bytes, environ: Mapping[str, str], known: Sequence[Signer]
) -> HTTPStatus:
    if len(body) > LARGEST_BODY:
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    signature = _header(environ, PROVIDERS[provider].signature_header)
    signer = next((s for s in known if webhooks.verify(provider, body, signature, s.secret)), None)
    if signer is None or _speaks_only_of_others(body, signer, known):
        return HTTPStatus.FORBIDDEN

    event_name = _header(environ, PROVIDERS[provider].event_header)[:100]
    event_name = _NOT_IN_AN_EVENT_NAME.sub("", event_name)
    urgent = webhooks.may_be_personal(body, event_name)
    webhook = ReceivedWebhook(provider, event_name, body, signer.ids, clock.now(), urgent)
    if urgent and len(body) <= LARGEST_READ:
        events = webhooks.parse(provider, body, event_name=event_name, legacy=True)
        webhook.senders = senders.named_in(events)
    _writer.store(webhook)
    return HTTPStatus.OK


def can_store() -> bool:
    """Find out by trying, since a database that is full or read-only still answers."""
    try:
        with transaction.atomic():
            # Random, so that it cannot be compressed, and longer than a page.
            Webhook.objects.create(body=os.urandom(10_000), received_at=clock.now()).delete()
    except Error as error:
        logger.error("A webhook could not be stored now: %s", error)
        return False
    return True


def _note_refusal(provider: str, body: bytes, environ: Mapping[str, str]) -> None:
    """Mark the numbers that a refused webhook was for. It adds no row, and seldom writes."""
    named = {found.decode() for found in _NUMBER_ID.findall(body)}
    if not (named and _header(environ, PROVIDERS[provider].signature_header)):
        return
    now = clock.now()
    for number in Number.objects.filter(provider=provider):
        is_noted = number.has_wrong_secret and now - (number.refused_at or now) < NOTED_EVERY
        if number.phone_number_id in named and not is_noted:
            Number.objects.filter(pk=number.pk).update(refused_at=now)


def _header(environ: Mapping[str, str], name: str) -> str:
    return environ.get("HTTP_" + name.upper().replace("-", "_"), "")


def _speaks_only_of_others(body: bytes, signer: Signer, known: Sequence[Signer]) -> bool:
    """A body for another of our numbers needs that number's secret. Its sender should be told."""
    if len(known) == 1:
        return False
    named = set(_NUMBER_ID.findall(body))
    return not named & signer.phone_number_ids and any(named & s.phone_number_ids for s in known)
