"""What to tell the person themselves. It names no tag, campaign or setting of ours."""

from datetime import datetime

from core.formatting import stamp, when
from deliveries.models import Delivery
from deliveries.rules.outcomes import Outcome, Reason
from deliveries.support.explanations import META_KEEPS_TRYING
from deliveries.support.outlook import Outlook

NOT_SENT = "We have not sent you this message."
NOT_KNOWN = "We no longer have a record of what we sent you."
US_PAUSE = "WhatsApp does not deliver marketing messages to US numbers at present"
# The other reasons are our own business.
BECAUSE: dict[str, str] = {
    Reason.OPTED_OUT: "you had asked not to get these messages",
    Reason.NO_CONSENT: "we have no record that you agreed to get them",
    Reason.NUMBER_CHANGED: "WhatsApp told us that your number had changed",
    Reason.UNDELIVERABLE: "our last messages could not reach your number",
    Reason.CONVERTED: "you had already taken up the offer",
    Reason.FREQUENCY_CAP: "we limit how often we write to you",
    Reason.US_PAUSED: US_PAUSE,
}


def for_customer(delivery: Delivery, outlook: Outlook, now: datetime) -> str:
    """Its times are in their own zone."""
    return f"{_what_happened(delivery, now)} {_what_follows(delivery, outlook, now)}".strip()


def _what_happened(delivery: Delivery, now: datetime) -> str:
    zone, sent_at = delivery.contact.zone, delivery.sent_at
    tried = f"We tried to send you a message{f' on {stamp(sent_at, zone)}' if sent_at else ''}"
    match Outcome(delivery.outcome):
        case Outcome.QUEUED:
            return "Our message to you is waiting to be sent."
        case Outcome.SKIPPED:
            why = BECAUSE.get(delivery.reason)
            return f"We did not send you this message, because {why}." if why else NOT_SENT
        case Outcome.DELIVERED:
            return (
                f"Our message reached your phone on {stamp(delivery.delivered_at, zone)}."
                " If you cannot find it, please look in your archived chats."
            )
        case Outcome.ACCEPTED if sent_at and now < sent_at + META_KEEPS_TRYING:
            return f"{tried}, and WhatsApp has not yet confirmed it. It may still reach you."
        case Outcome.ACCEPTED | Outcome.UNKNOWN:
            return f"{tried}, but WhatsApp has not told us whether it arrived. Did you get it?"
        case Outcome.WITHHELD if delivery.reason == Reason.US_PAUSED:
            return f"{tried}, but {US_PAUSE}."
        case Outcome.WITHHELD | Outcome.RETRY_SCHEDULED:
            return (
                f"{tried}, but WhatsApp held it back. It limits how much marketing each person"
                " gets from all businesses together. Nothing is wrong with your number."
            )
        case Outcome.EXPERIMENT:
            return f"{tried}, but WhatsApp is not passing marketing messages on to you at present."
        case Outcome.UNDELIVERABLE:
            return (
                f"{tried}, but WhatsApp could not deliver it. Please check that we have the right"
                " number, and that your WhatsApp is up to date."
            )
        case Outcome.FAILED:
            return f"{tried}, but it did not go through. We are sorry about that."


def _what_follows(delivery: Delivery, outlook: Outlook, now: datetime) -> str:
    planned = outlook.plan.due_at if delivery.is_waiting and outlook.plan else None
    at = outlook.window_send_at or planned
    if at is None or outlook.hold:
        return ""
    verb = "try again" if delivery.sent_at else "send it"
    return f"We will {verb} {f'on {when(at, delivery.contact.zone)}' if at > now else 'soon'}."
