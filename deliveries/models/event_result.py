from django.db import models

from campaigns.models import Campaign, Event
from deliveries.models.delivery import Delivery


class EventResult(models.Model):
    """What an event did in one campaign that listens for it."""

    class Result(models.TextChoices):
        STARTED = "started", "Started a message"
        CANCELLED = "cancelled", "Cancelled what was still to be sent"
        CONVERTED = "converted", "Counted as a conversion"
        NOTHING_WAITED = "nothing_waited", "There was nothing to cancel"
        NOT_RUNNING = "not_running", "The campaign was not running"
        NOT_A_CONTACT = "not_a_contact", "They are not a contact"
        NOT_IN_AUDIENCE = "not_in_audience", "They are not in the audience"
        TOO_SOON = "too_soon", "Too soon after their last one"

    event = models.ForeignKey(Event, models.CASCADE, "results", db_index=False)
    campaign = models.ForeignKey(Campaign, models.CASCADE, "+")
    delivery = models.ForeignKey(Delivery, models.PROTECT, "+", null=True, db_index=False)
    result = models.CharField(max_length=20, choices=Result)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["event", "campaign"], name="one_result_per_campaign")
        ]

    def __str__(self) -> str:
        return f"Result of event {self.event_id}"
