"""Stored data keeps opening, whole, in every later release."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.stored import shop

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/holds.json"))


def as_far_as(now, then):
    """`now` without the keys that later releases have added."""
    if isinstance(then, dict):
        return {key: as_far_as(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [as_far_as(new, old) for new, old in zip(now, then, strict=True)]
    return now


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def empty(new_workspace):
    workspace = new_workspace(migrated=False)
    workspace.env["SECRET_KEY"] = shop.SECRET_KEY
    return workspace


def test_a_stored_database_is_whole_after_migrate(release, empty):
    empty.env["DATABASE_URL"] = ""
    empty.home.mkdir()
    with closing(sqlite3.connect(empty.home / "reprise.sqlite3")) as database:
        database.executescript(gzip.decompress((release / "sqlite.sql.gz").read_bytes()).decode())
    empty.run("migrate")
    held = json.loads((release / "holds.json").read_text())
    assert as_far_as(shop.describe(empty), held) == held


def test_a_stored_backup_restores_whole(release, empty):
    empty.run("restore", release / "backup.zip")
    held = json.loads((release / "holds.json").read_text())
    # A restore pauses sending, and gives up on the retry if its time has passed by today.
    for changed in ("deliveries", "attempts", "report", "preview"):
        del held[changed]
    found = shop.describe(empty)
    assert as_far_as(found, held) == held
    assert (found["report"]["audience"], found["report"]["recovered"]) == (8, 1)
