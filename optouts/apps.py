from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class OptoutsConfig(AppConfig):
    name = "optouts"
    verbose_name = "Consent"

    def ready(self) -> None:
        from optouts import keywords  # noqa: PLC0415
        from optouts.common import keyring  # noqa: PLC0415

        def seed(**kwargs: Any) -> None:
            # The tables are absent after `migrate optouts zero`, or a migrate of another app.
            if "optouts_rule" in connection.introspection.table_names():
                keyring.create()
                keywords.seed()

        post_migrate.connect(seed, sender=self, weak=False)
