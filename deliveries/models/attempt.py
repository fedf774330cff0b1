from django.conf import settings
from django.db import models
from django.db.models import Q

from campaigns.models import Campaign, Number, Template
from contacts.models import Contact
from core.models import ReadInBulk
from deliveries.models.delivery import Delivery
from deliveries.rules.outcomes import Kind, Reason, State
from deliveries.rules.statuses import Failure, Receipt


class Attempt(ReadInBulk):
    """One request to the provider, written before it is made."""

    RECEIPT_FIELDS = (
        *("message_id", "accepted_at", "delivered_at", "read_at", "held", "free", "unanswered"),
        *("failed_at", "error_code", "error_detail", "trace_id", "state"),
    )

    delivery = models.ForeignKey(Delivery, models.PROTECT, "attempts", null=True)
    campaign = models.ForeignKey(Campaign, models.PROTECT, "attempts", null=True, db_index=False)
    contact = models.ForeignKey(Contact, models.PROTECT, "attempts", null=True)
    number = models.ForeignKey(Number, models.PROTECT, "attempts", db_index=False)
    template = models.ForeignKey(Template, models.PROTECT, "attempts", null=True, db_index=False)
    kind = models.CharField(max_length=15, choices=Kind)
    # 1 or 2 for a retry, else 0.
    retry = models.SmallIntegerField(default=0)
    state = models.CharField(max_length=15, choices=State, default=State.SENDING)
    started_at = models.DateTimeField()

    # As things stood then, so that history does not shift later.
    marketing = models.BooleanField(default=False)
    tier = models.CharField(max_length=10, blank=True)
    country = models.CharField(max_length=3, blank=True)
    in_window = models.BooleanField(default=False)
    withheld_lately = models.BooleanField(default=False)

    message_id = models.CharField(max_length=255, blank=True)
    accepted_at = models.DateTimeField(null=True)
    delivered_at = models.DateTimeField(null=True)
    read_at = models.DateTimeField(null=True)
    # A failure is kept even if the message arrived on another of the person's devices.
    failed_at = models.DateTimeField(null=True)
    error_code = models.IntegerField(null=True)
    error_detail = models.TextField(blank=True)
    trace_id = models.TextField(blank=True)
    held = models.BooleanField("held for pacing", default=False)
    free = models.BooleanField(default=False)
    unanswered = models.BooleanField(default=False)

    # Only for a message with no delivery, which waits in this table for its turn.
    address = models.CharField(max_length=255, blank=True)
    content = models.JSONField(null=True)
    text = models.TextField(blank=True)
    due_at = models.DateTimeField(null=True)
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    # opt_out or opt_in: what a confirmation says, which must still be true when it goes.
    confirms = models.CharField(max_length=10, blank=True)
    returns = models.SmallIntegerField(default=0)
    asked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, "+", null=True, db_index=False
    )

    class Meta:
        default_permissions = ("view",)
        indexes = [
            models.Index(fields=["message_id"], name="attempt_status"),
            models.Index(fields=["campaign", "id"], name="attempt_error_run"),
            # Answers the forecast, saturation and each round's cost without reading the table.
            models.Index(
                fields=[
                    *("campaign", "kind", "retry", "state", "marketing", "country", "free"),
                    *("tier", "in_window", "withheld_lately", "started_at"),
                ],
                name="attempt_tally",
            ),
            models.Index(fields=["started_at"], name="attempt_daily_limit"),
            # Led by its own condition, or SQLite passes it over for a scan.
            models.Index(
                fields=["state", "campaign", "started_at"],
                condition=Q(state=State.SENDING),
                name="attempt_in_flight",
            ),
            models.Index(
                fields=["due_at"], condition=Q(due_at__isnull=False), name="attempt_direct_claim"
            ),
            models.Index(
                fields=["address"], condition=Q(delivery__isnull=True), name="attempt_timeline"
            ),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"

    @property
    def round(self) -> str:
        """first, retry_1, retry_2, window, claim or resend."""
        return f"retry_{self.retry}" if self.kind == Kind.RETRY else str(self.kind)

    @property
    def receipt(self) -> Receipt:
        failure = None
        if self.failed_at:
            failure = Failure(self.failed_at, self.error_code, self.error_detail, self.trace_id)
        return Receipt(
            self.message_id,
            self.accepted_at,
            self.delivered_at,
            self.read_at,
            failure,
            self.held,
            self.free,
            self.unanswered,
            not_sent=self.state == State.NOT_SENT,
            deferred=self.state == State.THROTTLED,
        )

    @receipt.setter
    def receipt(self, receipt: Receipt) -> None:
        self.message_id, self.accepted_at = receipt.message_id, receipt.accepted_at
        self.delivered_at, self.read_at = receipt.delivered_at, receipt.read_at
        self.held, self.free, self.unanswered = receipt.held, receipt.free, receipt.unanswered
        if receipt.failure:
            self.failed_at, self.error_code, self.error_detail, self.trace_id = receipt.failure
