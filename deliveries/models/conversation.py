"""What support's inbox keeps beside the messages themselves."""

import re
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q

from campaigns.models import Number
from deliveries.models.attempt import Attempt
from deliveries.models.inbox import Reply
from whatsapp.payloads import TEXT_LENGTH

# The types that a browser only shows or plays. Any other is offered as a download.
PLAYERS = {
    **dict.fromkeys(("image/jpeg", "image/png", "image/webp", "image/gif"), "image"),
    **dict.fromkeys(("audio/ogg", "audio/mpeg", "audio/mp4", "audio/aac"), "audio"),
    "video/mp4": "video",
}
# For the files that come with no name.
SUFFIXES = {
    **{f"image/{name}": f".{name}" for name in ("jpeg", "png", "webp", "gif")},
    **{f"audio/{name}": f".{name}" for name in ("ogg", "aac", "amr")},
    **{"audio/mpeg": ".mp3", "audio/mp4": ".m4a", "video/mp4": ".mp4", "video/3gpp": ".3gp"},
    "application/pdf": ".pdf",
}


class AttachmentManager(models.Manager["Attachment"]):
    def get_queryset(self) -> models.QuerySet["Attachment"]:
        return super().get_queryset().defer("data")


class Attachment(models.Model):
    """The file in a person's message or in our answer. Every host has it, as it is in a row."""

    MOST_MEGABYTES = 25
    LARGEST = MOST_MEGABYTES * 2**20
    KEPT_FOR = timedelta(days=90)
    # Anyone may send us files, and they must not fill the disk that webhooks need.
    MOST_IN_ALL = 2 * 2**30

    class State(models.TextChoices):
        WAITING = "waiting"
        KEPT = "kept"
        TOO_LARGE = "too_large"
        FAILED = "failed"
        EXPIRED = "expired"

    reply = models.OneToOneField(Reply, models.CASCADE, null=True)
    attempt = models.OneToOneField(Attempt, models.CASCADE, null=True)
    at = models.DateTimeField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    media_id = models.CharField(max_length=255, blank=True)
    # The next try at fetching it. A worker claims it by moving this.
    due_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    filename = models.CharField(max_length=255, blank=True)
    content_type = models.CharField(max_length=100, blank=True)
    size = models.PositiveIntegerField(default=0)
    # Last, since SQLite reads through it to reach any later column.
    data = models.BinaryField(default=b"")

    objects = AttachmentManager()

    class Meta:
        base_manager_name = "objects"
        default_permissions = ()
        indexes = [
            models.Index(
                fields=["due_at"], condition=Q(due_at__isnull=False), name="attachment_due"
            ),
            models.Index(fields=["state", "at", "size"], name="attachment_pruning"),
        ]

    def __str__(self) -> str:
        return f"Attachment {self.pk}"

    @property
    def player(self) -> str:
        return PLAYERS.get(self.content_type, "")

    @property
    def name(self) -> str:
        """Without folders, or the unseen characters that can disguise how a name ends."""
        given = "".join(filter(str.isprintable, re.split(r"[/\\]", self.filename)[-1])).strip()
        return given or f"file-{self.pk}{SUFFIXES.get(self.content_type, '')}"

    @property
    def progress(self) -> str:
        """Why it cannot be shown."""
        match self.state:
            case self.State.WAITING if self.error:
                return f"It could not be fetched yet, and we will try again. {self.error}"
            case self.State.WAITING:
                return "It is being fetched."
            case self.State.TOO_LARGE:
                return f"It is over {self.MOST_MEGABYTES} MB, so it was not kept."
            case self.State.FAILED:
                return f"It could not be fetched. {self.error}"
            case self.State.EXPIRED:
                return self.error or f"It was deleted after {self.KEPT_FOR.days} days."
        return ""


class Assignment(models.Model):
    """Who is handling a conversation, until it is done."""

    address = models.CharField(max_length=255)
    number = models.ForeignKey(Number, models.CASCADE, "+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, "+")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["address", "number"], name="one_assignee")]


class SavedReply(models.Model):
    title = models.CharField(max_length=60, unique=True)
    text = models.TextField(
        max_length=TEXT_LENGTH, help_text="{first_name} fills in theirs, where we know it."
    )

    class Meta:
        ordering = ["title"]
        verbose_name_plural = "saved replies"

    def __str__(self) -> str:
        return self.title

    def filled_in(self, **values: str) -> str:
        """Other braces stay as typed. A value that we lack goes, with the space before it."""

        def fill(match: re.Match[str]) -> str:
            value = values.get(match[2], match[0].lstrip()) or match[3]
            return match[1] + value if value else ""

        return re.sub(r"( ?)\{(\w+)(?:\|([^{}]*))?\}", fill, self.text)
