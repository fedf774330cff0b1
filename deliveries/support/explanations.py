"""What became of one delivery and what happens next, in words that staff can pass on."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from core.formatting import stamp, when
from deliveries.models import Attempt, Delivery
from deliveries.rules.outcomes import RETURNED, Outcome, Position, Reason, State
from deliveries.sending import outside
from deliveries.support import reasons
from deliveries.support.outlook import Outlook
from deliveries.support.timeline import trouble_of
from whatsapp import errors, phones

META_KEEPS_TRYING = timedelta(days=30)
NO_MORE = "It will not be sent again by itself."
IN_WINDOW = "While the offer is on, you can send it within 24 hours of their writing to you."
ARRIVED_BY = {
    "retry_1": "our first retry",
    "retry_2": "our second retry",
    "window": "we sent it again after they wrote to us, and it",
    "claim": "we sent it again when they asked for it by its link, and it",
    "resend": "we sent it again, and it",
}


class Explanation(NamedTuple):
    what: str
    next: str
    # For staff alone, so not part of the text to copy.
    advice: str = ""


def explain(
    delivery: Delivery, outlook: Outlook, attempts: Sequence[Attempt], now: datetime
) -> Explanation:
    """What happened is read from the rows. What will or can happen is only ever the outlook's."""
    name = delivery.contact.value("first_name") or "this person"
    what, then, advice = _by_outcome(delivery, attempts, name, now)
    if delivery.is_waiting:
        then = _next_send(outlook, name, now, retry=delivery.outcome == Outcome.RETRY_SCHEDULED)
        then = f"{then} {_other_tool(delivery, outlook.plan, now)}".strip()
    if outlook.hold and (outlook.window_send_at or (outlook.plan and outlook.plan.due_at)):
        resumes = "Sending is paused. It will be tried when that ends, if the offer is still on."
        return Explanation(what, resumes, outlook.hold)
    if at := outlook.window_send_at:
        did = "asked for it" if delivery.asked_with else "written to us"
        return Explanation(what, f"As {name} has {did}, we will send it {_due(at, now)}.")
    if delivery.asked_with and delivery.window_due_at and outlook.may_go_if_they_write:
        then = (
            f"As {name} has asked for it, it goes if their possible opt-out is dismissed in time."
        )
    campaign = delivery.campaign
    is_automatic = campaign.send_on_reply and not campaign.reply_words
    if then == NO_MORE and outlook.may_go_if_they_write and is_automatic:
        then = f"It may still go if {name} writes to us."
    ways = {
        "You can ask for a retry.": outlook.may_resend and delivery.outcome == Outcome.WITHHELD,
        "A marketer can turn retries on.": (
            delivery.reason == Reason.RETRY_OFF and outlook.retries_would_help
        ),
        "A marketer can move the offer's end later, which plans a retry.": (
            delivery.reason == Reason.OFFER_ENDED and outlook.later_end_would_help
        ),
        IN_WINDOW: outlook.may_go_if_they_write,
    }
    open_ways = [words for words, is_open in ways.items() if is_open]
    return Explanation(what, then, " ".join([advice, *open_ways]).strip())


def _by_outcome(
    delivery: Delivery, attempts: Sequence[Attempt], name: str, now: datetime
) -> Explanation:
    reason = delivery.reason
    because = _because(reason, name)
    advice = "" if reason in reasons.USUALLY else reasons.advice(reason)
    if reason == Reason.OFFER_ENDED and delivery.offer_ends_at:
        advice = f"This message has an offer end of its own: {stamp(delivery.offer_end)}."
    match Outcome(delivery.outcome):
        case Outcome.QUEUED:
            again = " again" if delivery.resend_of else ""
            return Explanation(f"It has not been sent{again} yet{because}.", "", advice)
        case Outcome.ACCEPTED:
            return _accepted(delivery, attempts, name, now)
        case Outcome.DELIVERED:
            return _delivered(delivery, name)
        case Outcome.RETRY_SCHEDULED:
            advice = "The number is fine, and nothing was billed. A retry may be held back too."
            return Explanation(_withheld(delivery, name), "", advice + _despite_exemption(delivery))
        case Outcome.WITHHELD:
            return Explanation(
                _withheld(delivery, name),
                f"No retry is planned{because}.",
                advice + _despite_exemption(delivery),
            )
        case Outcome.SKIPPED:
            return Explanation(f"It was not sent{because}.", NO_MORE, advice)
        case Outcome.UNKNOWN:
            sent_at, since = _last_sent(delivery, attempts, State.UNKNOWN)
            return Explanation(
                f"We sent it on {stamp(sent_at)}, but WhatsApp did not answer, so we"
                f" cannot tell whether it arrived.{since}",
                f"{NO_MORE} If WhatsApp reports on it later, that will show here.",
                "Ask the person before you resend it: they could get it twice.",
            )
        case Outcome.UNDELIVERABLE | Outcome.EXPERIMENT | Outcome.FAILED:
            meaning = errors.explain(delivery.error_code)
            advice = "" if delivery.outcome == Outcome.EXPERIMENT else meaning.advice
            return Explanation(f"It did not arrive. {meaning.meaning}", NO_MORE, advice)


def _because(reason: str | None, name: str) -> str:
    return f" because {reasons.why(reason, name)}" if reason else ""


def _next_send(outlook: Outlook, name: str, now: datetime, *, retry: bool) -> str:
    plan = outlook.plan
    if plan is None or not (plan.due_at or plan.reason):
        return "It can go only within 24 hours of their writing to us."
    if plan.due_at is None:
        return f"It is not expected to go{_because(plan.reason, name)}."
    waits = plan.reason and plan.due_at > now
    moved = f" It waits until then{_because(plan.reason, name)}." if waits else ""
    return f"We will {'try again' if retry else 'send it'} {_due(plan.due_at, now)}.{moved}"


def _other_tool(delivery: Delivery, plan: Position | None, now: datetime) -> str:
    """Says so when it is another tool's message that a delivery waits on."""
    reason = plan.reason if plan and (plan.due_at is None or plan.due_at > now) else None
    if reason not in (Reason.COOLDOWN, Reason.FREQUENCY_CAP):
        return ""
    contact = delivery.contact
    seen = outside.lately([contact], delivery.campaign.number, now).get(contact.value("phone"))
    if seen is None:
        return ""
    if reason == Reason.FREQUENCY_CAP and seen.delivered:
        return f"That counts what another of our tools sent them on {stamp(seen.delivered[-1])}."
    at, ours = seen.withheld_at, contact.last_withheld_at
    if reason == Reason.COOLDOWN and at and (ours is None or ours < at):
        return f"That message came from another of our tools, on {stamp(at)}."
    return ""


def _last_sent(
    delivery: Delivery, attempts: Sequence[Attempt], *states: State
) -> tuple[datetime | None, str]:
    """When the copy that may arrive was sent, and what became of a later one that cannot."""
    taken = [attempt for attempt in attempts if attempt.state not in RETURNED]
    open_ones = [attempt for attempt in taken if attempt.state in states]
    if not open_ones or (last := taken[-1]) == open_ones[-1]:
        return delivery.sent_at, ""
    again = f" We tried again on {stamp(last.started_at)}"
    again += "." if last.state == State.UNKNOWN else ", and that copy did not arrive."
    return open_ones[-1].started_at, f"{again} {trouble_of(last)}"


def _accepted(
    delivery: Delivery, attempts: Sequence[Attempt], name: str, now: datetime
) -> Explanation:
    sent_at, since = _last_sent(delivery, attempts, State.ACCEPTED, State.SENDING)
    what = (
        f"We sent it on {stamp(sent_at)}, and WhatsApp has not confirmed that it reached"
        f" {name}. Their phone may be off or offline, or they may have blocked us.{since}"
    )
    if sent_at and now >= sent_at + META_KEEPS_TRYING:
        return Explanation(what, "WhatsApp gives up after 30 days, so it will not arrive now.")
    return Explanation(
        what,
        "WhatsApp keeps trying for up to 30 days, so it may still arrive, even after the offer.",
        "Do not send it again: they could get it twice.",
    )


def _delivered(delivery: Delivery, name: str) -> Explanation:
    what = f"It reached {name}'s phone on {stamp(delivery.delivered_at)}."
    if by := ARRIVED_BY.get(delivery.recovered_by):
        what = f"WhatsApp held it back at first, but {by}{what.removeprefix('It')}"
    elif delivery.asked_with and delivery.window_used:
        what = f"They asked for it by its {delivery.get_asked_with_display().lower()}. {what}"
    if delivery.read_at:
        return Explanation(what, f"It was read on {stamp(delivery.read_at)}.")
    return Explanation(
        what,
        "WhatsApp has not reported it as read, though people can switch read receipts off.",
        "If they cannot find it, ask them to look in their archived chats.",
    )


def _withheld(delivery: Delivery, name: str) -> str:
    if delivery.reason == Reason.US_PAUSED:
        return "WhatsApp held this back, as it does with marketing to US numbers."
    return (
        f"WhatsApp held this back because {name} has had a lot of marketing lately,"
        " from all businesses together."
    )


def _despite_exemption(delivery: Delivery) -> str:
    countries = delivery.contact.country, delivery.campaign.number.country
    if delivery.reason == Reason.US_PAUSED or not any(map(phones.is_limit_exempt, countries)):
        return ""
    return (
        " This is unusual: Meta says that its limit is off to and from the EEA, the UK, Japan and"
        " South Korea."
    )


def _due(at: datetime | None, now: datetime) -> str:
    return f"on {when(at)}" if at and at > now else "as soon as its turn comes"
