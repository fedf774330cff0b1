from collections.abc import Collection
from datetime import timedelta
from itertools import chain, count
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models.base import ModelState
from django.urls import reverse

from core import clock
from core.outbox.models import Endpoint, OutboxAttempt, OutboxEvent

__all__ = ["Batch", "Endpoint", "Job", "OutboxAttempt", "OutboxEvent", "Submission"]


def unique_slug(model: type[models.Model], base: str) -> str:
    """The base itself if no row has it, else the first free one of base-2, base-3 and so on."""
    taken = set(model._default_manager.filter(slug__startswith=base).values_list("slug", flat=True))
    candidates = chain([base], (f"{base}-{number}" for number in count(2)))
    return next(slug for slug in candidates if slug not in taken)


class ReadInBulk(models.Model):
    """A model that the workers read by the thousand. Its `__init__` is skipped on loading."""

    class Meta:
        abstract = True

    @classmethod
    def from_db(
        cls, db: str | None, field_names: Collection[str], values: Collection[Any], **_: Any
    ) -> Self:
        row, state = cls.__new__(cls), ModelState()
        state.db, state.adding = db, False
        row.__dict__.update(zip(field_names, values, strict=True), _state=state)
        return row


class Submission(models.Model):
    """A form that was sent, and its answer, which only the same request can decrypt."""

    key = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(db_index=True)
    answer = models.TextField(blank=True)  # Blank until the first request has finished.

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key


class Job(models.Model):
    """A change to a long list of rows, or an export of it. See `core.batches`."""

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"

    title = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    permissions = models.JSONField()  # What it took to start it, and so to open it.
    back = models.TextField()  # The address of its list.
    task = models.CharField(max_length=200)
    arguments = models.JSONField()
    filename = models.CharField(max_length=200, blank=True)  # Only an export has one.

    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    next_batch = models.PositiveIntegerField(default=0)
    counts = models.JSONField(default=dict)
    outcome = models.TextField(blank=True)

    created_at = models.DateTimeField()
    changed_at = models.DateTimeField()
    leased_until = models.DateTimeField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("admin:core_job_change", args=[self.pk])

    @property
    def tone(self) -> str:
        return {"running": "info", "finished": "good", "stopped": "warn"}[self.state]

    @property
    def is_stalled(self) -> bool:
        idle = clock.now() - self.changed_at
        return self.state == self.State.RUNNING and idle > timedelta(minutes=1)


class Batch(models.Model):
    """The rows of one step of a job and, once an export has read them, their part of its file."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="batches", db_index=False)
    number = models.PositiveIntegerField()
    ids = models.JSONField()
    output = models.BinaryField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="batch_once")]

    def __str__(self) -> str:
        return f"Batch {self.number}"
