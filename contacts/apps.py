from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class ContactsConfig(AppConfig):
    name = "contacts"

    def ready(self) -> None:
        from contacts import segments
        from contacts.models.conditions import KINDS
        from contacts.segments.kinds import OF_CONTACTS

        KINDS.update(OF_CONTACTS)

        def seed(**kwargs: Any) -> None:
            # The tables are absent after `migrate contacts zero`, or a migrate of another app.
            if "contacts_segment" in connection.introspection.table_names():
                segments.seed()

        post_migrate.connect(seed, sender=self, weak=False)
