"""First sends, counted in the groups that people were in at the time."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import models

from campaigns.models import Campaign
from deliveries.models import Attempt
from deliveries.rules.forecast import MOST_CAMPAIGNS, Cell, Count, Tally, cell_of
from deliveries.rules.outcomes import RETURNED, Kind, State
from whatsapp.phones import is_limit_exempt

MEMORY = timedelta(days=180)
SMALLEST_CAMPAIGN = 30
_UNHEARD = (State.SENDING, State.ACCEPTED, State.UNKNOWN)


def earlier_tallies(campaign: Campaign, now: datetime) -> list[Tally]:
    """The latest other campaigns that have something to teach, newest first."""
    tallies = []
    for other in _started(now).exclude(pk=campaign.pk):
        tally, unheard = first_sends(other)
        tried = sum(count.tried for count in tally.values())
        # With most statuses still to come, a campaign would look as if little was withheld.
        if tried >= SMALLEST_CAMPAIGN and unheard <= tried / 2:
            tallies.append(tally)
        if len(tallies) == MOST_CAMPAIGNS:
            break
    return tallies


def first_sends(campaign: Campaign) -> tuple[Tally, int]:
    """Its first marketing sends that Meta took, and how many of those have no verdict yet."""
    tried: Counter[Cell] = Counter()
    withheld: Counter[Cell] = Counter()
    unheard = 0
    for cell, state, count in _groups(campaign):
        tried[cell] += count
        withheld[cell] += count if state == State.WITHHELD else 0
        unheard += count if state in _UNHEARD else 0
    return {cell: Count(tried[cell], withheld[cell]) for cell in tried}, unheard


def is_exempt(campaign: Campaign, country: str) -> bool:
    return is_limit_exempt(country) or is_limit_exempt(campaign.number.country)


def _started(now: datetime) -> models.QuerySet[Campaign]:
    recent = Campaign.objects.filter(
        starts_at__range=(now - MEMORY, now), launched_at__isnull=False
    )
    return recent.select_related("number").order_by("-starts_at", "-pk")


def _groups(campaign: Campaign) -> Iterator[tuple[Cell, str, int]]:
    # In the order of the index `attempt_tally`, which answers this without a sort.
    rows = (
        Attempt.objects.filter(campaign=campaign, kind=Kind.FIRST, retry=0)
        .values_list(
            "state", "marketing", "country", "free", "tier", "in_window", "withheld_lately"
        )
        .annotate(count=models.Count("*"))
    )
    for state, marketing, country, _, tier, in_window, lately, count in rows:
        if marketing and state not in RETURNED:
            exempt = is_exempt(campaign, country)
            cell = cell_of(tier, country, lately=lately, in_window=in_window, exempt=exempt)
            yield cell, state, count
