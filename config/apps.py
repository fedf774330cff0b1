from typing import Any

from django.apps import AppConfig, apps
from django.db import connection
from django.db.models.signals import post_migrate


class ProjectConfig(AppConfig):
    name = "config"
    verbose_name = "Workspace"

    def ready(self) -> None:
        from config import roles

        def seed(**kwargs: Any) -> None:
            # The tables are absent after a migrate of one other app alone.
            if "auth_group" in connection.introspection.table_names():
                roles.install()

        # By the last app's turn, every permission exists.
        *_, last = apps.get_app_configs()
        post_migrate.connect(seed, sender=last, weak=False)
