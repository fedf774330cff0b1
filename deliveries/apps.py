from django.apps import AppConfig
from django.db.models.signals import post_migrate


class DeliveriesConfig(AppConfig):
    name = "deliveries"

    def ready(self) -> None:
        from django_q.signals import post_spawn

        from contacts.models.conditions import KINDS
        from deliveries import tasks
        from deliveries.housekeeping import upgrading
        from deliveries.reports.segment_kinds import OF_DELIVERIES

        KINDS.update(OF_DELIVERIES)
        post_migrate.connect(tasks.create_schedules, sender=self)
        post_migrate.connect(upgrading.catch_up, sender=self)
        # django-q's scheduler first ticks after 30 seconds, too late for a launch that is waiting.
        post_spawn.connect(tasks.wake)
