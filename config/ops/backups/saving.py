"""Writes a backup of one moment, while the web server and the workers carry on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.db import connection, transaction
from tqdm import tqdm

from config import keyfile
from config.atomic_files import atomic_write
from config.ops.backups import manifest, schema, tables
from core import clock
from core.refusals import Refusal


def save(path: Path) -> manifest.Manifest:
    try:
        _require_replaceable(path)
        with atomic_write(path) as file:
            return _write(file)
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from error


def _write(file: IO[bytes]) -> manifest.Manifest:
    keys = keyfile.load(settings.KEY_FILE) if settings.KEY_FILE else []
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        contents = manifest.Manifest(clock.now(), schema.applied(), keys)
        contents.write(archive)
        for model in schema.models_at(contents.migrations):
            table = model._meta.db_table
            entry = archive.open(manifest.entry_for(table), "w", force_zip64=True)
            with BufferedWriter(cast(Any, entry), 1024 * 1024) as lines:
                lines.writelines(
                    tqdm(tables.dump(model), table, unit=" rows", leave=False, disable=None)
                )
    return contents


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one moment and holds up no writer."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # Not `atomic`, which our settings make take SQLite's write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()


def _require_replaceable(path: Path) -> None:
    """A slip of the hand must not put a backup in place of the database or the key."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if path.is_file():
        with suppress(BadZipFile), ZipFile(path) as archive:
            if manifest.NAME in archive.namelist():
                return
    raise Refusal(f"{path} exists and is not a Reprise backup. Choose another name.")
