"""Brings what waits into line with a campaign's toggle and offer end, and with the policy."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from campaigns.models import Campaign, Policy
from campaigns.models.campaign import ending_after
from core.prepared import Prepared
from deliveries.models import Delivery, Run
from deliveries.rules import retries
from deliveries.rules.outcomes import Outcome, Position, Reason
from deliveries.sending import facts, people
from deliveries.sending.terms import Terms
from deliveries.sending.transitions import save_outcomes

CHUNK = 1000
MOST_LOOKED_AT = 10_000
# A 131049 being applied while the toggle flips goes by the old setting, unseen by the first pass.
SECOND_PASS_AFTER = timedelta(seconds=15)

BOOKMARKS = ("last_replanned_id", "replanned_at", "replanned_change", "limits", "limits_changed")
REVIVABLE = (Reason.RETRY_OFF, Reason.OFFER_ENDED, Reason.RETRIES_USED)
WAITS_ON_LIMITS = (
    *(Reason.REVIEW, Reason.COOLDOWN, Reason.RESTING),
    *(Reason.FREQUENCY_CAP, Reason.QUIET_HOURS, Reason.MESSAGING_LIMIT),
)


@Prepared
def _live(now: datetime) -> QuerySet[Campaign]:
    """Idle workers ask this every second, so it reads only what `_is_stale` needs."""
    return (
        Campaign.objects.filter(ending_after(now), run__enrolled_at__isnull=False)
        .exclude(state=Campaign.State.CANCELLED)
        .select_related("run", "number", "template")
        .only(
            *("changed_at", "own_hours", "quiet_start", "quiet_end"),
            *("template__category", "number__messaging_limit"),
            *(f"run__{name}" for name in BOOKMARKS),
        )
    )


def fingerprint(campaign: Campaign, policy: Policy) -> str:
    """All that the length of a wait depends on, other than the person."""
    limits = facts.limits_of(policy, campaign)
    return f"{limits} {campaign.template.is_marketing} {campaign.number.messaging_limit}"


def replan_next(now: datetime) -> bool:
    """Do a chunk for each campaign whose plans may be out of date, so that none waits."""
    if not (live := _live(now)):
        return False
    policy = Policy.load()
    stale = [one for one in live if _is_stale(one, one.run, fingerprint(one, policy), now)]
    for campaign in stale:
        replan_chunk(campaign.pk, now)
    return bool(stale)


@transaction.atomic
def replan_chunk(campaign_id: int, now: datetime) -> bool:
    """True while there is more to do."""
    run = Run.objects.select_for_update(no_key=True).filter(campaign=campaign_id).first()
    campaign, policy = Campaign.objects.get(pk=campaign_id), Policy.load()
    limits = fingerprint(campaign, policy)
    if run is None or not _is_stale(campaign, run, limits, now):
        return False
    if run.limits != limits:
        run.limits, run.limits_changed, run.last_replanned_id = limits, True, 0
    if not run.last_replanned_id or run.replanned_change != campaign.changed_at:
        run.last_replanned_id, run.replanned_at = 0, now
        run.replanned_change = campaign.changed_at
    new_limits = run.limits_changed

    rows = campaign.deliveries.filter(pk__gt=run.last_replanned_id).order_by("pk")
    ids, run.last_replanned_id = _next_affected(rows.exclude(offer_ends_at__lte=now), new_limits)
    deliveries = [
        delivery
        for delivery in people.locked_deliveries(ids)
        if _is_affected(delivery.outcome, delivery.reason, new_limits)
    ]
    changed = []
    for delivery, offer, person in Terms(campaign, policy).cases(deliveries, now):
        old = delivery.position
        if old.outcome is Outcome.QUEUED:
            # One that waits only for a window has no due time, and must not gain one.
            new = Position(Outcome.QUEUED, due_at=old.due_at and now)
        else:
            new = retries.plan_retry(delivery.withheld, offer, person, now)
            if not new_limits:
                new = retries.keep_wait(old, new, offer)
        if new != old:
            delivery.position = new
            changed.append(delivery)
    save_outcomes(changed)

    if not run.last_replanned_id:
        run.limits_changed = False
    run.save(update_fields=BOOKMARKS)
    return bool(run.last_replanned_id)


def _next_affected(rows: QuerySet[Delivery], new_limits: bool) -> tuple[list[int], int]:
    """A chunk's ids, and the id to go on from, which is 0 at the end."""
    ids: list[int] = []
    for seen, (pk, outcome, reason) in enumerate(
        rows.values_list("pk", "outcome", "reason")[:MOST_LOOKED_AT], 1
    ):
        if _is_affected(outcome, reason, new_limits):
            ids.append(pk)
        if len(ids) == CHUNK or seen == MOST_LOOKED_AT:
            return ids, pk
    return ids, 0


def _is_affected(outcome: str, reason: str, new_limits: bool) -> bool:
    if outcome == Outcome.QUEUED:
        return new_limits and reason in WAITS_ON_LIMITS
    return outcome == Outcome.RETRY_SCHEDULED or (
        outcome == Outcome.WITHHELD and reason in REVIVABLE
    )


def _is_stale(campaign: Campaign, run: Run, limits: str, now: datetime) -> bool:
    return bool(
        run.last_replanned_id
        or run.replanned_change != campaign.changed_at
        or run.replanned_at < campaign.changed_at + SECOND_PASS_AFTER <= now
        or run.limits != limits
    )
