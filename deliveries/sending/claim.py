"""Decides what goes next. A number's claim is one short transaction, committed before any send."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from campaigns.messages.composer import Composer
from campaigns.models import Campaign, Number, Policy
from campaigns.models.campaign import ending_after
from campaigns.numbers.connections import pause
from contacts import imports
from core import clock
from core.prepared import Prepared
from core.refusals import Refusal
from deliveries.models import Delivery, Pace
from deliveries.rules.brake import ERROR_RUN
from deliveries.sending import direct, holds, pace
from deliveries.sending.allowance import DailyLimit
from deliveries.sending.batch import SendBatch
from deliveries.sending.dispatch import Dispatch
from deliveries.sending.pace import Slots
from deliveries.sending.recording import in_flight
from deliveries.sending.threads import Senders
from deliveries.sending.unapplied import Unapplied, needs_an_admin

logger = logging.getLogger(__name__)

# A trial send that has had no answer for this long stops holding up the rest.
TRIAL_PATIENCE = timedelta(seconds=5)
# A worker that got no slot comes back this much after the one that did, in case that one is late.
STANDING_BY = timedelta(milliseconds=60)


class Due(NamedTuple):
    campaign: Campaign
    sends: bool
    window_sends: list[int]


def claim(senders: Senders) -> timedelta | None:
    """Hand the threads what may start now. Gives the wait for more, or None if nothing is due."""
    now = clock.now()
    numbers = _numbers_with_due(now)
    again: list[datetime | None] = []
    for number in numbers:
        senders.warm_up()
        # A slow number must leave threads for the others.
        room = senders.room // len(numbers)
        slots = Slots(getattr(number, "pace", Pace()), number, now, room)
        if slots.left:
            again.append(_claim_for(number, room, senders))
        elif not slots.backing_off:
            again.append(slots.more_at + STANDING_BY)
    first = min(filter(None, again), default=None)
    return first - clock.now() if first else None


def _numbers_with_due(now: datetime) -> list[Number]:
    """A first look, with no lock, made many times a second."""
    if not (waiting := {*_numbers_sending(now), *direct.numbers_with_due(now)}):
        return []
    policy = Policy.load()
    return [number for number in _numbers(waiting) if not holds.number_hold(number, now, policy)]


def _claim_for(number: Number, room: int, senders: Senders) -> datetime | None:
    try:
        with transaction.atomic():
            dispatch, found = _dispatch(number.pk, room)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        # Whatever is wrong with this number's work, the others carry on and an admin is told.
        logger.exception("Could not claim for number %s", number.pk)
        cause = str(error) if isinstance(error, Refusal) else "Reprise met an error: see its log."
        pause(number, cause, None)
        return clock.now()
    senders.submit(dispatch.jobs)
    if not found:
        return None
    return dispatch.slots.more_at + (timedelta() if dispatch.jobs else STANDING_BY)


def _dispatch(number_id: int, room: int) -> tuple[Dispatch, bool]:
    # The lock may have been a while in coming, so everything is read again behind it.
    place = pace.locked(number_id)
    now = clock.now()
    [number] = _numbers([number_id])
    slots, daily_limit = Slots(place, number, now, room), DailyLimit(number.messaging_limit, now)
    dispatch = Dispatch(number, Policy.load(), slots, daily_limit, now)
    if holds.number_hold(number, now, dispatch.policy):
        return dispatch, False
    if not slots.left:
        return dispatch, True
    if (unapplied := Unapplied.read(now)) is None:
        return dispatch, not needs_an_admin()
    dispatch.unapplied = unapplied
    found = direct.claim(dispatch)
    found |= not imports.is_taking_consent() and _claim_campaigns(dispatch)
    slots.save()
    daily_limit.save()
    return dispatch, found


def _claim_campaigns(dispatch: Dispatch) -> bool:
    ours: list[tuple[Due, SendBatch, list[Campaign]]] = []
    sooner: list[Campaign] = []
    for due in _due_campaigns(dispatch.now):
        campaign, composer = due.campaign, Composer(due.campaign)
        if composer.hold or holds.number_hold(campaign.number, dispatch.now, dispatch.policy):
            continue
        if campaign.number_id == dispatch.number.pk:
            ours.append((due, SendBatch(dispatch, campaign, composer), sooner.copy()))
        if due.sends and composer.marketing:
            sooner.append(campaign)

    # In order of priority, after the answers. Someone who has just written is at their phone now.
    for due, batch, _ in ours:
        if due.window_sends:
            batch.claim_windows(due.window_sends)
    sends = [(due.campaign, batch, rivals) for due, batch, rivals in ours if due.sends]
    _share([one for one in sends if one[0].is_triggered], dispatch)
    _share([one for one in sends if not one[0].is_triggered], dispatch)
    return bool(ours)


def _share(sends: list[tuple[Campaign, SendBatch, list[Campaign]]], dispatch: Dispatch) -> None:
    """They take turns at a whole claim, which costs no more queries than one campaign alone."""
    slots, ids = dispatch.slots, [campaign.pk for campaign, *_ in sends]
    last, offered = slots.last_served, slots.left
    first = ids.index(last) + 1 if last in ids else 0
    for campaign, batch, rivals in sends[first:] + sends[:first]:
        if not (before := slots.left):
            return
        batch.claim_due(_most_at_once(campaign, dispatch), rivals)
        # What one leaves goes to the next, but a few slots left over do not count as its turn.
        if slots.left <= offered / 2 < before:
            slots.last_served = campaign.pk


def _most_at_once(campaign: Campaign, dispatch: Dispatch) -> int:
    """A campaign starts with a few sends, so that a broken one is paused early."""
    run = campaign.run
    if run.enrolled_at is None:
        return 0
    if run.is_proven:
        return dispatch.slots.left
    recent = dispatch.now - TRIAL_PATIENCE
    theirs = [send for send in in_flight() if send.campaign_id == campaign.pk]
    return max(0, ERROR_RUN - sum(send.started_at > recent for send in theirs))


def _due_campaigns(now: datetime) -> list[Due]:
    """The offer that ends first comes first."""
    in_windows = defaultdict(list)
    for campaign_id, delivery_id in _armed(now):
        in_windows[campaign_id].append(delivery_id)
    campaigns = _campaigns_sending(now, in_windows)
    return [
        Due(one, one.first_due is not None and one.first_due <= now, in_windows[one.pk])
        for one in sorted(campaigns, key=lambda one: (_next_end(one, now), one.pk))
    ]


def _next_end(campaign: Campaign, now: datetime) -> datetime:
    """The offer end of the delivery that it would send next."""
    if campaign.is_triggered and (
        first := campaign.deliveries.filter(due_at__lte=now).order_by("due_at").first()
    ):
        return first.offer_end
    return campaign.offer_end(now)


def _sending(now: datetime, armed: Iterable[object]) -> QuerySet[Any]:
    """The campaigns with a send due, and those of `armed`, which have a window send due."""
    # The first in the index's order, not EXISTS, for which PostgreSQL may read the whole table.
    waiting = Delivery.objects.filter(campaign=OuterRef("pk"), due_at__isnull=False)
    first_due = Subquery(waiting.order_by("due_at").values("due_at")[:1])
    # A finished campaign is reopened a moment after it has something to send.
    states = [Campaign.State.RUNNING, Campaign.State.FINISHED]
    begun = Campaign.objects.filter(ending_after(now), state__in=states, run__isnull=False)
    due = Q(first_due__lte=now) | Q(pk__in=armed)
    return begun.annotate(first_due=first_due).filter(due).order_by()


@Prepared
def _numbers_sending(now: datetime) -> QuerySet[Any, int]:
    armed = Delivery.objects.window_due(now).values("campaign")
    return _sending(now, armed).values_list("number", flat=True)


@Prepared
def _campaigns_sending(now: datetime, armed: Collection[int]) -> QuerySet[Any]:
    return _sending(now, armed).select_related("number", "template", "run")


@Prepared
def _armed(now: datetime) -> QuerySet[Delivery, tuple[int, int]]:
    return Delivery.objects.window_due(now).order_by("window_due_at").values_list("campaign", "pk")


@Prepared
def _numbers(ids: Collection[int]) -> QuerySet[Number]:
    return Number.objects.filter(pk__in=ids).select_related("pace")
