from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class ProjectConfig(AppConfig):
    name = "config"
    verbose_name = "Workspace"

    def ready(self) -> None:
        from config import roles  # noqa: PLC0415

        def seed(**kwargs: Any) -> None:
            # The tables are absent after a migrate of one other app alone.
            if "auth_group" in connection.introspection.table_names():
                roles.install()

        # This app is installed last, so by its turn every permission exists.
        post_migrate.connect(seed, sender=self, weak=False)
