from django.apps import AppConfig, apps

from core.migrating import after_migrating


class ProjectConfig(AppConfig):
    name = "config"
    verbose_name = "Workspace"

    def ready(self) -> None:
        from config import roles

        # By the last app's turn, every permission exists.
        *_, last = apps.get_app_configs()
        after_migrating(last, roles.install)
