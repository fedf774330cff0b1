from copy import copy
from typing import Any

from django.db import models

from campaigns.models.campaign import Campaign
from campaigns.models.template import Template


class Revision(models.Model):
    """A triggered campaign's message as it was for a time. Its deliveries keep to it."""

    MESSAGE = ("template_id", "content", "params")

    campaign = models.ForeignKey(Campaign, models.CASCADE, "revisions")
    template = models.ForeignKey(Template, models.PROTECT, "revisions")
    content = models.JSONField(default=dict)
    params = models.JSONField(default=dict)

    class Meta:
        default_permissions = ()

    @classmethod
    def message_of(cls, source: "Campaign | Revision") -> dict[str, Any]:
        return {name: getattr(source, name) for name in cls.MESSAGE}

    def applied_to(self, campaign: Campaign) -> Campaign:
        """A copy of the campaign with this message, to read and never to save."""
        revised = copy(campaign)
        for name, value in self.message_of(self).items():
            setattr(revised, name, value)
        return revised
