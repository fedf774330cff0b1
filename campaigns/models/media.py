from datetime import datetime

from django.db import models

from campaigns.models.number import Number
from core import clock


class MediaManager(models.Manager["Media"]):
    def get_queryset(self) -> models.QuerySet["Media"]:
        # A document may be 100 MB, and most readers want only its name.
        return super().get_queryset().defer("data")


class Media(models.Model):
    """A header's picture, video or document, kept in the database so that every host has it."""

    filename = models.CharField(max_length=240)
    content_type = models.CharField(max_length=100)
    size = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=clock.now)
    data = models.BinaryField()

    objects = MediaManager()

    class Meta:
        base_manager_name = "objects"
        verbose_name_plural = "media"

    def __str__(self) -> str:
        return self.filename


class HeaderFile(models.Model):
    """The file in one of a campaign's headers: the message's own, or a card's."""

    campaign = models.ForeignKey(
        "campaigns.Campaign", models.CASCADE, "header_files", null=True, db_index=False
    )
    # In place of the campaign, for a triggered one's message as it was.
    revision = models.ForeignKey("campaigns.Revision", models.CASCADE, "header_files", null=True)
    key = models.CharField(max_length=40)  # The slot's, such as card.0.header.
    media = models.ForeignKey(Media, models.PROTECT, related_name="header_files")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["campaign", "key"], name="one_file_per_header")
        ]

    def __str__(self) -> str:
        return self.key


class Upload(models.Model):
    """The provider's copy of a file. It belongs to one number, and expires."""

    media = models.ForeignKey(Media, models.CASCADE, related_name="uploads")
    number = models.ForeignKey(Number, models.CASCADE, related_name="uploads")
    meta_id = models.CharField(max_length=255, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField()  # The next upload; a worker claims it by moving this.
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["media", "number"], name="one_upload_per_number")
        ]

    def __str__(self) -> str:
        return self.meta_id or "not uploaded yet"

    def is_usable(self, now: datetime) -> bool:
        return self.expires_at is not None and now < self.expires_at
