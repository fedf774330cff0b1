"""The engagement tiers, as a rule for one person and as a filter for many."""

from datetime import datetime, timedelta

from django.db import models
from django.db.models import Q

ENGAGED_FOR = timedelta(days=30)
COOLING_FOR = timedelta(days=90)
# Fewer delivered messages than this is too little to call someone inactive.
IGNORED_MESSAGES = 3
WINDOW = timedelta(hours=24)


class Tier(models.TextChoices):
    ENGAGED = "engaged", "Engaged"
    COOLING = "cooling", "Cooling"
    NEW = "new", "New"
    INACTIVE = "inactive", "Inactive"


def tier(last_engaged_at: datetime | None, marketing_delivered: int, now: datetime) -> Tier:
    if last_engaged_at and last_engaged_at >= now - ENGAGED_FOR:
        return Tier.ENGAGED
    if last_engaged_at and last_engaged_at >= now - COOLING_FOR:
        return Tier.COOLING
    return Tier.INACTIVE if marketing_delivered >= IGNORED_MESSAGES else Tier.NEW


def tier_filter(tier: str, now: datetime) -> Q:
    engaged = Q(last_engaged_at__gte=now - ENGAGED_FOR)
    seen = Q(last_engaged_at__gte=now - COOLING_FOR)
    ignored = Q(marketing_delivered__gte=IGNORED_MESSAGES)
    return {
        Tier.ENGAGED: engaged,
        Tier.COOLING: seen & ~engaged,
        Tier.INACTIVE: ~seen & ignored,
        Tier.NEW: ~seen & ~ignored,
    }[Tier(tier)]
