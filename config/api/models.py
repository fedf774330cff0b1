from django.db import models


class KeyScope(models.TextChoices):
    READ = "read", "Read everything, phone numbers included"
    CONTACTS = "contacts", "Add, update and look up contacts, with their consent"
    OPTOUTS = "optouts", "Add, check and list opt-outs"
    OPTINS = "optins", "Record a new opt-in, which lifts an earlier opt-out"
    CAMPAIGNS = "campaigns", "Create, launch and steer campaigns, and read their totals"
    CONVERSIONS = "conversions", "Report conversions"
    EVENTS = "events", "Report events, which start triggered campaigns"


class ApiKey(models.Model):
    """The key itself is shown once and never stored."""

    name = models.CharField(max_length=100, help_text="What uses it, such as “Web shop”.")
    prefix = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = models.JSONField(default=list)
    per_minute = models.PositiveIntegerField("requests a minute")
    created_at = models.DateTimeField("created", editable=False)
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)

    # The rate limit's count is kept here, so that every process on every host shares it.
    minute = models.DateTimeField("last used", null=True, editable=False)
    requests = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        verbose_name = "API key"
        default_permissions = ("view", "add", "change")
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def actor(self) -> str:
        """Who the audit log and the consent ledger say did it."""
        return f"API key {self}"
