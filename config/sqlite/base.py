"""SQLite waits for its write lock in ever longer sleeps, so whoever has waited longest is the
least likely to get it, and busy workers shut out webhooks and pages. Here all ask equally often."""

import sqlite3
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, cast

from django.db.backends.sqlite3 import base, operations

ASK_EVERY = 0.002
WRITES = ("INSERT", "UPDATE", "DELETE")


class DatabaseOperations(operations.DatabaseOperations):
    def convert_datetimefield_value(self, value: Any, expression: Any, connection: Any) -> Any:
        """The usual case, at a third of the cost: the workers read dozens of times a message."""
        if type(value) is datetime and value.tzinfo is None:
            return datetime.combine(value, value.time(), connection.timezone)
        return value and super().convert_datetimefield_value(value, expression, connection)


class Cursor(base.SQLiteCursorWrapper):
    def execute(self, query: str, params: Any = None) -> Any:
        """A write outside a transaction takes the lock too."""
        if self.connection.in_transaction or not query.startswith(WRITES):
            return super().execute(query, params)
        return _in_turn(self.connection, partial(super().execute, query, params))


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    transaction_mode: str

    def create_cursor(self, name: str | None = None) -> Cursor:
        return cast(Cursor, self.connection.cursor(factory=Cursor))

    def _start_transaction_under_autocommit(self) -> None:
        begin = partial(self.connection.execute, f"BEGIN {self.transaction_mode}")
        with self.wrap_database_errors:
            _in_turn(self.connection, begin)


def _in_turn(connection: sqlite3.Connection, write: Callable[[], object]) -> object:
    [patience] = connection.execute("PRAGMA busy_timeout").fetchone()
    deadline = time.monotonic() + patience / 1000
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                return write()
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
            time.sleep(ASK_EVERY)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {patience}")
