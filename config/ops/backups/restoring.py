"""Fills an empty workspace from a backup. It ends whole and paused, or it cannot be started."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from io import BufferedReader
from pathlib import Path
from typing import Any, cast
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from tqdm import tqdm

from campaigns import switch
from campaigns.models import Campaign, Number, Policy
from config import keyfile
from config.ops.backups import schema, tables
from config.ops.backups.manifest import Manifest, entry_for
from contacts.models import Contact
from core import audit
from core.refusals import Refusal
from deliveries.housekeeping.restoring import after_restore
from deliveries.models import Delivery
from optouts import keyring
from optouts.models import ConsentEvent

# A database with none of these holds nothing that `migrate` would not make again.
SIGNS_OF_USE = (User, Contact, ConsentEvent, Number, Campaign)
# A tracked link names a delivery by its id. One sent since the backup must not name a new one.
LOST_DELIVERIES = 100_000_000


@dataclass(frozen=True)
class Restored:
    taken_at: datetime
    marked_unknown: int


def restore(path: Path) -> Restored:
    with _reading(path), ZipFile(path) as archive:
        manifest = Manifest.read(archive)
    schema.require_known(manifest.migrations)
    _require_empty()
    with _unfinished():
        schema.build(manifest.migrations)
        with _reading(path), ZipFile(path) as archive:
            _load(archive, manifest)
        _adopt_key(manifest.keys)
        call_command("migrate", verbosity=0)
        switch.set_paused(True, audit.COMMAND_LINE)
        schema.skip_ids(Delivery, LOST_DELIVERIES)
        unknown = after_restore(manifest.taken_at)
        audit.log(audit.COMMAND_LINE, Policy.load(), "Restored the workspace from a backup.")
    return Restored(manifest.taken_at, unknown)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        DataError,
        IntegrityError,
    ) as error:
        raise Refusal(f"{path} is damaged, or is not a Reprise backup.") from error


def _require_empty() -> None:
    present = connection.introspection.table_names()
    if schema.UNFINISHED in present:
        return
    for model in SIGNS_OF_USE:
        if model._meta.db_table in present and model._base_manager.exists():
            raise Refusal(
                f"This workspace is not empty: it has {model._meta.verbose_name_plural}. Restore"
                " into a new REPRISE_HOME and, on PostgreSQL, a new database."
            )


@contextmanager
def _unfinished() -> Iterator[None]:
    """Half a workspace, or one not yet paused, would send again what has already gone."""
    ours = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    ours.append("django_migrations")
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {schema.UNFINISHED} (id integer)")
    schema.drop(ours)
    try:
        yield
    except Refusal:
        schema.drop([*ours, schema.UNFINISHED])
        raise
    schema.drop([schema.UNFINISHED])


@transaction.atomic
def _load(archive: ZipFile, manifest: Manifest) -> None:
    # Foreign keys are checked at the commit, so the tables may come in any order.
    models = schema.models_at(manifest.migrations)
    for model in models:
        table = model._meta.db_table
        with BufferedReader(cast(Any, archive.open(entry_for(table))), 1024 * 1024) as lines:
            tables.load(model, tqdm(lines, table, unit=" rows", leave=False, disable=None))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")


def _adopt_key(keys: list[str]) -> None:
    """Put a generated key back in its file or, if SECRET_KEY is set, move over to that."""
    if keys and settings.KEY_FILE:
        keyfile.write(settings.KEY_FILE, keys)
        settings.SECRET_KEY = keys[0]
    settings.SECRET_KEY_FALLBACKS = [*settings.SECRET_KEY_FALLBACKS, *keys]
    try:
        keyring.rewrap()
    except Refusal as refusal:
        raise Refusal(
            "This backup needs the SECRET_KEY that its workspace ran with, which is not in it."
            " Set SECRET_KEY to that key and restore again."
        ) from refusal
