"""Writes the webhooks that arrive together in one statement.

Each waits for its own commit, but they share one turn at the database. That matters most on
SQLite, where a turn means getting the only write lock from the workers.
"""

import threading
from dataclasses import dataclass
from datetime import datetime
from queue import SimpleQueue

from django.db import connection, transaction

from deliveries.models import Webhook

# Written out, as building this query costs more than running it, three times for every send.
_INSERT = (
    f"INSERT INTO {Webhook._meta.db_table}"
    " (provider, event_name, body, numbers, received_at, urgent) VALUES "
)
_ROW = "(%s, %s, %s, %s, %s, %s)"


@dataclass(eq=False, slots=True)
class Letter:
    provider: str
    event_name: str
    body: bytes
    numbers: str
    received_at: datetime
    urgent: bool
    stored: bool = False


_waiting: SimpleQueue[Letter] = SimpleQueue()
_turn = threading.Lock()


def store(letter: Letter) -> None:
    """Return once it is committed, by this thread or by another."""
    _waiting.put(letter)
    with _turn:
        if not letter.stored:
            waiting = [_waiting.get() for _ in range(_waiting.qsize())]
            # A turn that failed has taken this one off the tray, and left it to its own thread.
            _insert(waiting if letter in waiting else [letter, *waiting])


def _insert(letters: list[Letter]) -> None:
    adapt = connection.ops.adapt_datetimefield_value
    values: list[str | bytes | bool | None] = []
    for one in letters:
        at = adapt(one.received_at)
        values += (one.provider, one.event_name, one.body, one.numbers, at, one.urgent)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute(_INSERT + ", ".join([_ROW] * len(letters)), values)
    for one in letters:
        one.stored = True
