from django.db import models
from django.db.models import Q

from core.formatting import stamp
from optouts.models.choices import Intent, Match, Scope


class Rule(models.Model):
    name = models.CharField(max_length=100, unique=True)
    language = models.CharField(max_length=50, blank=True, editable=False)  # Of a default rule.
    phrases = models.TextField(
        max_length=50_000,
        help_text="One on each line. Case, accents, punctuation, emoji and politeness are ignored."
        " Write choices in brackets: (stop|end) [these] messages. Square ones may be left out."
        " For words near each other, write: stop, remov* + messag*, number - dont stop. That finds"
        " one from before the plus near one from after it, if none after the minus is there.",
    )
    match = models.CharField("how they match", max_length=16, choices=Match, default=Match.WHOLE)
    action = models.CharField(max_length=16, choices=Intent, default=Intent.OPT_OUT)
    scope = models.CharField(
        max_length=16, choices=Scope, default=Scope.ALL, help_text="What an opt-out covers."
    )
    reply = models.TextField(
        max_length=1000,
        blank=True,
        help_text="Sent when the message changed something, or asked for help. Blank sends none.",
    )
    countries = models.CharField(
        max_length=255,
        blank=True,
        help_text="Codes such as BR PT, or blank for everywhere. Elsewhere the rule never replies,"
        " though it still opts people out.",
    )
    is_active = models.BooleanField("in use", default=True)

    class Meta:
        verbose_name = "opt-out rule"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class InstalledDefault(models.Model):
    """A default rule as it was last installed, to tell an admin's edits from a new release's."""

    name = models.CharField(max_length=100, unique=True)
    # Empty once an admin has deleted the rule, so that it does not come back.
    rule = models.OneToOneField(Rule, models.SET_NULL, null=True, related_name="+")
    fields = models.JSONField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.name


class Review(models.Model):
    """A message that may be an opt-out, for a person to judge."""

    class Decision(models.TextChoices):
        ALL = "all", "Opted out of all campaigns"
        MARKETING = "marketing", "Opted out of marketing"
        DISMISSED = "dismissed", "Not an opt-out"

    key = models.CharField(max_length=32, db_index=True)
    address = models.CharField(max_length=255)
    message_id = models.CharField(max_length=255, blank=True)
    text = models.TextField()
    at = models.DateTimeField("written")
    campaign = models.CharField(max_length=255, blank=True)
    decision = models.CharField(max_length=16, choices=Decision, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    closed_by = models.CharField(max_length=255, blank=True)

    class Meta:
        default_permissions = ["view", "change"]
        constraints = [
            models.UniqueConstraint(
                fields=["message_id"], condition=~Q(message_id=""), name="review_once"
            ),
        ]
        indexes = [
            # The review list, and the gate.
            models.Index(fields=["at"], condition=Q(closed_at=None), name="review_open"),
        ]

    def __str__(self) -> str:
        return f"Review of a message written on {stamp(self.at)}"
