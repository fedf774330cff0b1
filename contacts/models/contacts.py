from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings
from django.db import models
from django.db.models import Q

from contacts import names, plain_values
from contacts.models.referrals import Referral
from core import clock
from core.formatting import stamp
from core.models import ReadInBulk
from whatsapp import phones


class Tag(models.Model):
    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class FieldName(models.Model):
    """A field that some contact has, so that counting them needs no look at every contact."""

    name = models.TextField(primary_key=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class PresentContacts(models.Manager["Contact"]):
    def get_queryset(self) -> models.QuerySet["Contact"]:
        return super().get_queryset().filter(erased_at=None)


current_time = clock.now  # The name in released migrations.


class Contact(ReadInBulk):
    """A person. Their row is the lock for whatever is decided about them."""

    # NULL once erased, since many blanks could not be unique.
    phone = models.CharField(max_length=20, unique=True, null=True)  # noqa: DJ001
    name = models.CharField(max_length=255, blank=True)
    fields = models.JSONField(default=dict, blank=True)
    # What segments compare in place of a field's own text: see `contacts.plain_values`.
    plain_fields = models.JSONField(default=dict, editable=False)
    language = models.CharField(max_length=16, blank=True)
    time_zone = models.CharField(max_length=64, blank=True)
    country = models.CharField(max_length=2, blank=True, editable=False)
    number_zones = models.TextField(blank=True, editable=False)
    tags = models.ManyToManyField(Tag, through="Tagging", related_name="contacts", blank=True)
    created_at = models.DateTimeField("added", default=clock.now, editable=False)
    erased_at = models.DateTimeField(null=True, editable=False)

    # `deliveries` writes these, so that segments and the gate read one table.
    last_wrote_at = models.DateTimeField(null=True, editable=False)
    last_read_at = models.DateTimeField(null=True, editable=False)
    last_replied_at = models.DateTimeField(null=True, editable=False)
    last_clicked_at = models.DateTimeField(null=True, editable=False)
    last_engaged_at = models.DateTimeField(null=True, editable=False)
    last_withheld_at = models.DateTimeField(null=True, editable=False)
    # Another app's marketing last reached them or was withheld, so the gate must look it up.
    last_outside_at = models.DateTimeField(null=True, editable=False)
    withheld_streak = models.PositiveIntegerField(default=0, editable=False)
    undeliverable_streak = models.PositiveIntegerField(default=0, editable=False)
    last_undeliverable_at = models.DateTimeField(null=True, editable=False)
    undeliverable_cleared_at = models.DateTimeField(null=True, editable=False)
    marketing_delivered = models.PositiveIntegerField(default=0, editable=False)
    purchases = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    spent = models.DecimalField(
        max_digits=15, decimal_places=3, default=0, db_default=0, editable=False
    )
    last_purchase_at = models.DateTimeField(null=True, editable=False)

    objects = PresentContacts()
    # An erased contact stays as a blank row, so that campaign totals do not change.
    everyone = models.Manager()

    class Meta:
        default_permissions = ["view", "add", "change"]
        permissions = [("export_contact", "Can export contacts")]
        indexes = [
            # "Window open now".
            models.Index(
                fields=["last_wrote_at"],
                condition=Q(last_wrote_at__isnull=False),
                name="contact_wrote",
            ),
        ]

    def __str__(self) -> str:
        # The audit log keeps this text and outlives erasure, so it holds no name or phone.
        return f"Contact {self.pk}, added on {stamp(self.created_at)}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.country = phones.country(self.phone) if self.phone else ""
        self.number_zones = " ".join(phones.zones(self.phone)) if self.phone else ""
        self.plain_fields = plain_values.of_fields(self.fields, {}, self.plain_fields)
        if "fields" in (kwargs.get("update_fields") or ()):
            kwargs["update_fields"] = [*kwargs["update_fields"], "plain_fields"]
        super().save(*args, **kwargs)

    @property
    def zone(self) -> ZoneInfo:
        return _zone(self.time_zone, self.number_zones, settings.TIME_ZONE)

    def ads(self) -> list[Referral]:
        """The ads that they have written from, each at its first time."""
        theirs = Referral.objects.filter(address=self.value("phone")).order_by("-at")
        return list({referral.ad_id: referral for referral in theirs}.values())

    def value(self, field: str) -> str:
        """What `{field}` stands for in a message to this person, or "" for nothing."""
        if field == "name":
            return self.name
        if field == "phone":
            return self.phone or ""
        value = str(self.fields.get(field, ""))
        if field == "first_name" and not value.strip():
            return names.given_name(self.name)
        return value


class Tagging(models.Model):
    contact = models.ForeignKey(Contact, models.CASCADE, db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, db_index=False)

    class Meta:
        db_table = "contacts_contact_tags"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["contact", "tag"], name="tagged_once")]
        # Enrolment reads a tag's people a range of ids at a time.
        indexes = [models.Index(fields=["tag", "contact"], name="tagging_by_tag")]


class Word(models.Model):
    """When a person last replied with this word, for segments such as "replied YES"."""

    contact = models.ForeignKey(Contact, models.CASCADE, related_name="words", db_index=False)
    word = models.CharField(max_length=40)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["contact", "word"], name="word_once")]
        indexes = [models.Index(fields=["word", "at"], name="word_by_text")]


@lru_cache(maxsize=2048)
def _zone(own: str, of_number: str, workspace: str) -> ZoneInfo:
    spanned = of_number.split()
    for name in [own] if workspace in spanned else [own, *spanned]:
        try:
            return ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            continue
    return ZoneInfo(workspace)
