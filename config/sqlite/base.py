"""SQLite waits for its write lock in ever longer sleeps, so whoever has waited longest is the
least likely to get it, and busy workers shut out webhooks and pages. Here all ask equally often."""

import sqlite3
import time
from datetime import datetime
from typing import Any

from django.db.backends.sqlite3 import base, operations

ASK_EVERY = 0.002


class DatabaseOperations(operations.DatabaseOperations):
    def convert_datetimefield_value(self, value: Any, expression: Any, connection: Any) -> Any:
        """The usual case, at a third of the cost: the workers read dozens of times a message."""
        if type(value) is datetime and value.tzinfo is None:
            return datetime.combine(value, value.time(), connection.timezone)
        return value and super().convert_datetimefield_value(value, expression, connection)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    transaction_mode: str

    def _start_transaction_under_autocommit(self) -> None:
        with self.wrap_database_errors:
            [patience] = self.connection.execute("PRAGMA busy_timeout").fetchone()
            self.connection.execute("PRAGMA busy_timeout = 0")
            try:
                self._begin_by(time.monotonic() + patience / 1000)
            finally:
                self.connection.execute(f"PRAGMA busy_timeout = {patience}")

    def _begin_by(self, deadline: float) -> None:
        while True:
            try:
                self.connection.execute(f"BEGIN {self.transaction_mode}")
                return
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
            time.sleep(ASK_EVERY)
