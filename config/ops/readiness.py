"""Refuses to start on a database that is not ready, or with a key that is not its own."""

from django.core.management import get_commands
from django.db import DatabaseError, connection

from config.ops.backups.schema import UNFINISHED
from core.migrating import lacks_migrations
from core.refusals import Refusal
from optouts import keyring
from optouts.models import WorkspaceKey

# These leave the database alone, or make one of their own.
STANDALONE = {"check", "demo", "makemigrations", "restore", "sandbox", "sendtestemail"}
BEFORE_MIGRATING = {"dbshell", "migrate", "shell", "showmigrations", "sqlmigrate"}


def require_for(command: str) -> None:
    if command in get_commands() and command not in STANDALONE:
        require(migrated=command not in BEFORE_MIGRATING)


def require(*, migrated: bool = True) -> None:
    try:
        tables = connection.introspection.table_names()
    except DatabaseError as error:
        raise Refusal(f"The database cannot be used: {error}") from error
    if UNFINISHED in tables:
        raise Refusal("A restore into this database has not finished. Run `restore` again.")
    if migrated and lacks_migrations():
        state = "is from an older release" if tables else "has not been set up"
        raise Refusal(f"The database {state}. Run the `migrate` command first.")
    if WorkspaceKey._meta.db_table in tables:
        keyring.check()
    # What comes next may fork, and two processes must not share a connection.
    connection.close()
