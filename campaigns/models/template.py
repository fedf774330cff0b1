from django.db import models

from campaigns.models.quality import Rated

APPROVED = "APPROVED"
DELETED = "DELETED"

STANDINGS = {
    APPROVED: "it is approved.",
    "PENDING": "Meta is still reviewing it.",
    "IN_APPEAL": "Meta is looking at your appeal.",
    "REJECTED": "Meta rejected it. You can edit it or appeal in WhatsApp Manager.",
    "PAUSED": (
        "Meta paused it after poor feedback. That usually lifts in 3 to 6 hours; if not, unpause"
        " it in WhatsApp Manager."
    ),
    "DISABLED": "Meta disabled it for good after poor feedback.",
    "ARCHIVED": "Meta archived it. You can restore it in WhatsApp Manager.",
    "PENDING_DELETION": "it is being deleted at Meta.",
    DELETED: "it no longer exists at Meta.",
}


class Template(Rated):
    """One language of a message template, as Meta last described it."""

    class Category(models.TextChoices):
        MARKETING = "MARKETING", "Marketing"
        UTILITY = "UTILITY", "Utility"
        AUTHENTICATION = "AUTHENTICATION", "Authentication"

    account_id = models.CharField("account ID", max_length=64)
    name = models.CharField(max_length=512)
    language = models.CharField(max_length=20)
    meta_id = models.CharField("Meta's ID", max_length=64, blank=True)
    components = models.JSONField(default=list)
    ttl_seconds = models.PositiveIntegerField(null=True, blank=True)

    # Meta adds values without notice, so these take any.
    category = models.CharField(max_length=40)
    status = models.CharField(max_length=40)
    status_reason = models.TextField(blank=True)

    news_at = models.DateTimeField(null=True, blank=True)  # The last webhook about it.
    # A webhook may stand for an edit, and carries no wording. Off until we have read it again.
    confirmed = models.BooleanField(default=True)

    class Meta:
        ordering = ["name", "language"]
        constraints = [
            models.UniqueConstraint(
                fields=["account_id", "name", "language"], name="one_template_per_language"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.language})"

    @property
    def is_marketing(self) -> bool:
        # A category that we do not know gets the stricter rules.
        return self.category not in (self.Category.UTILITY, self.Category.AUTHENTICATION)

    @property
    def is_approved(self) -> bool:
        return self.status == APPROVED

    @property
    def standing(self) -> str:
        """The status in words, to follow a colon."""
        return STANDINGS.get(self.status, f"Meta lists it as {self.status}.")
