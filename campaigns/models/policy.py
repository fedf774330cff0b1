from datetime import time
from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from core import clock
from core.prepared import Prepared


class Policy(models.Model):
    """The workspace's sending rules. There is one row."""

    sending_paused = models.BooleanField(default=False)
    quiet_start = models.TimeField(null=True, blank=True, default=time(21))
    quiet_end = models.TimeField(null=True, blank=True, default=time(8))
    # For the next three, 0 is off.
    cap_hours = models.PositiveSmallIntegerField(default=20, validators=[MaxValueValidator(168)])
    cap_per_week = models.PositiveSmallIntegerField(default=3, validators=[MaxValueValidator(50)])
    resting_days = models.PositiveSmallIntegerField(default=7, validators=[MaxValueValidator(90)])
    us_paused = models.BooleanField(default=True)
    exclude_inactive = models.BooleanField(default=False)
    retry_default = models.BooleanField(default=True)
    currency = models.CharField(max_length=3, default="USD")
    changed_at = models.DateTimeField(editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "sending policy"
        default_permissions = ["view", "change"]
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_policy")]

    def __str__(self) -> str:
        return "Sending policy"

    def save(self, **options: Any) -> None:
        self.pk, self.changed_at = 1, clock.now()
        if options.get("update_fields"):
            options["update_fields"] = [*options["update_fields"], "changed_at"]
        super().save(**options)

    @classmethod
    def load(cls) -> "Policy":
        return (_stored_policy() or cls.objects.get_or_create(pk=1))[0]


_stored_policy = Prepared(lambda: Policy.objects.filter(pk=1))


class Price(models.Model):
    """What one delivered message costs. Meta's rates change each quarter, so none ship."""

    class Category(models.TextChoices):
        MARKETING = "MARKETING", "Marketing"
        UTILITY = "UTILITY", "Utility"

    country = models.CharField(max_length=2, blank=True)  # Blank is every other country.
    category = models.CharField(max_length=20, choices=Category, default=Category.MARKETING)
    amount = models.DecimalField(
        max_digits=12, decimal_places=5, validators=[MinValueValidator(Decimal(0))]
    )

    class Meta:
        ordering = ["country", "category"]
        constraints = [
            models.UniqueConstraint(
                fields=["country", "category"],
                name="one_price_per_country",
                violation_error_message="That country already has a price for this category.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_category_display()} price for {self.country or 'other countries'}"


class TestRecipient(models.Model):
    """One of the team's own phones, which may be sent tests."""

    __test__ = False  # Not a test class, whatever pytest makes of the name.

    phone = models.CharField(max_length=20, unique=True)
    name = models.CharField(max_length=100)

    class Meta:
        verbose_name = "test number"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
