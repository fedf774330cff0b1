"""Sends that staff ask for. They wait their turn and pass the gate like any other."""

from copy import copy
from datetime import datetime

from django.db import transaction

from contacts.models import Contact
from core import audit, clock
from core.refusals import Refusal
from deliveries.models import Delivery
from deliveries.rules import gate, positions, retries
from deliveries.rules.facts import Offer, Person
from deliveries.rules.outcomes import RESENDABLE, Outcome, Position, Reason
from deliveries.sending import holds, people
from deliveries.sending.terms import Terms
from deliveries.sending.transitions import save_outcomes

NOT_RESENDABLE = {
    Outcome.QUEUED: "It is already queued.",
    Outcome.RETRY_SCHEDULED: "A retry is already planned.",
    Outcome.ACCEPTED: "WhatsApp has it and may still deliver it, so a second would be a double.",
    Outcome.DELIVERED: "It was delivered.",
    Outcome.EXPERIMENT: "Meta holds this person out of marketing, so it would fail again.",
    Outcome.SKIPPED: "A sending rule, or their own choice, ruled it out.",
}


@transaction.atomic
def ask(delivery: Delivery, actor: audit.Actor, *, accept_risk: bool = False) -> Position:
    """Queue it again, and say when it will go and what it waits for."""
    now, requests_seen = clock.now(), delivery.requests
    [delivery] = people.locked_deliveries([delivery.pk])
    outcome = Outcome(delivery.outcome)
    position = _plan(delivery, now, accept_risk=accept_risk)
    if delivery.requests != requests_seen:
        raise Refusal("It has only just been sent again.")
    save_outcomes([delivery], "resend_of", "retry_asked")
    audit.log(actor, delivery, f"Asked to send again (it was {outcome.label.lower()}).")
    if holds.hold_on(delivery.campaign, now):
        return Position(position.outcome, Reason.PAUSED, position.due_at)
    return position


def is_possible(delivery: Delivery, now: datetime) -> bool:
    try:
        _plan(copy(delivery), now, accept_risk=True)
    except Refusal:
        return False
    return True


def _plan(delivery: Delivery, now: datetime, *, accept_risk: bool) -> Position:
    """Move the delivery to where the resend puts it, without saving."""
    outcome, campaign = Outcome(delivery.outcome), delivery.campaign
    if outcome in NOT_RESENDABLE:
        raise Refusal(NOT_RESENDABLE[outcome])
    if outcome is Outcome.UNKNOWN and not accept_risk:
        raise Refusal(
            "The first message may have arrived. Confirm that a second is worth the risk."
        )

    terms = Terms(campaign)
    [(_, offer, person)] = terms.cases([delivery], now)
    if reason := gate.stop(offer, person, now) or terms.unfit(delivery):
        raise _stopped(reason)
    if outcome in RESENDABLE:
        delivery.resend_of, position = outcome, Position(Outcome.QUEUED, due_at=now)
    else:
        delivery.retry_asked = True
        position = retries.plan_retry(delivery.withheld, offer, person, now)
    delivery.position = position = _after_waits(position, delivery, offer, person, now)
    return position


@transaction.atomic
def clear_undeliverable(contact: Contact, actor: audit.Actor) -> None:
    contact = people.locked([contact.pk])[contact.pk]
    contact.undeliverable_cleared_at = clock.now()
    contact.undeliverable_streak, contact.last_undeliverable_at = 0, None
    contact.save(
        update_fields=["undeliverable_cleared_at", "undeliverable_streak", "last_undeliverable_at"]
    )
    audit.log(actor, contact, "Cleared the undeliverable mark.")


def _after_waits(
    position: Position, delivery: Delivery, offer: Offer, person: Person, now: datetime
) -> Position:
    if position.due_at and (verdict := gate.check(offer, person, position.due_at)):
        position = positions.turned_back(position, verdict, delivery.overrides, offer)
    if position.due_at is None or position.due_at >= offer.ends_at:
        gave_up = position.reason if position.due_at is None else None
        raise _stopped(gave_up or Reason.OFFER_ENDED)
    if position.reason is None and position.due_at > now:
        return Position(position.outcome, Reason.COOLDOWN, position.due_at)
    return position


def _stopped(reason: Reason) -> Refusal:
    if reason is Reason.OFFER_ENDED:
        return Refusal("It cannot be sent again: the offer ends before it could go.")
    return Refusal(f"It cannot be sent again. {reason.label}.")
