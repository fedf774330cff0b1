"""Gives each member of the audience a delivery when the campaign starts."""

import time
from datetime import datetime

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from campaigns.models import Campaign, Policy
from campaigns.models.campaign import ending_after
from contacts import tagging
from contacts.engagement import Tier, tier
from contacts.models import Contact
from core.bulk import analyze, insert_rows
from core.prepared import Prepared
from deliveries.models import Delivery, Forecast, Run
from deliveries.rules.holdout import in_holdout
from deliveries.runs.forecaster import Forecaster, remember
from deliveries.runs.replanning import fingerprint
from optouts.models import Consent

# A range of ids, not a number of rows, so that no query's cost depends on the audience's shape.
IDS_A_CHUNK = 5000
LARGE = 1000
# Seconds. A small audience passes over many ranges in the time that a large one needs for one.
TURN = 0.05
RANKS = {Tier.ENGAGED: 0, Tier.COOLING: 1, Tier.NEW: 2, Tier.INACTIVE: 3}


@Prepared
def _started(now: datetime) -> QuerySet[Campaign]:
    states = [Campaign.State.SCHEDULED, Campaign.State.RUNNING, Campaign.State.PAUSED]
    return Campaign.objects.filter(state__in=states, run__enrolled_at=None, starts_at__lte=now)


def unenrolled(now: datetime) -> QuerySet[Campaign]:
    started = _started.queryset(now)
    if changing := tagging.being_changed():
        # Or it would take only those whom the job has reached.
        started = started.exclude(pk__in=tagging.campaigns_using(changing))
    # Paused before its start, it can still be postponed or taken back while its offer lasts.
    held = Q(ending_after(now), state=Campaign.State.PAUSED, paused_at__lt=F("starts_at"))
    return started.filter(~held | Q(run__isnull=False)).order_by("offer_ends_at", "pk")


def enrol_next(now: datetime) -> bool:
    """Give each campaign a turn, so that a small one does not wait for a large one."""
    if not _started.exists(now):
        return False
    found = False
    for campaign in unenrolled(now):
        until = time.monotonic() + TURN
        while enrol_chunk(campaign, now):
            found = True
            if time.monotonic() > until:
                break
    return found


def enrol_chunk(campaign: Campaign, now: datetime) -> bool:
    """True if there was any left to do."""
    if not (due := unenrolled(now).filter(pk=campaign.pk).first()):
        return False
    if not (Run.objects.filter(campaign=due).exists() or _begin(due, now)):
        return True
    with transaction.atomic():
        run = Run.objects.select_for_update(no_key=True).get(campaign=campaign)
        if run.enrolled_at:
            return False
        campaign = run.campaign  # As it was begun, which may not be as the caller read it.
        last_id = min(run.last_enrolled_id + IDS_A_CHUNK, run.last_contact_id)
        members = campaign.audience(run.began_at).filter(
            pk__gt=run.last_enrolled_id, pk__lte=last_id
        )
        insert_rows(
            Delivery,
            ["campaign", "contact", "due_at", "rank", "held_out"],
            (
                (
                    campaign.pk,
                    contact_id,
                    run.began_at,
                    RANKS[tier(engaged_at, delivered, now)],
                    in_holdout(campaign.holdout_seed, contact_id, campaign.holdout_percent),
                )
                for contact_id, engaged_at, delivered in _kept(members, campaign, now)
            ),
        )
        run.last_enrolled_id = last_id
        run.enrolled_at = now if last_id == run.last_contact_id else None
        run.save(update_fields=["last_enrolled_id", "enrolled_at"])
    if run.enrolled_at and campaign.deliveries.all()[LARGE:].exists():
        analyze(Delivery, Contact, Consent)  # Or every claim may sort all the new rows.
    return True


def _begin(campaign: Campaign, now: datetime) -> bool:
    """False if it was changed meanwhile: it may have been postponed, or be a draft again."""
    remember(campaign, now)
    # A campaign that broadcasts nothing enrols its people one by one.
    last_id = Contact.everyone.aggregate(id=Max("pk"))["id"] or 0 if campaign.is_broadcast else 0
    with transaction.atomic():
        row = Campaign.objects.select_for_update(no_key=True).filter(pk=campaign.pk)
        as_read = row.filter(changed_at=campaign.changed_at, starts_at=campaign.starts_at)
        if not as_read.exclude(state=Campaign.State.DRAFT):
            Forecast.objects.filter(campaign=campaign, campaign__run=None).delete()
            return False
        Run.objects.get_or_create(
            campaign=campaign,
            defaults={
                "began_at": now,
                "last_contact_id": last_id,
                "replanned_at": now,
                "replanned_change": campaign.changed_at,
                "limits": fingerprint(campaign, Policy.load()),
            },
        )
        row.filter(state=Campaign.State.SCHEDULED).update(state=Campaign.State.RUNNING)
    return True


def _kept(
    members: QuerySet[Contact], campaign: Campaign, now: datetime
) -> list[tuple[int, datetime | None, int]]:
    if not campaign.exclude_unlikely:
        return list(
            members.order_by("pk").values_list("pk", "last_engaged_at", "marketing_delivered")
        )
    forecaster = Forecaster.load(campaign, now)
    return [
        (contact.pk, contact.last_engaged_at, contact.marketing_delivered)
        for contact in members.order_by("pk")
        if not forecaster.unlikely(contact)
    ]
