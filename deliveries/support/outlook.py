"""What will and what can still happen to a delivery, asked of the rules that the workers run."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from deliveries.models import Delivery
from deliveries.rules import gate, positions, retries
from deliveries.rules.facts import Limits, Offer, Person
from deliveries.rules.outcomes import Outcome, Position, Reason
from deliveries.sending import holds, resends, windows
from deliveries.sending.terms import Terms

FAR_OFF = timedelta(days=365)


class Outlook(NamedTuple):
    # Where the gate will leave it, if it waits and nothing changes meanwhile.
    plan: Position | None = None
    # Why the whole campaign is not sending just now.
    hold: str = ""
    window_send_at: datetime | None = None
    may_resend: bool = False
    may_go_if_they_write: bool = False
    # Whether a retry would be planned, were the toggle on or the offer's end later.
    retries_would_help: bool = False
    later_end_would_help: bool = False


def outlook_of(delivery: Delivery, now: datetime) -> Outlook:
    """A delivery that is not saved stands for a person who is not in the campaign."""
    if delivery.outcome in (Outcome.DELIVERED, Outcome.ACCEPTED):
        return Outlook()
    campaign = delivery.campaign
    terms = Terms(campaign)
    [(_, offer, person)] = terms.cases([delivery], now)
    unfit = terms.unfit(delivery)

    def is_retried_under(changed: Offer) -> bool:
        if delivery.outcome != Outcome.WITHHELD or campaign.only_on_reply:
            return False
        plan = retries.plan_retry(delivery.withheld, changed, person, now)
        return bool(_through_gate(plan, delivery, changed, person, now, unfit).due_at)

    plan = None
    if delivery.is_waiting:
        plan = _through_gate(delivery.position, delivery, offer, person, now, unfit)
        if not delivery.due_at and (stop := gate.stop(offer, windows.writing(person, now), now)):
            plan = Position(Outcome.SKIPPED, stop)
    return Outlook(
        plan=plan,
        hold=holds.hold_on(campaign, now)
        or (delivery.revision_id and terms.composer(delivery).hold)
        or "",
        window_send_at=windows.coming([delivery], now).get(delivery.pk),
        may_resend=resends.is_possible(delivery, now),
        may_go_if_they_write=windows.may_go_if_they_write(delivery, now),
        retries_would_help=is_retried_under(replace(offer, retry=True)),
        # Nothing moves a triggered delivery's own end.
        later_end_would_help=is_retried_under(
            replace(offer, ends_at=delivery.offer_ends_at or now + FAR_OFF)
        ),
    )


def review_holds_until(since: datetime, now: datetime) -> datetime | None:
    """Until when a possible opt-out of that time holds marketing back, if it still does."""
    offer, person = Offer(now + FAR_OFF, Limits()), Person(review_since=since)
    wait = gate.wait(offer, person, now, heeded={Reason.REVIEW})
    return wait.until if wait else None


def _through_gate(
    position: Position,
    delivery: Delivery,
    offer: Offer,
    person: Person,
    now: datetime,
    unfit: Reason | None,
) -> Position:
    """Follow it from wait to wait, until it would go or is dropped."""
    while position.due_at:
        now = max(now, position.due_at)
        if not (verdict := gate.check(offer, person, now, unfit=unfit)):
            break
        position = positions.turned_back(position, verdict, delivery.overrides, offer)
        if isinstance(verdict, gate.Stop):
            return Position(position.outcome, verdict.reason)
        now = verdict.until
    return position
