"""Gives up on reading that takes too long, so that a page can show an estimate instead."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection, transaction

STEPS_BETWEEN_LOOKS = 10_000
QUERY_CANCELED = "57014"


class TooSlow(Exception):
    pass


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TooSlow` once the queries inside have taken this long together. They only read."""
    limited = _sqlite if connection.vendor == "sqlite" else _postgresql
    try:
        with limited(time.monotonic() + seconds):
            yield
    except OperationalError as error:
        cause = error.__cause__
        was_interrupted = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT
        if was_interrupted or getattr(cause, "sqlstate", None) == QUERY_CANCELED:
            raise TooSlow from None
        raise


@contextmanager
def _sqlite(deadline: float) -> Iterator[None]:
    connection.ensure_connection()
    database = connection.connection
    database.set_progress_handler(lambda: time.monotonic() > deadline, STEPS_BETWEEN_LOOKS)
    try:
        yield
    finally:
        database.set_progress_handler(None, 0)


@contextmanager
def _postgresql(deadline: float) -> Iterator[None]:
    def with_time_left(execute: Callable[..., Any], *query: Any) -> Any:
        if (left := int(1000 * (deadline - time.monotonic()))) <= 0:
            raise TooSlow
        # Compiling cannot be interrupted, and a pooler may have lost the connection's own setting.
        connection.connection.execute(f"SET LOCAL statement_timeout = {left}; SET LOCAL jit = off")
        return execute(*query)

    with transaction.atomic():
        with connection.execute_wrapper(with_time_left):
            yield
        transaction.set_rollback(True)  # Which undoes the settings, in a savepoint too.
