"""django-q's tables, to look at only: a schedule or a queued task can run any function."""

from django.contrib import admin
from django.utils.html import format_html
from django_q import admin as originals  # noqa: F401 (registers the pages that we replace)
from django_q.models import Failure, OrmQ, Schedule, Success

from config import logs
from core.admin import ReadOnlyAdmin

admin.site.unregister([Failure, OrmQ, Schedule, Success])


@admin.register(Failure, Success)
class TaskAdmin(ReadOnlyAdmin):
    list_display = ("func", "started", "stopped")
    fields = (*list_display, "outcome")

    @admin.display(description="Result")
    def outcome(self, task: Failure | Success) -> str:
        return format_html('<pre class="rp-code rp-scroll">{}</pre>', logs.redact(str(task.result)))


@admin.register(Schedule)
class ScheduleAdmin(ReadOnlyAdmin):
    list_display = fields = ("name", "func", "schedule_type", "minutes", "next_run")


@admin.register(OrmQ)
class QueueAdmin(ReadOnlyAdmin):
    list_display = fields = ("func", "lock")
    ordering = ("pk",)
