from django.apps import AppConfig

from core.migrating import after_migrating


class DeliveriesConfig(AppConfig):
    name = "deliveries"

    def ready(self) -> None:
        from django_q.signals import post_spawn

        from contacts.models.conditions import KINDS
        from deliveries import tasks
        from deliveries.housekeeping import upgrading
        from deliveries.reports.segment_kinds import OF_DELIVERIES

        KINDS.update(OF_DELIVERIES)
        after_migrating(self, tasks.create_schedules, upgrading.catch_up)
        # django-q's scheduler first ticks after 30 seconds, too late for a launch that is waiting.
        post_spawn.connect(tasks.wake)
