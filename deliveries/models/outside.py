from typing import Self

from django.db import models
from django.db.models import Q

from deliveries.models.attempt import Attempt
from deliveries.rules.outcomes import State
from optouts.keyring import digest

# We have no message id for such an attempt, so a status that matches nothing may be about it.
UNANSWERED = (State.SENDING, State.UNKNOWN)
WITHHELD = Q(withheld_at__isnull=False, delivered_at__isnull=True)


class OutsideQuerySet(models.QuerySet["OutsideMessage"]):
    def maybe_ours(self) -> list[int]:
        """The ids of those that are, or may yet prove to be, a send of our own."""
        rows = self.filter(suspect__isnull=False).values_list(
            "pk", "message", "tagged", "suspect__state", "suspect__message_id"
        )
        return [
            pk
            for pk, message, tagged, state, our_id in rows
            if message == digest(our_id) or (state in UNANSWERED and not tagged)
        ]

    def withheld(self) -> Self:
        return self.filter(WITHHELD)


class OutsideMessage(models.Model):
    """What its statuses say of a message that another app sent from a watched number."""

    # Keyed hashes of Meta's id and of the address: the person need not be a contact of ours.
    message = models.CharField(max_length=32)
    person = models.CharField(max_length=32)
    marketing = models.BooleanField(default=False)
    sent_at = models.DateTimeField()  # The time of its earliest status.
    delivered_at = models.DateTimeField(null=True)
    withheld_at = models.DateTimeField(null=True)
    # A send of ours to them, at about that time, that had no answer when the status came.
    suspect = models.ForeignKey(Attempt, models.SET_NULL, "+", null=True, db_index=False)
    # It carries another app's callback data, which no send of ours does.
    tagged = models.BooleanField(default=False)

    objects = OutsideQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["message"], name="outside_once")]
        indexes = [
            # The gate, and "sent again within 24 hours".
            models.Index(fields=["person", "sent_at", "marketing"], name="outside_by_person"),
            # Pruning, and Home's count of the delivered, which reads nothing but this index.
            models.Index(fields=["sent_at", "marketing", "delivered_at"], name="outside_by_time"),
            models.Index(
                fields=["sent_at", "person", "withheld_at", "delivered_at"],
                condition=WITHHELD,
                name="outside_withheld",
            ),
            models.Index(
                fields=["suspect"], condition=Q(suspect__isnull=False), name="outside_in_doubt"
            ),
        ]
