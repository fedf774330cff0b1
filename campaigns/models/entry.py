from datetime import datetime

from django.db import models

from campaigns.models.campaign import Campaign
from contacts.models import Contact


class Entry(models.Model):
    """Someone has entered a campaign's audience. The workers act on it, and delete it."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, "+", db_index=False)
    contact = models.ForeignKey(Contact, models.CASCADE, "entries")
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    @staticmethod
    def awaited_in(now: datetime) -> dict[int, models.QuerySet[Contact]]:
        """The audience of each campaign that starts on entry and is running, by its id."""
        campaigns = Campaign.objects.filter(on_entry=True)
        return {one.pk: one.audience(now) for one in campaigns if one.is_listening(now)}
