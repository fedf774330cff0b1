from typing import cast

from django.db import models

from contacts.models import Segment, Tag


class WithGroups(models.Manager["Exclusion"]):
    def get_queryset(self) -> models.QuerySet["Exclusion"]:
        return super().get_queryset().select_related("tag", "segment")


class Exclusion(models.Model):
    """A tag or a segment whose people a campaign leaves out."""

    campaign = models.ForeignKey("Campaign", models.CASCADE, related_name="exclusions")
    # Protected: to lose one would widen the audience unseen.
    tag = models.ForeignKey(Tag, models.PROTECT, null=True, related_name="campaign_exclusions")
    segment = models.ForeignKey(
        Segment, models.PROTECT, null=True, related_name="campaign_exclusions"
    )

    objects = WithGroups()

    class Meta:
        verbose_name = "campaign"  # As the refusal to delete its tag or segment names it.
        default_permissions = ()
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(tag=None) ^ models.Q(segment=None), name="excludes_one_group"
            )
        ]

    def __str__(self) -> str:
        return f"{self.campaign}, which leaves out “{self.group}”"

    @property
    def group(self) -> Tag | Segment:
        return cast(Tag | Segment, self.tag or self.segment)
