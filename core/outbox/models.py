from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.urls import reverse

LONGEST_URL = 2000


class Endpoint(models.Model):
    """An address that events are posted to. While it is off, its events wait."""

    url = models.CharField("address", max_length=LONGEST_URL)
    types = models.JSONField("events")
    created_at = models.DateTimeField()

    sealed_secret = models.TextField()
    sealed_old_secret = models.TextField(blank=True)
    old_secret_until = models.DateTimeField(null=True)

    off_since = models.DateTimeField(null=True)
    off_reason = models.TextField(blank=True)  # Blank if a person switched it off.
    # Since its last success: when the first turn failed, and how many have.
    failing_since = models.DateTimeField(null=True)
    failed_turns = models.PositiveIntegerField(default=0)
    resting_until = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "webhook"

    def __str__(self) -> str:
        # The rest of the address may hold a token, and this goes into emails and the audit log.
        return f"Webhook to {urlsplit(self.url).netloc}"

    def get_absolute_url(self) -> str:
        return reverse("admin:core_endpoint_change", args=[self.pk])


class OutboxEvent(models.Model):
    """One event for one endpoint."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        GIVEN_UP = "given_up"
        OUTDATED = "outdated"

    # No constraint, so that deleting an endpoint cannot fail a change that is being announced.
    endpoint = models.ForeignKey(
        Endpoint, models.CASCADE, "events", db_constraint=False, db_index=False
    )
    # Random, since a restore would hand out a row's id a second time.
    webhook_id = models.CharField(max_length=40)
    type = models.CharField(max_length=40)
    at = models.DateTimeField(db_index=True)
    # What it is about, in its publisher's own terms. Erasure finds it by this.
    subject = models.CharField(max_length=64, db_index=True)
    data = models.JSONField()
    # Off while `data` holds only what changed, and the rest has yet to be looked up.
    is_complete = models.BooleanField(default=True)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(
                fields=["endpoint", "due_at", "id"],
                condition=Q(due_at__isnull=False),
                name="outbox_due",
            ),
            models.Index(fields=["endpoint", "state"], name="outbox_by_state"),
        ]

    def __str__(self) -> str:
        return self.webhook_id


class OutboxAttempt(models.Model):
    """One of an endpoint's latest requests. The answer's body is never kept."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, "attempts")
    # It holds nothing of the event's, so events are deleted without looking here.
    event = models.ForeignKey(
        OutboxEvent, models.DO_NOTHING, "+", db_constraint=False, db_index=False
    )
    at = models.DateTimeField()
    succeeded = models.BooleanField()
    answer = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.answer
