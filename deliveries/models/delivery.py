from datetime import datetime
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce

from campaigns.models import Campaign, Revision
from contacts.models import Contact
from core import clock
from core.models import ReadInBulk
from deliveries.rules.outcomes import WAITING, Kind, Outcome, Position, Reason, reason_label
from deliveries.rules.positions import Overrides
from deliveries.rules.retries import Withheld
from deliveries.rules.windows import Ask

# Neither delivered nor on its way. SQLite uses a partial index only for these very terms, and
# would not match a bound list of outcomes.
MISSED = ~Q(outcome=Outcome.DELIVERED) & ~Q(outcome=Outcome.QUEUED) & ~Q(outcome=Outcome.ACCEPTED)


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def window_due(self, now: datetime) -> Self:
        return self.filter(window_due_at__lte=now)


class Delivery(ReadInBulk):
    """One person in one campaign, or in a triggered one, once for each event.

    Change it only while holding the contact's lock.
    """

    campaign = models.ForeignKey(Campaign, models.PROTECT, "deliveries", db_index=False)
    contact = models.ForeignKey(Contact, models.PROTECT, "deliveries", db_index=False)
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.QUEUED)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    error_code = models.IntegerField(null=True, blank=True)
    due_at = models.DateTimeField(null=True, blank=True)
    # Among those due together, the most engaged have the lowest rank and go first.
    rank = models.SmallIntegerField(default=0)
    # By the draw alone, whatever else the gate says, so that the two groups compare fairly.
    held_out = models.BooleanField(default=False)

    # Only in a triggered campaign. The event is pruned long before this row, so it is no key.
    event_id = models.BigIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(null=True, blank=True)
    triggered_at = models.DateTimeField(null=True, blank=True)
    offer_starts_at = models.DateTimeField(null=True, blank=True)
    offer_ends_at = models.DateTimeField(null=True, blank=True)
    event_values = models.JSONField(null=True, blank=True)
    link_url = models.URLField(max_length=2000, null=True, blank=True)  # noqa: DJ001
    revision = models.ForeignKey(
        Revision, models.DO_NOTHING, "+", null=True, blank=True, db_index=False, db_constraint=False
    )
    # The first event that cancelled it. Only one with an amount is a conversion too.
    cancel_event_at = models.DateTimeField(null=True, blank=True)

    # Summed up from the attempts, so that reports read one table.
    requests = models.IntegerField(default=0)
    retries = models.SmallIntegerField(default=0)
    marketing = models.BooleanField(default=False)
    sent_at = models.DateTimeField("last sent at", null=True, blank=True)
    withheld_at = models.DateTimeField("last withheld at", null=True, blank=True)
    delivered_at = models.DateTimeField(null=True, blank=True)
    read_at = models.DateTimeField(null=True, blank=True)
    # The round of the attempt that arrived after a withheld one; blank unless recovered.
    recovered_by = models.CharField(max_length=10, blank=True)
    billable = models.BooleanField(default=False)

    # What the person did about it.
    replied_at = models.DateTimeField(null=True, blank=True)
    clicked_at = models.DateTimeField(null=True, blank=True)
    converted_at = models.DateTimeField(null=True, blank=True)
    opted_out_at = models.DateTimeField(null=True, blank=True)
    # They opted out at some time since being enrolled. Opting back in revives nothing.
    closed = models.BooleanField(default=False)
    # They were in the campaign under two numbers, and this one may send nothing more.
    duplicate = models.BooleanField(default=False)

    # A window send has a clock of its own, so that dropping it leaves the retry plan as it was.
    window_due_at = models.DateTimeField(null=True, blank=True)
    window_by_staff = models.BooleanField(default=False)
    # Blank unless the person asked for the window send that was last lined up.
    asked_with = models.CharField(max_length=5, choices=Ask, blank=True, default="", db_default="")
    window_used = models.BooleanField(default=False)
    window_only = models.BooleanField(default=False)

    retry_asked = models.BooleanField(default=False)
    resend_of = models.CharField(max_length=20, choices=Outcome, blank=True)
    note = models.TextField(blank=True)
    reviewed_at = models.DateTimeField(null=True, blank=True)
    reviewed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, "+", null=True, blank=True, db_index=False
    )

    objects = DeliveryQuerySet.as_manager()
    # The stored outcome and reason, from when `position` is set until it is saved.
    moved_from: tuple[str, str] | None = None

    class Meta:
        verbose_name_plural = "deliveries"
        default_permissions = ("view",)
        permissions = [
            ("export_delivery", "Can export a campaign's people"),
            ("review_delivery", "Can review and resend deliveries"),
            ("erase_person", "Can erase a person"),
        ]
        constraints = [
            # Also serves a person's timeline and our frequency cap.
            models.UniqueConstraint(
                F("contact"), F("campaign"), Coalesce("event_id", 0), name="delivery_once_per_event"
            ),
        ]
        indexes = [
            models.Index(
                fields=["campaign", "due_at", "rank", "id"],
                condition=Q(due_at__isnull=False),
                name="delivery_claim",
            ),
            models.Index(
                fields=["window_due_at"],
                condition=Q(window_due_at__isnull=False),
                name="delivery_window_claim",
            ),
            # Triggered deliveries whose offer is over.
            models.Index(
                fields=["offer_ends_at"],
                condition=Q(offer_ends_at__isnull=False, due_at__isnull=False),
                name="delivery_expiry",
            ),
            models.Index(fields=["campaign", "outcome", "reason"], name="delivery_report"),
            models.Index(fields=["campaign", "id"], name="delivery_export"),
            # Each retry's figures, and the holdout's size. Few rows are in either.
            models.Index(
                fields=[
                    *("campaign", "recovered_by"),
                    *("read_at", "clicked_at", "converted_at", "opted_out_at"),
                ],
                condition=Q(recovered_by__gt=""),
                name="delivery_recovered",
            ),
            models.Index(fields=["campaign"], condition=Q(held_out=True), name="delivery_holdout"),
            # A period's figures count each day's stretch of these, and read no rows.
            *(
                models.Index(
                    fields=["sent_at", "campaign", field],
                    condition=happened,
                    name=f"delivery_sent_{event}",
                )
                for event, field, happened in [
                    ("at_all", "outcome", Q(sent_at__isnull=False)),
                    ("recovered", "recovered_by", Q(recovered_by__gt="")),
                    ("withheld", "withheld_at", Q(withheld_at__isnull=False)),
                    ("read", "read_at", Q(read_at__isnull=False)),
                    ("clicked", "clicked_at", Q(clicked_at__isnull=False)),
                    ("replied", "replied_at", Q(replied_at__isnull=False)),
                    ("opted_out", "opted_out_at", Q(opted_out_at__isnull=False)),
                ]
            ),
            models.Index(
                fields=["sent_at", "campaign", "converted_at", "outcome", "recovered_by"],
                condition=Q(converted_at__isnull=False),
                name="delivery_sent_converted",
            ),
            models.Index(
                fields=["due_at", "outcome"],
                condition=Q(outcome=Outcome.RETRY_SCHEDULED),
                name="delivery_when_retry",
            ),
            # Holds all that the failure queue filters and counts by, so it reads no rows.
            models.Index(
                fields=[
                    "outcome",
                    "reason",
                    "error_code",
                    "campaign",
                    "sent_at",
                    "reviewed_at",
                    "id",
                ],
                condition=MISSED,
                name="delivery_causes",
            ),
        ]

    def __str__(self) -> str:
        return f"Delivery of “{self.campaign}” to contact {self.contact_id}"

    @property
    def position(self) -> Position:
        reason = Reason(self.reason) if self.reason else None
        return Position(Outcome(self.outcome), reason, self.due_at)

    @position.setter
    def position(self, position: Position) -> None:
        self.moved_from = self.moved_from or (self.outcome, self.reason)
        self.outcome = position.outcome
        self.reason = position.reason or ""
        self.due_at = position.due_at

    @property
    def reason_label(self) -> str:
        return reason_label(self.outcome, self.reason, offer_is_on=self.offer_is_on)

    @property
    def offer_end(self) -> datetime:
        """Its own, if it has one, and never after its campaign's."""
        ends = filter(None, [self.offer_ends_at, self.campaign.offer_ends_at])
        return min(ends, default=None) or self.campaign.offer_end(clock.now())

    @property
    def offer_is_on(self) -> bool:
        return clock.now() < self.offer_end

    @property
    def is_waiting(self) -> bool:
        return self.outcome in WAITING

    @property
    def next_kind(self) -> Kind:
        """What the attempt will be when this waiting delivery falls due."""
        if self.outcome == Outcome.RETRY_SCHEDULED:
            return Kind.RETRY
        return Kind.RESEND if self.resend_of else Kind.FIRST

    @property
    def window_kind(self) -> Kind:
        return Kind.CLAIM if self.asked_with == Ask.CLAIM else Kind.WINDOW

    @property
    def window_is_automatic(self) -> bool:
        return not (self.window_by_staff or self.asked_with)

    @property
    def withheld(self) -> Withheld:
        if self.withheld_at is None:
            raise ValueError(f"{self} was never withheld.")
        return Withheld(self.withheld_at, self.retries, self.retry_asked)

    @property
    def overrides(self) -> Overrides:
        resend_of = Outcome(self.resend_of) if self.resend_of else None
        return Overrides(self.retry_asked, resend_of, self.window_only)


class Run(models.Model):
    """The workers' bookmarks in a campaign that has started."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, primary_key=True, related_name="run")
    began_at = models.DateTimeField()
    # Contacts added later are not part of the audience.
    last_contact_id = models.BigIntegerField(default=0)
    last_enrolled_id = models.BigIntegerField(default=0)
    enrolled_at = models.DateTimeField(null=True)
    # Until Meta has taken one of its messages, a campaign sends only a few at a time.
    proven_at = models.DateTimeField(null=True)
    replanned_at = models.DateTimeField()
    # The campaign's `changed_at` that the last replanning took in.
    replanned_change = models.DateTimeField(null=True)
    last_replanned_id = models.BigIntegerField(default=0)
    # The limits under which waits are worked out, and whether some still date from older ones.
    limits = models.TextField()
    limits_changed = models.BooleanField(default=False)
    # Set while what a restore put in doubt is being released.
    last_released_id = models.BigIntegerField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Run of campaign {self.pk}"

    @property
    def is_proven(self) -> bool:
        """A campaign that was resumed may have been edited, and must prove itself again."""
        resumed_at = self.campaign.resumed_at
        return self.proven_at is not None and not (resumed_at and self.proven_at < resumed_at)
