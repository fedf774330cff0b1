"""Each user's own long jobs, so that they can leave one and come back."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import path

from core import progress
from core.admin import ListAdmin, ReadOnlyAdmin, badge, column
from core.formatting import percent, stamp
from core.models import Job
from core.pages import staff


@admin.register(Job)
class JobAdmin(ListAdmin, ReadOnlyAdmin):
    heading = "Your jobs"
    lede = "Large exports and changes that you started. Each is deleted within 7 days."
    when_empty = "Export or tag a long list, and you can follow it here."
    list_display = [
        "title",
        column("State", lambda job: badge(job.tone, job.get_state_display())),
        column("Done", lambda job: percent(job.done, job.total)),
        column("Started", lambda job: stamp(job.created_at)),
    ]
    own_pages = [
        path("<int:pk>/", progress.show, name="core_job_change"),
        path("<int:pk>/download/", progress.download, name="core_job_download"),
        path("<int:pk>/stop/", progress.stop, name="core_job_stop"),
    ]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return Job.objects.filter(user=staff(request))
