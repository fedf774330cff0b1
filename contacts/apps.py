from django.apps import AppConfig

from core.migrating import after_migrating


class ContactsConfig(AppConfig):
    name = "contacts"

    def ready(self) -> None:
        from contacts import segments
        from contacts.models.conditions import KINDS
        from contacts.segments.kinds import OF_CONTACTS

        KINDS.update(OF_CONTACTS)
        after_migrating(self, segments.seed)
