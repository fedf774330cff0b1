import sqlite3
import time

import pytest
from django.db import OperationalError, connection

from config import environment
from config.sqlite.base import DatabaseWrapper


@pytest.fixture
def connect(monkeypatch, tmp_path, db):
    monkeypatch.setenv("DATABASE_URL", "")
    opened = []

    def connect(**options):
        config = connection.settings_dict | environment.database(tmp_path)
        config["OPTIONS"] |= options
        opened.append(DatabaseWrapper(config, alias="other"))
        opened[-1].ensure_connection()
        return opened[-1]

    yield connect
    for each in opened:
        each.close()


def pragma(database, name):
    return database.connection.execute(f"PRAGMA {name}").fetchone()[0]


def begin(database):
    database.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)


def test_commits_reach_the_disk_and_writers_queue(connect):
    ours = connect()
    begin(ours)
    found = [pragma(ours, name) for name in ("journal_mode", "synchronous", "busy_timeout")]
    assert found == ["wal", 2, 30_000]
    with pytest.raises(sqlite3.OperationalError, match="locked"):
        connect(timeout=0).connection.execute("BEGIN IMMEDIATE")


def write_with_no_transaction(database):
    database.cursor().execute("INSERT INTO visits VALUES (%s)", [1])


def write_in_a_transaction(database):
    begin(database)
    assert database.connection.in_transaction
    write_with_no_transaction(database)


@pytest.mark.parametrize("write", [write_in_a_transaction, write_with_no_transaction])
def test_a_writer_that_has_waited_long_asks_as_often_as_at_first(connect, monkeypatch, write):
    holder, waiter, naps = connect(), connect(timeout=5), []
    holder.cursor().execute("CREATE TABLE visits (n)")
    begin(holder)

    def nap(seconds):
        naps.append(seconds)
        if len(naps) == 50:
            holder.commit()

    monkeypatch.setattr(time, "sleep", nap)
    write(waiter)
    assert naps == [naps[0]] * 50
    assert waiter.cursor().execute("SELECT n FROM visits").fetchall() == [(1,)]


def test_a_writer_gives_up_at_its_timeout_and_keeps_it_for_next_time(connect):
    holder, waiter = connect(), connect(timeout=0.02)
    begin(holder)
    with pytest.raises(OperationalError, match="locked"):
        begin(waiter)
    assert pragma(waiter, "busy_timeout") == 20
