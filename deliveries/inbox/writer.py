"""Writes the webhooks that arrive together in one statement.

Each waits for its own commit, but they share one turn at the database. That matters most on
SQLite, where a turn means getting the only write lock from the workers.
"""

import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from queue import SimpleQueue

from django.db import connection, transaction

from core.bulk import insert_values
from deliveries.models import Webhook
from deliveries.models.inbox import ANYONE

FIELDS = (
    *("provider", "event_name", "body", "numbers", "received_at"),
    *("urgent", "senders", "is_part", "failures"),
)
# A commit costs as much as taking in several webhooks, so in a rush one waits for company.
LONGEST_GATHERING = 0.01
ENOUGH = 16


@dataclass(eq=False, slots=True)
class ReceivedWebhook:
    provider: str
    event_name: str
    body: bytes
    numbers: str
    received_at: datetime
    urgent: bool
    senders: str = ANYONE
    stored: bool = False
    # One each, since waking every thread to look costs more than the write does.
    bell: SimpleQueue[None] = field(default_factory=SimpleQueue)


class WebhookWriter:
    def __init__(self) -> None:
        self.waiting: list[ReceivedWebhook] = []
        self._guard = threading.Lock()
        self._gather_until = 0.0
        self._enough = threading.Event()

    def store(self, webhook: ReceivedWebhook) -> None:
        """Return once it is committed. The thread that is first in line writes for all."""
        with self._guard:
            self.waiting.append(webhook)
            place = len(self.waiting)
        if place == ENOUGH:
            self._enough.set()
        if place > 1:
            webhook.bell.get()
        if not webhook.stored:
            try:
                self._write()
            finally:
                self._hand_over()

    def _hand_over(self) -> None:
        """If the write failed, only this thread gives up. The next one tries for the rest."""
        with self._guard:
            others = self.waiting[1:]
            self.waiting = [one for one in others if not one.stored]
            woken = self.waiting[:1] + [one for one in others if one.stored]
        for webhook in woken:
            webhook.bell.put(None)

    def _write(self) -> None:
        self._enough.clear()
        if len(self.waiting) < ENOUGH:
            self._enough.wait(self._gather_until - time.monotonic())
        began = time.monotonic()
        # On SQLite the lock comes first, so as to take along those that arrive while we wait.
        locked = transaction.atomic() if connection.vendor == "sqlite" else nullcontext()
        with locked:
            webhooks = self.waiting.copy()
            insert_values(Webhook, FIELDS, [_values(webhook) for webhook in webhooks])
        for webhook in webhooks:
            webhook.stored = True
        # A sender that posts one at a time would only be slowed by waiting.
        if len(self.waiting) > 1:
            self._gather_until = began + LONGEST_GATHERING


def _values(webhook: ReceivedWebhook) -> tuple[str | bytes | int | None, ...]:
    at = connection.ops.adapt_datetimefield_value(webhook.received_at)
    return (
        *(webhook.provider, webhook.event_name, webhook.body, webhook.numbers, at),
        *(webhook.urgent, webhook.senders, False, 0),
    )
