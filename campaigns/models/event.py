from django.db import models

from contacts.models import Contact


class Event(models.Model):
    """Something that the shop says a person did, such as leaving a cart."""

    key = models.CharField("idempotency key", max_length=200, unique=True)
    name = models.CharField(max_length=100)
    address = models.CharField(max_length=255)
    # Null if they were not a contact when it arrived.
    contact = models.ForeignKey(Contact, models.CASCADE, "events", null=True, blank=True)
    values = models.JSONField(default=dict, blank=True)
    link = models.URLField(max_length=2000, blank=True)
    at = models.DateTimeField("happened")
    received_at = models.DateTimeField("received")

    class Meta:
        default_permissions = ("view",)
        indexes = [
            # One person's events: for cancelling, erasure and number changes.
            models.Index(fields=["address"], name="event_by_address"),
            models.Index(fields=["name", "id"], name="event_newest_by_name"),
            models.Index(fields=["received_at"], name="event_pruning"),
        ]

    def __str__(self) -> str:
        return f"Event {self.pk}"
