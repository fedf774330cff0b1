"""SQLite waits for its write lock in ever longer sleeps, so whoever has waited longest is the
least likely to get it, and busy workers shut out webhooks and pages. Here all ask equally often."""

import sqlite3
import time

from django.db.backends.sqlite3 import base

ASK_EVERY = 0.001


class DatabaseWrapper(base.DatabaseWrapper):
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
