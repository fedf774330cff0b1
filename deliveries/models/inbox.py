from typing import Self

from django.db import models
from django.db.models import Q

from campaigns.models import Number
from contacts.models import Contact
from core.models import ReadInBulk
from deliveries.models.delivery import Delivery

# In place of a list of senders, where they are not known.
ANYONE = "*"
# By Meta's type, for a message that has no words.
LABELS = {
    "image": "Photo",
    "audio": "Voice message",
    "video": "Video",
    "document": "Document",
    "sticker": "Sticker",
    "location": "Location",
    "contacts": "Contact card",
    "reaction": "Removed reaction",
    "revoke": "Deleted message",
}


class WebhookQuerySet(models.QuerySet["Webhook"]):
    def waiting(self) -> Self:
        return self.filter(done_at=None).order_by("pk")

    def urgent(self) -> Self:
        return self.waiting().filter(urgent=True)


class Webhook(ReadInBulk):
    """A signed body as it came. It is deleted once applied, unless part of it was set aside."""

    provider = models.CharField(max_length=10)
    event_name = models.TextField(blank=True)
    body = models.BinaryField()
    # The ids of the numbers whose secret signed it, separated by commas.
    numbers = models.TextField()
    received_at = models.DateTimeField()
    # It may hold a STOP, so nothing is sent to its senders until it has been applied.
    urgent = models.BooleanField(default=False)
    # A line for each, with their addresses.
    senders = models.TextField(default=ANYONE)
    # Some of a larger body's events, already read.
    is_part = models.BooleanField(default=False)
    leased_until = models.DateTimeField(null=True)
    failures = models.SmallIntegerField(default=0)
    done_at = models.DateTimeField(null=True)

    objects = WebhookQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["id"], condition=Q(done_at__isnull=True), name="webhook_waiting"),
            models.Index(
                fields=["id"], condition=Q(urgent=True, done_at__isnull=True), name="webhook_urgent"
            ),
        ]

    def __str__(self) -> str:
        return f"Webhook {self.pk}"


class SetAsideQuerySet(models.QuerySet["SetAside"]):
    def holding(self) -> Self:
        return self.filter(holds__gt="")


class SetAside(models.Model):
    """An event that could not be applied, kept for an admin to look at."""

    # A cascade would make Django load each applied body again, only to delete it.
    webhook = models.ForeignKey(Webhook, models.DO_NOTHING, "set_aside")
    reason = models.TextField()
    excerpt = models.TextField()
    received_at = models.DateTimeField()
    # It may be a STOP, so nothing goes to these senders until an admin has looked.
    holds = models.TextField(blank=True, default="")

    objects = SetAsideQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["id"], condition=Q(holds__gt=""), name="set_aside_holding")]
        default_permissions = ("view",)
        verbose_name = "event set aside"
        verbose_name_plural = "events set aside"

    def __str__(self) -> str:
        return self.reason


class Stray(models.Model):
    """A status that matches no attempt yet. It may have overtaken the send's own response."""

    message_id = models.CharField(max_length=255, db_index=True)
    numbers = models.TextField()
    status = models.CharField(max_length=10)
    at = models.DateTimeField(null=True)
    user_id = models.CharField(max_length=255, blank=True)
    error_code = models.IntegerField(null=True)
    error_detail = models.TextField(blank=True)
    free = models.BooleanField(default=False)
    received_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.message_id


class Reply(models.Model):
    """A message from a person, who need not be a contact."""

    message_id = models.CharField(max_length=255, unique=True)
    number = models.ForeignKey(Number, models.PROTECT, "replies", db_index=False)
    address = models.CharField(max_length=255)
    contact = models.ForeignKey(Contact, models.PROTECT, "replies", null=True)
    # The campaign message that it most likely answers.
    delivery = models.ForeignKey(Delivery, models.PROTECT, "replies", null=True)
    # The offer that it asked for. Once that is sent, it needs no other answer.
    asked_for = models.ForeignKey(Delivery, models.SET_NULL, "+", null=True, db_index=False)
    at = models.DateTimeField()
    name = models.TextField("WhatsApp profile name", blank=True)
    kind = models.CharField(max_length=40)
    text = models.TextField(blank=True)
    # What the opt-out rules made of it.
    action = models.CharField(max_length=10)
    # Copied from the phone's own history, so it opens no window.
    backfill = models.BooleanField(default=False)
    # Written in a thread that another app answers, so nothing of ours follows by itself.
    standby = models.BooleanField(default=False)
    # A location's latitude, longitude, name and address.
    place = models.JSONField(null=True)
    # When one of the team first had it on their screen.
    read_at = models.DateTimeField(null=True)
    # Empty while it waits for an answer.
    handled_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "replies"
        default_permissions = ("view",)
        permissions = [("answer_reply", "Can write to one person")]
        indexes = [
            models.Index(fields=["address", "at"], name="reply_window"),
            models.Index(fields=["at"], name="reply_list"),
            # Led by its own condition, or SQLite passes it over for the list of all.
            models.Index(
                fields=["handled_at", "at"],
                condition=Q(handled_at__isnull=True),
                name="reply_waiting",
            ),
        ]

    def __str__(self) -> str:
        return f"Reply {self.pk}"

    @property
    def label(self) -> str:
        return LABELS.get(self.kind, f"Message ({self.kind})")

    @property
    def coordinates(self) -> str:
        return "{latitude:.6f},{longitude:.6f}".format_map(self.place) if self.place else ""

    @property
    def map_url(self) -> str:
        return f"https://www.google.com/maps/search/?api=1&query={self.coordinates}"


class Move(models.Model):
    """A change of number, kept since a STOP written before it can reach us after it."""

    # Each is a phone, or a user id where WhatsApp gave no phone.
    old = models.CharField(max_length=255, db_index=True)
    new = models.CharField(max_length=255, db_index=True)
    at = models.DateTimeField()
    # Both phones are known, and the contact has followed.
    done = models.BooleanField(default=False)
    # What is left of the contact that was at the new number already. Until the move is done, the
    # contact itself, if it had to make way for the old number's next owner.
    merged = models.ForeignKey(Contact, models.SET_NULL, "+", null=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["id"], condition=Q(done=False), name="move_waiting")]
