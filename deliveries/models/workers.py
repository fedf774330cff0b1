"""What the workers on every host share."""

from django.db import models

from campaigns.models import Number


class Pace(models.Model):
    """A number's place in its rate. Its lock lets one worker at a time claim for that number."""

    number = models.OneToOneField(Number, models.CASCADE, primary_key=True, related_name="pace")
    next_slot_at = models.DateTimeField(null=True)
    # The share of the rate that throttling left us at `slowed_at`. It grows back by itself.
    share = models.FloatField(default=1)
    slowed_at = models.DateTimeField(null=True)
    # The share of recent sends with a bad answer or none. While it is high, they go one at a time.
    bad_share = models.FloatField(default=0)
    braked_at = models.DateTimeField(null=True)
    # How many times the brake's wait has doubled.
    outages = models.SmallIntegerField(default=0)
    wait_until = models.DateTimeField(null=True)
    # The id of the campaign that had the last turn. The next claim starts after it.
    last_served = models.BigIntegerField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Pace of number {self.pk}"


class Allowance(models.Model):
    """The one row that tallies people against the portfolio's limit for a moving 24 hours."""

    used = models.IntegerField(default=0)
    counted_at = models.DateTimeField(null=True)
    frees_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.used} people in 24 hours"


class Heartbeat(models.Model):
    """Written by a real task, since a stalled cluster can look alive from outside."""

    cluster = models.CharField(max_length=300, primary_key=True)
    beat_at = models.DateTimeField()

    class Meta:
        default_permissions = ("view",)

    def __str__(self) -> str:
        return self.cluster


class Chore(models.Model):
    """How one of the workers' chores has fared, so that one which kills them is left out."""

    name = models.CharField(max_length=200, primary_key=True)
    leased_until = models.DateTimeField(null=True)
    failures = models.SmallIntegerField(default=0)
    set_aside_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Alert(models.Model):
    """An email that has gone out, so that no worker sends it again."""

    key = models.CharField(max_length=200, primary_key=True)
    sent_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key
