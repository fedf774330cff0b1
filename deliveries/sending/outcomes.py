"""What an attempt's receipts mean for its delivery, and for the person's others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from campaigns.models import Campaign
from campaigns.models.campaign import ending_after
from contacts.models import Contact
from core.bulk import Snapshot
from core.outbox.publishing import noting_endpoints
from core.prepared import Prepared
from deliveries.models import Attempt, Delivery
from deliveries.rules import positions, retries
from deliveries.rules.outcomes import (
    MAY_ARRIVE,
    RETURNED,
    SENT,
    WINDOW_SENDS,
    Kind,
    Outcome,
    Reason,
    State,
)
from deliveries.rules.positions import AttemptSummary
from deliveries.rules.statuses import Receipt
from deliveries.sending import windows
from deliveries.sending.terms import Terms, has_expired
from deliveries.sending.transitions import save_outcomes
from whatsapp.errors import explain

SUMMARY_FIELDS = (
    *("error_code", "requests", "retries", "sent_at", "withheld_at", "delivered_at", "read_at"),
    *("recovered_by", "billable", "window_due_at", "window_used", "retry_asked", "resend_of"),
    "replied_at",
)


@dataclass(frozen=True, slots=True)
class AttemptChange:
    """An attempt that has just had a receipt, and what was known of it until then."""

    attempt: Attempt
    before: Receipt
    was: State

    @property
    def is_new_failure(self) -> bool:
        # A code can mean something else once the response says that the message was held.
        receipt = self.attempt.receipt
        return bool(receipt.failure) and (receipt.failure, receipt.held) != (
            self.before.failure,
            self.before.held,
        )


@Prepared
def _deliveries(ids: Set[int]) -> QuerySet[Delivery]:
    return noting_endpoints(Delivery.objects.filter(pk__in=ids))


def move(
    changes: Sequence[AttemptChange],
    attempts: Iterable[Attempt],
    contacts: dict[int, Contact],
    now: datetime,
) -> None:
    # Meta taking a message that was in flight changes nothing above the attempt.
    changes = [c for c in changes if (c.was, c.attempt.state) != (State.SENDING, State.ACCEPTED)]
    delivery_ids = {change.attempt.delivery_id for change in changes if change.attempt.delivery_id}
    if not delivery_ids:
        return
    deliveries = _deliveries(delivery_ids)
    snapshot = Snapshot(deliveries, SUMMARY_FIELDS)
    moved = {change.attempt.pk for change in changes if change.attempt.state != change.was}
    history: defaultdict[int | None, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        history[attempt.delivery_id].append(attempt)

    undecided: defaultdict[int, list[tuple[Delivery, list[AttemptSummary]]]] = defaultdict(list)
    for delivery in deliveries:
        own = history[delivery.pk]
        summaries = sum_up(delivery, own)
        position = positions.settled(summaries)
        # An older attempt matters only where it bears on whether the message got through.
        older_matters = any(attempt.pk in moved for attempt in own) and (
            delivery.outcome in SENT or (position is not None and position.outcome in SENT)
        )
        if own[-1].pk not in moved and not older_matters:
            continue
        _forget_spent_overrides(delivery, summaries[-1])
        if position:
            delivery.position = position
        else:
            delivery.contact = contacts[delivery.contact_id]
            undecided[delivery.campaign_id].append((delivery, summaries))

    for campaign in Campaign.objects.filter(pk__in=undecided).select_related("number"):
        batch = undecided[campaign.pk]
        cases = Terms(campaign).cases([delivery for delivery, _ in batch], now)
        for (_, summaries), (delivery, offer, person) in zip(batch, cases, strict=True):
            overrides = delivery.overrides
            delivery.position = positions.after_attempts(summaries, overrides, offer, person, now)
            if summaries[-1].kind in WINDOW_SENDS and summaries[-1].state in RETURNED:
                delivery.window_due_at = now + positions.back_off(summaries)
    save_outcomes(deliveries, *snapshot.changed_fields())


def _summary(attempt: Attempt) -> AttemptSummary:
    kind, state = Kind(attempt.kind), State(attempt.state)
    if state is State.THROTTLED:
        return AttemptSummary(kind, state, attempt.failed_at, explain(attempt.error_code).wait)
    return AttemptSummary(kind, state, attempt.failed_at)


def _forget_spent_overrides(delivery: Delivery, last: AttemptSummary) -> None:
    delivery.window_due_at = None
    if last.state is State.WITHHELD:
        delivery.retry_asked = False
    if last.kind is not Kind.RESEND:
        delivery.resend_of = ""


def sum_up(delivery: Delivery, attempts: Sequence[Attempt]) -> list[AttemptSummary]:
    """Work out the delivery's figures again. It has no attempt if a release took its only one."""
    if not attempts:
        delivery.sent_at = delivery.replied_at = None
        return []
    summaries = [_summary(attempt) for attempt in attempts]
    taken = [attempt for attempt in attempts if attempt.state not in RETURNED]
    withheld = [attempt for attempt in taken if attempt.state == State.WITHHELD]
    arrived = [attempt for attempt in taken if attempt.delivered_at]
    recovered = [attempt for attempt in arrived if withheld and attempt.pk > withheld[0].pk]

    delivery.requests = sum(attempt.state != State.NOT_SENT for attempt in attempts)
    delivery.retries = positions.retries_made(summaries)
    delivery.sent_at = taken[-1].started_at if taken else None
    delivery.withheld_at = max((a.failed_at for a in withheld if a.failed_at), default=None)
    delivery.delivered_at = min((a.delivered_at for a in arrived if a.delivered_at), default=None)
    delivery.read_at = min((a.read_at for a in arrived if a.read_at), default=None)
    delivery.recovered_by = recovered[0].round if recovered else ""
    delivery.billable = any(not attempt.free for attempt in arrived)
    if not any(attempt.state in MAY_ARRIVE for attempt in attempts):
        delivery.replied_at = None  # What they wrote was no answer to a message that never came.
    delivery.window_used = any(attempt.kind in WINDOW_SENDS for attempt in taken)
    # A throttled retry is still a withheld delivery, so it keeps the code that says so.
    telling = attempts[-1] if attempts[-1].state == State.GLITCH else (taken or attempts)[-1]
    delivery.error_code = None if arrived else telling.error_code
    return summaries


def reconsider_waits(changes: Sequence[AttemptChange], now: datetime) -> None:
    """Wake what waited on a message that turns out not to arrive, or not to have been withheld."""
    # A throttled one is about to go again, so what waits behind it stays there.
    not_arriving = set(State) - {*MAY_ARRIVE, State.THROTTLED, State.NOT_SENT}
    contact_ids = {
        change.attempt.contact_id
        for change in changes
        if (change.was in MAY_ARRIVE and change.attempt.state in not_arriving)
        or (change.was is State.WITHHELD and change.attempt.state != State.WITHHELD)
    }
    if contact_ids := contact_ids - {None}:
        wake(contact_ids, now)


def wake(contact_ids: Iterable[int | None], now: datetime) -> None:
    """Have the gate look again at what waits because of these people's other messages."""
    reasons = (Reason.FREQUENCY_CAP, Reason.COOLDOWN, Reason.RESTING)
    waiting = Delivery.objects.filter(contact__in=contact_ids, reason__in=reasons)
    waiting.filter(outcome=Outcome.QUEUED, due_at__gt=now).update(due_at=now)


def replan_other_retries(
    changes: Sequence[AttemptChange], contacts: dict[int, Contact], now: datetime
) -> None:
    """One message starts or ends the cooldown, resting or our cap for a person's other retries."""
    moved: defaultdict[int, set[int | None]] = defaultdict(set)
    for change in changes:
        contact = contacts.get(change.attempt.contact_id or 0)
        if contact and contact.last_withheld_at and change.attempt.state != change.was:
            moved[contact.pk].add(change.attempt.delivery_id)
    if moved:
        replan_retries(moved, contacts, now)


def replan_retries(
    moved: Mapping[int, Set[int | None]], contacts: dict[int, Contact], now: datetime
) -> None:
    """`moved` has the deliveries with news, for each person. One is not planned for its own."""
    # By person alone, or SQLite may read all that a campaign has withheld.
    theirs = Delivery.objects.filter(contact__in=moved, withheld_at__isnull=False)
    by_campaign: defaultdict[int, list[Delivery]] = defaultdict(list)
    for delivery in theirs.filter(Q(due_at__isnull=False) | Q(reason=Reason.OFFER_ENDED)):
        is_retry = delivery.outcome in (Outcome.RETRY_SCHEDULED, Outcome.WITHHELD)
        if (
            is_retry
            and not has_expired(delivery, now)
            and moved[delivery.contact_id] != {delivery.pk}
        ):
            delivery.contact = contacts[delivery.contact_id]
            by_campaign[delivery.campaign_id].append(delivery)

    live = Campaign.objects.filter(ending_after(now), pk__in=by_campaign)
    for campaign in live.exclude(state=Campaign.State.CANCELLED).select_related("number"):
        deliveries = by_campaign[campaign.pk]
        for delivery, offer, person in Terms(campaign).cases(deliveries, now):
            plan = retries.plan_retry(delivery.withheld, offer, person, now)
            delivery.position = retries.keep_wait(delivery.position, plan, offer)
        save_outcomes(deliveries)


def offer_again_in_windows(
    changes: Sequence[AttemptChange], contacts: dict[int, Contact], now: datetime
) -> None:
    """Someone's message can reach us ahead of the 131049 that came before it."""
    for attempt in (change.attempt for change in changes):
        contact = contacts.get(attempt.contact_id or 0)
        wrote_at = contact and contact.last_wrote_at
        if (
            contact
            and attempt.state == State.WITHHELD
            and wrote_at
            and wrote_at > attempt.started_at
        ):
            windows.arm([contact], attempt.number_id, now)
