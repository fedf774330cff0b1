from django.apps import AppConfig

from core.migrating import after_migrating


class OptoutsConfig(AppConfig):
    name = "optouts"
    verbose_name = "Consent"

    def ready(self) -> None:
        from optouts import keyring
        from optouts.keywords import default_rules

        after_migrating(self, keyring.create, default_rules.install)
