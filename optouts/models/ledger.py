"""Rows are found by `key`, the keyed hash of an address.

The readable address beside it is for pages and segments, so erasure can blank it and still block.
"""

from typing import Any, NoReturn

from django.db import models
from django.db.models import Q

from core.models import ReadInBulk
from optouts.models.choices import UNDONE_BY, EntryKind, OptInScope, Scope, Source

UPDATES_ONLY = Q(updates=True, opted_in=False, stopped_at__isnull=True)


class EventQuerySet(models.QuerySet["ConsentEvent"]):
    def not_voided(self) -> "EventQuerySet":
        """Those that decide where a person stands: all but what an undone import recorded."""
        return self.filter(voids=None, voided_by=None)


class ConsentEvent(models.Model):
    """One line of the ledger. Nothing but erasure ever changes it."""

    key = models.CharField(max_length=32)
    address = models.CharField(max_length=255, blank=True)
    kind = models.CharField("what changed", max_length=16, choices=EntryKind)
    scope = models.CharField(
        max_length=16,
        choices=[*Scope.choices, (OptInScope.UPDATES.value, OptInScope.UPDATES.label)],
        blank=True,
    )
    source = models.CharField(max_length=16, choices=Source)
    origin = models.TextField("where they agreed", blank=True)
    wording = models.TextField(blank=True)
    at = models.DateTimeField("event time")
    dated = models.BooleanField(
        default=True, help_text="Off when no date was given, so the time is that of recording."
    )
    recorded_at = models.DateTimeField()
    actor = models.CharField("done by", max_length=255, blank=True)
    campaign = models.CharField(max_length=255, blank=True)
    fingerprint = models.CharField(max_length=32)
    voids = models.ForeignKey(
        "self", models.DO_NOTHING, "voided_by", null=True, editable=False, db_index=False
    )

    objects = EventQuerySet.as_manager()

    class Meta:
        verbose_name = "ledger entry"
        verbose_name_plural = "consent ledger"
        default_permissions = ["view"]
        constraints = [
            # Repeats of one event are one event. This also serves a person's history.
            models.UniqueConstraint(fields=["key", "fingerprint"], name="event_once"),
            models.UniqueConstraint(
                fields=["voids"], condition=Q(voids__isnull=False), name="voided_once"
            ),
        ]
        indexes = [
            # The ledger page's filters, and a campaign's count of opt-outs.
            models.Index(fields=["kind", "id"], name="event_by_kind"),
            models.Index(fields=["campaign"], condition=~Q(campaign=""), name="event_by_campaign"),
        ]

    def __str__(self) -> str:
        return f"Ledger entry {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("The ledger is append-only, and is written through optouts.ledger.")

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("The ledger is append-only.")

    @property
    def tone(self) -> str:
        """The design kit's colour for it."""
        if self.kind == EntryKind.VOID:
            return "neutral"
        return "opted_out" if self.kind in UNDONE_BY else "good"


class ConsentQuerySet(models.QuerySet["Consent"]):
    def opted_out(self) -> "ConsentQuerySet":
        """Everyone under an opt-out of either kind, without the user ids of known phones."""
        return self.filter(stopped_at__isnull=False, is_alias=False)


class Consent(ReadInBulk):
    """What the ledger adds up to for an address. Its row is the lock for writing there."""

    key = models.CharField(max_length=32)
    address = models.CharField(max_length=255, blank=True)
    is_alias = models.BooleanField(default=False)
    opted_in = models.BooleanField(default=False)
    updates = models.BooleanField("opted in to updates", default=False)
    own = models.CharField("our opt-out", max_length=16, choices=Scope, blank=True)
    meta = models.BooleanField("stopped in WhatsApp", default=False)
    # When its owner changed number, unless someone has opted in here since.
    left_at = models.DateTimeField(null=True, blank=True)
    changed_at = models.DateTimeField(null=True, blank=True)
    # These three describe the opt-out in force.
    stopped_at = models.DateTimeField(null=True, blank=True)
    source = models.CharField(max_length=16, choices=Source, blank=True)
    campaign = models.CharField(max_length=255, blank=True)

    objects = ConsentQuerySet.as_manager()

    class Meta:
        verbose_name = "opt-out"
        default_permissions = ["view", "add"]
        permissions = [
            ("lift_consent", "Can lift an opt-out"),
            ("import_consent", "Can import opt-outs"),
            ("export_consent", "Can export opt-outs"),
        ]
        constraints = [models.UniqueConstraint(fields=["key"], name="consent_once")]
        indexes = [
            # Segments by consent, which read nothing but this index; and search by number.
            models.Index(fields=["address", "opted_in", "stopped_at"], name="consent_by_address"),
            # The same, for those who agreed to updates only.
            models.Index(fields=["address"], condition=UPDATES_ONLY, name="consent_to_updates"),
            # The opt-out list, newest first.
            models.Index(
                fields=["stopped_at", "id"],
                condition=Q(stopped_at__isnull=False, is_alias=False),
                name="consent_stopped",
            ),
            # Its counts by source and by campaign, which read nothing but this index.
            models.Index(
                fields=["source", "campaign", "stopped_at", "is_alias"],
                condition=Q(stopped_at__isnull=False, is_alias=False),
                name="consent_by_cause",
            ),
            # The API's feed of changes.
            models.Index(fields=["changed_at", "id"], name="consent_by_change"),
        ]

    def __str__(self) -> str:
        # The audit log keeps this text, so it holds no phone.
        return f"Opt-out of one person (record {self.pk})"

    @property
    def scope(self) -> str:
        """What the two kinds of opt-out cover between them, or "" for nothing."""
        return self.own or (Scope.MARKETING if self.meta else "")


class Alias(models.Model):
    """An address that belongs to the same person as another."""

    key = models.CharField(max_length=32)
    address = models.CharField(max_length=255, blank=True)
    # The key that stands for the whole person. That address needs no row of its own.
    person = models.CharField(max_length=32)
    # The address that this one resolves to, or "" for itself.
    target = models.CharField(max_length=255, blank=True)

    class Meta:
        verbose_name_plural = "aliases"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["key"], name="alias_once")]
        indexes = [models.Index(fields=["person"], name="alias_by_person")]


class Notice(models.Model):
    """An outbox for the sender: someone opted out.

    With no scope, a review was closed or an opt-in was voided.
    """

    address = models.CharField(max_length=255)
    scope = models.CharField(max_length=16, choices=Scope, blank=True)

    class Meta:
        default_permissions = ()


class WorkspaceKey(models.Model):
    """The one row behind `optouts.keyring`."""

    wrapped = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "Workspace key"
