"""First sends, counted in the groups that people were in at the time."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import models

from campaigns.models import Campaign
from deliveries.rules.forecast import MOST_CAMPAIGNS, Cell, Count, Tally, cell_of
from deliveries.rules.outcomes import RETURNED, Kind, State
from deliveries.runs.attempt_counts import AttemptGroup, count_attempts
from whatsapp.phones import is_limit_exempt

MEMORY = timedelta(days=180)
SMALLEST_CAMPAIGN = 30
_UNHEARD = (State.SENDING, State.ACCEPTED, State.UNKNOWN)


def earlier_tallies(campaign: Campaign, now: datetime) -> list[Tally]:
    """The latest other campaigns that have something to teach, newest first."""
    tallies = []
    for other in _started(now).exclude(pk=campaign.pk):
        tally, unheard = first_sends(other, count_attempts(other))
        tried = sum(count.tried for count in tally.values())
        # With most statuses still to come, a campaign would look as if little was withheld.
        if tried >= SMALLEST_CAMPAIGN and unheard <= tried / 2:
            tallies.append(tally)
        if len(tallies) == MOST_CAMPAIGNS:
            break
    return tallies


def first_sends(campaign: Campaign, groups: Iterable[AttemptGroup]) -> tuple[Tally, int]:
    """Its first marketing sends that Meta took, and how many of those have no verdict yet."""
    tried: Counter[Cell] = Counter()
    withheld: Counter[Cell] = Counter()
    unheard = 0
    for group in groups:
        if group.kind == Kind.FIRST and group.marketing and group.state not in RETURNED:
            cell = _cell(campaign, group)
            tried[cell] += group.attempts
            withheld[cell] += group.attempts if group.state == State.WITHHELD else 0
            unheard += group.attempts if group.state in _UNHEARD else 0
    return {cell: Count(tried[cell], withheld[cell]) for cell in tried}, unheard


def is_exempt(campaign: Campaign, country: str) -> bool:
    return is_limit_exempt(country) or is_limit_exempt(campaign.number.country)


def _started(now: datetime) -> models.QuerySet[Campaign]:
    recent = Campaign.objects.filter(
        starts_at__range=(now - MEMORY, now), launched_at__isnull=False
    )
    return recent.select_related("number").order_by("-starts_at", "-pk")


def _cell(campaign: Campaign, group: AttemptGroup) -> Cell:
    return cell_of(
        group.tier,
        group.country,
        lately=group.withheld_lately,
        in_window=group.in_window,
        exempt=is_exempt(campaign, group.country),
    )
