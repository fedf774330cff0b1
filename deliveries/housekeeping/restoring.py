"""A backup does not know what was sent after it was taken."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q

from campaigns import states
from campaigns.models import Campaign
from campaigns.models.campaign import ending_after
from core import clock
from core.bulk import chunks, insert_rows, read_ids
from core.outbox import queue
from core.outbox.models import Endpoint
from deliveries.inbox import applying
from deliveries.models import Attempt, Delivery, Heartbeat
from deliveries.rules import retries
from deliveries.rules.facts import WINDOW
from deliveries.rules.outcomes import SENT, Kind, Outcome, Position, Reason, State
from deliveries.runs import enrolment, releasing, replanning, stops, winding_up
from deliveries.sending import matching, windows
from deliveries.sending.terms import has_expired
from deliveries.sending.transitions import save_outcomes
from deliveries.triggers import entries

CHUNK = 1000
ATTEMPT_FIELDS = (
    *("delivery", "campaign", "contact", "number", "template", "kind", "retry", "marketing"),
    *("started_at", "state", "unanswered", "error_detail"),
)
MAY_HAVE_RUN = (
    "This workspace was restored from a backup, which does not know whether this campaign has gone"
    " out since. Whoever had it then would get it again."
)
MAY_HAVE_POSTED = (
    "This workspace was restored from a backup. Enter the missing opt-outs and erasures first, and"
    " expect some events that the receiver has had before."
)


def after_restore(backed_up_at: datetime) -> int:
    """Mark as `unknown` whatever could have gone since. Gives how many."""
    queue.switch_off(Endpoint.objects.all(), MAY_HAVE_POSTED, clock.now())
    # One paused before its start may have been resumed since, so it is enrolled like the rest.
    held = Campaign.objects.filter(state=Campaign.State.PAUSED, run=None)
    held.filter(starts_at__lte=clock.now()).update(paused_at=clock.now())
    # First what the lost workspace did next, by its clock, with all that the backup holds.
    while (
        applying.apply_batch(backed_up_at)
        or stops.follow_ledger()
        or matching.adopt_strays(backed_up_at)
        or releasing.release_next(backed_up_at)
        or replanning.replan_next(backed_up_at)
        or winding_up.wind_up_next(backed_up_at)
        or enrolment.enrol_next(clock.now())
        or entries.enrol_entered(backed_up_at)
    ):
        pass
    now = clock.now()
    live = Campaign.objects.exclude(state=Campaign.State.CANCELLED).filter(
        ending_after(backed_up_at) | Q(state=Campaign.State.DRAFT)
    )
    with transaction.atomic():
        Heartbeat.objects.all().delete()
        Attempt.objects.filter(due_at__isnull=False).update(
            state=State.DROPPED, reason=Reason.CANCELLED, due_at=None
        )
        # These have no deliveries to mark for the people whom they may have reached.
        unlisted = live.filter(Q(run=None, starts_at__gt=now) | Q(only_on_reply=True))
        unlisted = unlisted.exclude(state=Campaign.State.DRAFT)
        reason = f"{MAY_HAVE_RUN} Resume it if you know that nobody did."
        for campaign in unlisted.exclude(state=Campaign.State.PAUSED):
            states.announce_pause(campaign.pk, reason)
        unlisted.update(state=Campaign.State.PAUSED, paused_at=now, pause_reason=reason)
        live.filter(state=Campaign.State.DRAFT).update(pause_reason=MAY_HAVE_RUN)
        return sum(_doubt(campaign, backed_up_at, now) for campaign in live)


def _doubt(campaign: Campaign, since: datetime, now: datetime) -> int:
    unsent = campaign.deliveries.exclude(outcome__in=SENT)
    count = 0
    for ids in chunks(read_ids(unsent, "pk"), CHUNK):
        doubts = [
            (delivery, kind)
            for delivery in Delivery.objects.filter(pk__in=ids).select_related("contact")
            if (kind := _could_have_gone_as(delivery, campaign, since, now))
        ]
        _give_up_on(doubts, campaign, now)
        count += len(doubts)
    return count


def _could_have_gone_as(
    delivery: Delivery, campaign: Campaign, since: datetime, now: datetime
) -> Kind | None:
    """A due time or a pause proves nothing: only the rules that no setting lowers do."""
    if delivery.held_out or delivery.closed or delivery.duplicate:
        return None
    if delivery.cancel_event_at or has_expired(delivery, since):
        return None
    if delivery.offer_starts_at and delivery.offer_starts_at > now:  # No setting moves its delay.
        return None
    if delivery.due_at and (delivery.outcome == Outcome.QUEUED or delivery.due_at <= now):
        return delivery.next_kind
    if delivery.outcome == Outcome.RETRY_SCHEDULED or (
        delivery.outcome == Outcome.WITHHELD and delivery.reason in replanning.REVIVABLE
    ):
        one_is_left = delivery.retries < retries.MOST_RETRIES
        # The timing may have been changed since, and under spread a second retry waits only a day.
        at = delivery.withheld_at
        if one_is_left and at and at + retries.MINIMUM_WAIT <= now:
            return Kind.RETRY
    wrote_at = delivery.contact.last_wrote_at
    was_open = wrote_at and wrote_at + WINDOW > since
    automatic = campaign.send_on_reply or campaign.only_on_reply
    if delivery.window_due_at or ((automatic or was_open) and windows.is_eligible(delivery)):
        return Kind.WINDOW
    return None


def _give_up_on(doubts: list[tuple[Delivery, Kind]], campaign: Campaign, now: datetime) -> None:
    """Give each an unanswered attempt, so that our cap and the retry rules allow for it."""
    attempts, marketing = [], campaign.template.is_marketing
    for delivery, kind in doubts:
        delivery.sent_at = min(delivery.due_at or delivery.window_due_at or now, now)
        delivery.marketing = marketing
        delivery.position, delivery.window_due_at = Position(Outcome.UNKNOWN), None
        attempts.append(
            (
                *(delivery.pk, campaign.pk, delivery.contact_id, campaign.number_id),
                *(campaign.template_id, kind, delivery.retries + 1 if kind is Kind.RETRY else 0),
                *(marketing, delivery.sent_at, State.UNKNOWN, True, releasing.DETAIL),
            )
        )
    insert_rows(Attempt, ATTEMPT_FIELDS, attempts)
    save_outcomes([delivery for delivery, _ in doubts], "window_due_at", "sent_at", "marketing")
