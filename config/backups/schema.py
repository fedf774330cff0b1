"""The tables as a given set of migrations leaves them, so that an older backup still fits."""

from collections.abc import Iterable

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from optouts.common.refusals import Refusal

Migration = tuple[str, str]

# An empty table that exists only while a restore is under way. Nothing starts while it does.
UNFINISHED = "reprise_unfinished_restore"
# Sign-ins and queued tasks belong to the running system. `migrate` makes the schedules again.
TRANSIENT_APPS = {"axes", "django_q", "sessions"}


def applied() -> list[Migration]:
    loader = MigrationLoader(connection)
    return sorted(set(loader.applied_migrations) & set(loader.graph.nodes))


def require_known(migrations: Iterable[Migration]) -> None:
    if set(migrations) - set(MigrationLoader(None).graph.nodes):
        raise Refusal("This backup is from a newer release of Reprise. Upgrade, then restore it.")


def models_at(migrations: list[Migration]) -> list[type[Model]]:
    """Every model that a backup holds, many-to-many tables included."""
    state = MigrationLoader(None).project_state(migrations)  # type: ignore[arg-type]
    return [
        model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed
        and not model._meta.proxy
        and model._meta.app_label not in TRANSIENT_APPS
    ]


def build(migrations: list[Migration]) -> None:
    """Make the tables. Unlike the `migrate` command, this puts no rows in them."""
    executor = MigrationExecutor(connection)
    executor.migrate(migrations)


def drop(tables: Iterable[str]) -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")
