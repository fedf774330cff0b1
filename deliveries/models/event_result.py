from django.db import models

from campaigns.models import Campaign, Event
from deliveries.models.delivery import Delivery


class EventResult(models.Model):
    """What an event did in one campaign that listens for it."""

    class Result(models.TextChoices):
        STARTED = "started", "Started a message"
        CANCELLED = "cancelled", "Cancelled what was still to be sent"
        NOT_RUNNING = "not_running", "The campaign was not running"
        NOT_A_CONTACT = "not_a_contact", "They are not a contact"
        NOT_IN_AUDIENCE = "not_in_audience", "They are not in the audience"
        TOO_SOON = "too_soon", "Too soon after their last one"

    event = models.ForeignKey(Event, models.CASCADE, "results")
    campaign = models.ForeignKey(Campaign, models.CASCADE, "+")
    delivery = models.ForeignKey(Delivery, models.PROTECT, "+", null=True, db_index=False)
    result = models.CharField(max_length=20, choices=Result)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Result of event {self.event_id}"
