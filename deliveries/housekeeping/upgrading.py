"""Acts on what release 1.0 stored and left. It needs the ledger's rules, so it is no migration."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from deliveries.inbox import number_changes
from optouts.ledger import aliases


def catch_up(**kwargs: Any) -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        aliases.link_short_forms()
        number_changes.finish_stored()
