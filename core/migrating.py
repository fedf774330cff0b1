"""Work that follows `migrate`, such as adding default rows."""

from collections.abc import Callable
from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


def lacks_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def after_migrating(app: AppConfig, *steps: Callable[[], object]) -> None:
    """The steps use today's models, so a migrate that stops short leaves them for the next."""

    def run(**signal: Any) -> None:
        # `flush` sends the signal too, with no plan.
        if "plan" not in signal or not lacks_migrations():
            for step in steps:
                step()

    post_migrate.connect(run, sender=app, weak=False)
