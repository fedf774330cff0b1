"""What became of one delivery and what happens next, in words that staff can pass on."""

from datetime import datetime, timedelta
from typing import NamedTuple

from core.formatting import stamp, when
from deliveries.models import Delivery
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.support import reasons
from whatsapp import errors, phones

META_KEEPS_TRYING = timedelta(days=30)
NO_MORE = "It will not be sent again by itself."
ARRIVED_BY = {
    "retry_1": "our first retry",
    "retry_2": "our second retry",
    "window": "we sent it again after they wrote to us, and it",
    "resend": "we sent it again, and it",
}


class Explanation(NamedTuple):
    what: str
    next: str
    # For staff alone, so not part of the text to copy.
    advice: str = ""


def explain(delivery: Delivery, now: datetime, hold: str = "") -> Explanation:
    """`hold` is why the whole campaign is not sending just now, if it is not."""
    name = delivery.contact.value("first_name") or "this person"
    found = _by_outcome(delivery, name, now)
    if hold and (delivery.is_waiting or delivery.window_due_at):
        resumes = "Sending is paused. It will be tried when that ends, if the offer is still on."
        return Explanation(found.what, resumes, hold)
    if delivery.window_due_at:
        again = f"As {name} has written to us, we will send it {_due(delivery.window_due_at, now)}."
        return Explanation(found.what, again)
    return found


def _by_outcome(delivery: Delivery, name: str, now: datetime) -> Explanation:
    reason = delivery.reason
    because = f" because {reasons.why(reason, name)}" if reason else ""
    match Outcome(delivery.outcome):
        case Outcome.QUEUED:
            again = " again" if delivery.resend_of else ""
            return Explanation(
                f"It has not been sent{again} yet{because}.",
                _next_send(delivery, now),
                reasons.advice(reason),
            )
        case Outcome.ACCEPTED:
            return _accepted(delivery, name, now)
        case Outcome.DELIVERED:
            return _delivered(delivery, name)
        case Outcome.RETRY_SCHEDULED:
            moved = f" It waits until then{because}." if reason else ""
            return Explanation(
                _withheld(delivery, name),
                f"We will try again {_due(delivery.due_at, now)}.{moved}",
                "The number is fine, and nothing was billed. A retry may be held back too."
                + _despite_exemption(delivery),
            )
        case Outcome.WITHHELD:
            return Explanation(
                _withheld(delivery, name),
                f"No retry is planned{because}.",
                (reasons.advice(reason) + _despite_exemption(delivery)).strip(),
            )
        case Outcome.SKIPPED:
            return Explanation(f"It was not sent{because}.", NO_MORE, reasons.advice(reason))
        case Outcome.UNKNOWN:
            return Explanation(
                f"We sent it on {stamp(delivery.sent_at)}, but WhatsApp did not answer, so we"
                " cannot tell whether it arrived.",
                f"{NO_MORE} If WhatsApp reports on it later, that will show here.",
                "Ask the person before you resend it: they could get it twice.",
            )
        case Outcome.UNDELIVERABLE | Outcome.EXPERIMENT | Outcome.FAILED:
            meaning = errors.explain(delivery.error_code)
            return Explanation(f"It did not arrive. {meaning.meaning}", NO_MORE, meaning.advice)


def _next_send(delivery: Delivery, now: datetime) -> str:
    if delivery.due_at is None:
        return "It can go only within 24 hours of their writing to us."
    ends_at = delivery.campaign.offer_end(now)
    if max(delivery.due_at, now) >= ends_at:
        return f"The offer ends first, on {when(ends_at)}, so it is not expected to go."
    return f"We will send it {_due(delivery.due_at, now)}."


def _accepted(delivery: Delivery, name: str, now: datetime) -> Explanation:
    what = (
        f"We sent it on {stamp(delivery.sent_at)}, and WhatsApp has not confirmed that it reached"
        f" {name}. Their phone may be off or offline, or they may have blocked us."
    )
    if delivery.sent_at and now >= delivery.sent_at + META_KEEPS_TRYING:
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
