"""The tables as a given set of migrations leaves them, so that an older backup still fits."""

from collections.abc import Iterable

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Max, Model

from core.refusals import Refusal

Migration = tuple[str, str]

# An empty table that exists only while a restore is under way. Nothing starts while it does.
UNFINISHED = "reprise_unfinished_restore"
# Sign-ins and queued tasks belong to the running system. `migrate` makes the schedules again.
TRANSIENT_APPS = {"axes", "django_q", "sessions"}


def applied() -> list[Migration]:
    """Each app's latest, which stands for all before it."""
    loader = MigrationLoader(connection)
    return list(dict(sorted(set(loader.applied_migrations) & set(loader.graph.nodes))).items())


def require_known(migrations: Iterable[Migration]) -> None:
    if set(migrations) - set(MigrationLoader(None).graph.nodes):
        raise Refusal("This backup is from a newer release of Reprise. Upgrade, then restore it.")


def models_at(migrations: list[Migration]) -> list[type[Model]]:
    """Every model that a backup holds, many-to-many tables included."""
    state = MigrationLoader(None).project_state(migrations)
    return [
        model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed
        and not model._meta.proxy
        and model._meta.app_label not in TRANSIENT_APPS
    ]


def build(migrations: list[Migration]) -> None:
    """Make the tables. Unlike the `migrate` command, this puts no rows in them."""
    MigrationExecutor(connection).migrate(migrations)


def skip_ids(model: type[Model], count: int) -> None:
    """Leave this many ids unused after the table's last row."""
    last = model._base_manager.aggregate(last=Max("pk", default=0))["last"]
    values = [model._meta.db_table, last + count]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", values)
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", values[:1])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", values)


def drop(tables: Iterable[str]) -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")
