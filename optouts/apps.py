from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class OptoutsConfig(AppConfig):
    name = "optouts"
    verbose_name = "Consent"

    def ready(self) -> None:
        from optouts import keyring
        from optouts.keywords import default_rules

        def seed(**kwargs: Any) -> None:
            # The tables are absent after `migrate optouts zero`, or a migrate of another app.
            tables = connection.introspection.table_names()
            if "optouts_rule" in tables:
                keyring.create()
            if "optouts_installeddefault" in tables:
                default_rules.install()

        post_migrate.connect(seed, sender=self, weak=False)
