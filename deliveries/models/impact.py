from django.db import models

from campaigns.models import Campaign
from deliveries.models.delivery import Delivery


class Conversion(models.Model):
    """A person took up a campaign's offer. One person may do so several times."""

    key = models.CharField("idempotency key", max_length=200, unique=True)
    campaign = models.ForeignKey(Campaign, models.PROTECT, "conversions")
    delivery = models.ForeignKey(Delivery, models.PROTECT, "conversions")
    # In the workspace's currency, like the prices that it is set against.
    amount = models.DecimalField(max_digits=14, decimal_places=3, default=0)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()


class Forecast(models.Model):
    """The model as it stood before a campaign's first send, so that it is judged unseen."""

    campaign = models.OneToOneField(
        Campaign, models.CASCADE, primary_key=True, related_name="forecast"
    )
    made_at = models.DateTimeField()
    # NULL where there was too little history.
    model = models.JSONField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Forecast for campaign {self.pk}"
