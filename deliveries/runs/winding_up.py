"""Ends what still waits in a campaign that is over, and keeps each campaign's state true."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from campaigns import states
from campaigns.models import Campaign
from campaigns.models.campaign import TRIGGERED, ending_after
from core.prepared import Prepared
from deliveries.models import Delivery
from deliveries.rules import positions
from deliveries.rules.outcomes import WAITING, Outcome, Position, Reason
from deliveries.sending import holds, people
from deliveries.sending.recording import in_flight
from deliveries.sending.transitions import save_outcomes

CHUNK = 1000

# Each is shaped to read only its own small index, on either database.
_WAITING = Delivery.objects.filter(outcome__in=WAITING).order_by("outcome", "reason")
_FIRST_WAITING = Subquery(_WAITING.filter(campaign=OuterRef("pk")).values("pk")[:1])
_ARMED = Delivery.objects.filter(window_due_at__isnull=False).order_by("window_due_at")
_CAMPAIGNS = Campaign.objects.annotate(first_waiting=_FIRST_WAITING)
_armed = Prepared(lambda: _ARMED.values_list("pk", "campaign"))


def wind_up_next(now: datetime) -> bool:
    """Do a chunk for each campaign, so that a small one does not wait for a large one."""
    ids = _over(now, {campaign_id for _, campaign_id in _armed()})
    return sum(wind_up_chunk(pk, now) for pk in ids) + _expire(now) > 0


@Prepared
def _over(now: datetime, armed: Collection[int]) -> QuerySet[Any, int]:
    over = Q(state=Campaign.State.CANCELLED) | Q(offer_ends_at__lte=now)
    waits = Q(first_waiting__isnull=False) | Q(pk__in=armed)
    return _CAMPAIGNS.filter(over, waits).values_list("pk", flat=True)


@Prepared
def _expired(now: datetime, *, most: int) -> QuerySet[Delivery, int]:
    over = Delivery.objects.filter(offer_ends_at__lte=now, due_at__isnull=False)
    return over.order_by("offer_ends_at").values_list("pk", flat=True)[:most]


def _expire(now: datetime) -> bool:
    """A triggered delivery's own offer ends, though its campaign goes on."""
    if not (ids := _expired(now, most=CHUNK)):
        return False
    with transaction.atomic():
        deliveries = people.locked_deliveries(ids)
        for campaign in Campaign.objects.filter(pk__in={one.campaign_id for one in deliveries}):
            _end([one for one in deliveries if one.campaign_id == campaign.pk], campaign, now)
    return True


@transaction.atomic
def wind_up_chunk(campaign_id: int, now: datetime) -> bool:
    """True if it found anything that waits."""
    campaign = Campaign.objects.get(pk=campaign_id)
    cancelled = campaign.state == Campaign.State.CANCELLED
    if not cancelled and now < campaign.offer_end(now):
        return False
    ids = list(_WAITING.filter(campaign=campaign).values_list("pk", flat=True)[:CHUNK])
    ids = ids or [pk for pk, of in _armed() if of == campaign_id][:CHUNK]
    _end(people.locked_deliveries(ids), campaign, now)
    return bool(ids)


def _end(deliveries: list[Delivery], campaign: Campaign, now: datetime) -> None:
    cancelled = campaign.state == Campaign.State.CANCELLED
    reason = Reason.CANCELLED if cancelled else Reason.OFFER_ENDED
    held = bool(holds.hold_on(campaign, now))
    for delivery in deliveries:
        delivery.window_due_at = None
        if delivery.is_waiting:
            position = delivery.position
            if held and position.outcome is Outcome.QUEUED:
                position = Position(Outcome.QUEUED, Reason.PAUSED)
            delivery.position = positions.dropped(position, reason, delivery.overrides)
    save_outcomes(deliveries, "window_due_at")


def update_states(now: datetime) -> bool:
    """Finish each campaign in which nothing waits, and reopen one in which something does."""
    sending = {send.campaign_id for send in in_flight()}
    done, again = [], []
    for one in _standings(now):
        listens = one.listens and (one.offer_ends_at is None or one.offer_ends_at > now)
        busy = one.first_waiting or one.pk in sending or listens
        if one.state == Campaign.State.FINISHED and busy:
            again.append(one.pk)
        elif one.state == Campaign.State.RUNNING and one.run__enrolled_at and not busy:
            done.append(one.pk)
    return _move(done, Campaign.State.RUNNING, Campaign.State.FINISHED, now) | _move(
        again, Campaign.State.FINISHED, Campaign.State.RUNNING, None
    )


@Prepared
def _standings(now: datetime) -> QuerySet[Any, Any]:
    may_reopen = Q(ending_after(now), state=Campaign.State.FINISHED)
    campaigns = _CAMPAIGNS.filter(Q(state=Campaign.State.RUNNING) | may_reopen).order_by()
    return campaigns.annotate(listens=TRIGGERED | Q(only_on_reply=True)).values_list(
        "pk", "state", "listens", "offer_ends_at", "run__enrolled_at", "first_waiting", named=True
    )


def _move(ids: list[int], old: str, new: str, finished_at: datetime | None) -> bool:
    if not ids:
        return False
    with transaction.atomic():
        # The state is tested again under the row's lock, so a pause in between is never undone.
        still = Campaign.objects.filter(pk__in=ids, state=old).select_for_update(no_key=True)
        moved = list(still.order_by("pk").values_list("pk", flat=True))
        Campaign.objects.filter(pk__in=moved).update(state=new, finished_at=finished_at)
        if new == Campaign.State.FINISHED:
            for campaign_id in moved:
                states.announce_finish(campaign_id)
    return bool(moved)
