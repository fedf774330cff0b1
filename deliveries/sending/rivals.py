"""Campaigns take turns, but for any one person the offer that ends first goes first."""

from collections.abc import Collection
from datetime import datetime, timedelta

from campaigns.models import Campaign, Number
from deliveries.models import Delivery


def due_in(
    campaigns: Collection[Campaign], contact_ids: Collection[int], now: datetime
) -> set[int]:
    """Which of these people have a send due in one of these campaigns."""
    # By person alone. Given the campaigns too, SQLite would read all that they have due.
    theirs = Delivery.objects.filter(contact__in=contact_ids)
    ids = {campaign.pk for campaign in campaigns}
    return {
        contact_id
        for contact_id, campaign_id, due_at in theirs.values_list("contact", "campaign", "due_at")
        if campaign_id in ids and due_at and due_at <= now
    }


def to_enrol(campaigns: Collection[Campaign], contact_ids: Collection[int]) -> set[int]:
    """Which of these people are in an audience whose enrolment has not reached them yet."""
    found: set[int] = set()
    for campaign in campaigns:
        run = campaign.run
        if ids := [pk for pk in contact_ids if run.last_enrolled_id < pk <= run.last_contact_id]:
            members = campaign.audience(run.began_at).filter(pk__in=ids)
            found.update(members.values_list("pk", flat=True))
    return found


def hurry(
    campaigns: Collection[Campaign], contact_ids: Collection[int], number: Number, now: datetime
) -> set[int]:
    """Move these people to the front of the number's other campaigns. Gives those who were due."""
    found: set[int] = set()
    for campaign in campaigns:
        if campaign.number_id == number.pk and (due := due_in([campaign], contact_ids, now)):
            front = campaign.run.began_at - timedelta(seconds=1)
            campaign.deliveries.filter(contact__in=due, due_at__lte=now).update(due_at=front)
            found |= due
    return found
