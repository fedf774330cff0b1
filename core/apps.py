from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from core import lookups


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        lookups.install()
        connection_created.connect(_switch_off_jit)


def _switch_off_jit(connection: Any, **signal: Any) -> None:
    """PostgreSQL can take two seconds to compile a count that it then runs in a third of one."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
