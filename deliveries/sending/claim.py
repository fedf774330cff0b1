"""Decides what goes next. A number's claim is one short transaction, committed before any send."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from campaigns.composer import Composer
from campaigns.models import Campaign, Number, Policy
from deliveries import holds
from deliveries.models import Attempt, Delivery, Pace, Webhook
from deliveries.rules.outcomes import State
from deliveries.sending import direct, pace
from deliveries.sending.allowance import Tally
from deliveries.sending.batch import Batch
from deliveries.sending.faults import ERROR_RUN
from deliveries.sending.pace import Slots
from deliveries.sending.threads import Senders
from deliveries.sending.turn import Turn
from optouts.models import Notice

# A trial send that has had no answer for this long stops holding up the rest.
TRIAL_PATIENCE = timedelta(seconds=5)
LONGEST_BACKLOG = timedelta(seconds=10)


class Due(NamedTuple):
    campaign: Campaign
    sends: bool
    window_sends: bool


def claim(senders: Senders) -> bool:
    """Hand the threads what may start now. True if anything is due, even if it must wait."""
    now = timezone.now()
    waiting = {due.campaign.number_id for due in _due_campaigns(now)} | direct.numbers_with_due(now)
    if not waiting:
        return False
    policy, paces = Policy.load(), Pace.objects.in_bulk(waiting)
    numbers = [
        number
        for number in Number.objects.filter(pk__in=waiting)
        if not holds.number_hold(number, now, policy)
    ]
    busy = False
    for number in numbers:
        senders.warm_up()
        # A slow number must leave threads for the others.
        room = senders.room // len(numbers)
        slots = Slots(paces.get(number.pk, Pace()), number, now, room)
        if slots.left:
            with transaction.atomic():
                turn, found = _take_turn(number.pk, room)
            senders.submit(turn.jobs)
            busy |= found
        else:
            busy |= not slots.backing_off
    return busy


def _take_turn(number_id: int, room: int) -> tuple[Turn, bool]:
    # The lock may have been a while in coming, so everything is read again behind it.
    place = pace.locked(number_id)
    now = timezone.now()
    number = Number.objects.get(pk=number_id)
    slots, tally = Slots(place, number, now, room), Tally(number.messaging_limit, now)
    turn = Turn(number, Policy.load(), slots, tally, now)
    if holds.number_hold(number, now, turn.policy):
        return turn, False
    if not slots.left or _news_comes_first(now):
        return turn, True
    found = direct.claim(turn)
    found |= _claim_campaigns(turn)
    slots.save()
    tally.save()
    return turn, found


def _news_comes_first(now: datetime) -> bool:
    """A STOP that we hold is never overtaken. Nor is a backlog, which may call off a retry."""
    waiting = Webhook.objects.filter(done_at=None)
    oldest = waiting.order_by("pk").values_list("received_at", flat=True).first()
    if oldest and (oldest < now - LONGEST_BACKLOG or waiting.filter(urgent=True).exists()):
        return True
    return Notice.objects.exists()


def _claim_campaigns(turn: Turn) -> bool:
    ours: list[tuple[Due, Batch, list[Campaign]]] = []
    sooner: list[Campaign] = []
    for due in _due_campaigns(turn.now):
        campaign, composer = due.campaign, Composer(due.campaign)
        if composer.hold or holds.number_hold(campaign.number, turn.now, turn.policy):
            continue
        if campaign.number_id == turn.number.pk:
            ours.append((due, Batch(turn, campaign, composer), sooner.copy()))
        if due.sends and composer.marketing:
            sooner.append(campaign)

    # Someone who has just written is looking at their phone now.
    for due, batch, _ in ours:
        if due.window_sends:
            batch.claim_windows()
    for due, batch, rivals in ours:
        if due.sends and turn.slots.left:
            batch.claim_due(_most_at_once(due.campaign, turn), rivals)
            if not turn.slots.left or due.campaign.deliveries.filter(due_at__lte=turn.now).exists():
                break  # A later offer waits until this one has gone.
    return bool(ours)


def _most_at_once(campaign: Campaign, turn: Turn) -> int:
    """A campaign starts with a few sends, so that a broken one is paused early."""
    run = campaign.run
    if run.enrolled_at is None:
        return 0
    if run.proven_at and not (campaign.resumed_at and run.proven_at < campaign.resumed_at):
        return turn.slots.left
    in_flight = Attempt.objects.filter(
        campaign=campaign, state=State.SENDING, started_at__gt=turn.now - TRIAL_PATIENCE
    )
    return max(0, ERROR_RUN - in_flight.count())


def _due_campaigns(now: datetime) -> list[Due]:
    """The offer that ends first comes first."""
    own = Delivery.objects.filter(campaign=OuterRef("pk"))
    in_windows = Delivery.objects.filter(window_due_at__lte=now).values("campaign")
    campaigns = (
        Campaign.objects.filter(
            # A finished campaign is reopened a moment after it has something to send.
            state__in=[Campaign.State.RUNNING, Campaign.State.FINISHED],
            offer_ends_at__gt=now,
            run__isnull=False,
        )
        .annotate(
            sends_due=Exists(own.filter(due_at__lte=now)), window_sends_due=Q(pk__in=in_windows)
        )
        .filter(Q(sends_due=True) | Q(window_sends_due=True))
        .select_related("number", "template", "run")
        .order_by("offer_ends_at", "pk")
    )
    return [Due(one, one.sends_due, one.window_sends_due) for one in campaigns]
