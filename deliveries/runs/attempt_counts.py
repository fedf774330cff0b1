"""A campaign's attempts, counted once for both its rounds and its forecast."""

from typing import NamedTuple

from django.db.models import Count

from campaigns.models import Campaign
from deliveries.models import Attempt


class AttemptGroup(NamedTuple):
    """Attempts that are alike. In the order of the index `attempt_tally`, which spares a sort."""

    kind: str
    retry: int
    state: str
    marketing: bool
    country: str
    free: bool
    tier: str
    in_window: bool
    withheld_lately: bool
    attempts: int


def count_attempts(campaign: Campaign) -> list[AttemptGroup]:
    alike = Attempt.objects.filter(campaign=campaign).values_list(*AttemptGroup._fields[:-1])
    return [AttemptGroup(*row) for row in alike.annotate(attempts=Count("*"))]
