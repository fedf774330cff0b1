"""The words that the rules, the tables and the reports share."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import TextChoices


class Outcome(TextChoices):
    """Where one person stands in one campaign. Each has exactly one."""

    QUEUED = "queued", "Queued"
    ACCEPTED = "accepted", "Accepted"
    DELIVERED = "delivered", "Delivered"
    RETRY_SCHEDULED = "retry_scheduled", "Retry scheduled"
    WITHHELD = "withheld", "Withheld"
    UNDELIVERABLE = "undeliverable", "Undeliverable"
    EXPERIMENT = "experiment", "In Meta's experiment"
    FAILED = "failed", "Failed"
    SKIPPED = "skipped", "Skipped"
    UNKNOWN = "unknown", "Unknown"


WAITING = (Outcome.QUEUED, Outcome.RETRY_SCHEDULED)
# The person has the message, or may yet get it.
SENT = (Outcome.ACCEPTED, Outcome.DELIVERED, Outcome.UNKNOWN)
RESENDABLE = (Outcome.FAILED, Outcome.UNDELIVERABLE, Outcome.UNKNOWN)


class Reason(TextChoices):
    CANCELLED = "cancelled", "The campaign was cancelled"
    OFFER_ENDED = "offer_ended", "The offer ended first"
    OPTED_OUT = "opted_out", "Opted out"
    NO_CONSENT = "no_consent", "No recorded opt-in"
    NUMBER_CHANGED = "number_changed", "They have left this phone number"
    INACTIVE = "inactive", "Inactive, and the policy leaves those out"
    HOLDOUT = "holdout", "In the holdout group"
    CONVERTED = "converted", "Already took up the offer"
    UNDELIVERABLE = "undeliverable", "The number cannot receive messages"
    US_PAUSED = "us_paused", "Meta has paused marketing to US numbers"
    MISSING_VALUE = "missing_value", "A variable has no value"
    TOO_LONG = "too_long", "The filled-in text is too long"
    WINDOW_CLOSED = "window_closed", "Their 24-hour window closed"

    PAUSED = "paused", "Sending is paused"
    REVIEW = "review", "A possible opt-out awaits review"
    COOLDOWN = "cooldown", "Withheld in the last 24 hours"
    RESTING = "resting", "Resting after three withheld campaigns"
    FREQUENCY_CAP = "frequency_cap", "Had another of our messages lately"
    QUIET_HOURS = "quiet_hours", "Quiet hours where they are"
    MESSAGING_LIMIT = "messaging_limit", "The daily messaging limit is used up"
    THROTTLED = "throttled", "WhatsApp is busy or out of reach"

    RETRIES_USED = "retries_used", "All retries are used"
    RETRY_OFF = "retry_off", "Retries are off"


# The outcomes that leave a person unreached, each with the reasons that do. None is any reason.
UNREACHED: dict[str, tuple[Reason, ...] | None] = {
    Outcome.EXPERIMENT: None,
    Outcome.UNDELIVERABLE: None,
    Outcome.SKIPPED: (Reason.US_PAUSED,),
    Outcome.WITHHELD: (Reason.US_PAUSED, Reason.RETRIES_USED, Reason.RETRY_OFF, Reason.OFFER_ENDED),
}


def is_unreached(outcome: str, reason: str | None) -> bool:
    """Has WhatsApp kept the offer from them for good? Whether they still want it is not asked."""
    reasons = UNREACHED.get(outcome, ())
    return reasons is None or reason in reasons


def reason_label(outcome: str, reason: str, *, offer_is_on: bool) -> str:
    """A stored reason in words. A retry is given up as `offer_ended` before the offer does end."""
    if offer_is_on and (outcome, reason) == (Outcome.WITHHELD, Reason.OFFER_ENDED):
        return "The next retry would not fit"
    return str(Reason(reason).label) if reason else ""


class Kind(TextChoices):
    """Why an attempt is made."""

    FIRST = "first", "First send"
    RETRY = "retry", "Retry"
    WINDOW = "window", "Window send"
    CLAIM = "claim", "Claimed by link"
    RESEND = "resend", "Resent by staff"
    # The rest belong to no delivery, and so to no report.
    CONFIRMATION = "confirmation", "Automatic reply"
    REPLY = "reply", "Staff reply"
    ONE_OFF = "one_off", "One-off template"
    TEST = "test", "Test send"


# A claim is a window send that is counted apart.
WINDOW_SENDS = (Kind.WINDOW, Kind.CLAIM)


class State(TextChoices):
    """What became of one attempt."""

    QUEUED = "queued", "Queued"
    DROPPED = "dropped", "Not sent"
    SENDING = "sending", "Being sent"
    ACCEPTED = "accepted", "Accepted"
    DELIVERED = "delivered", "Delivered"
    WITHHELD = "withheld", "Withheld"
    UNDELIVERABLE = "undeliverable", "Undeliverable"
    EXPERIMENT = "experiment", "In Meta's experiment"
    OPTED_OUT = "opted_out", "Stopped marketing in WhatsApp"
    FAILED = "failed", "Failed"
    UNKNOWN = "unknown", "No answer"
    NOT_SENT = "not_sent", "No connection"
    THROTTLED = "throttled", "Throttled"
    GLITCH = "glitch", "Passing error"
    PAUSED = "paused", "Account or template problem"


MAY_ARRIVE = (State.SENDING, State.ACCEPTED, State.DELIVERED, State.UNKNOWN)
# Provably not delivered, and nothing to do with the person: it goes again and uses up no retry.
RETURNED = (State.NOT_SENT, State.THROTTLED, State.GLITCH, State.PAUSED)


@dataclass(frozen=True, slots=True)
class Position:
    """A delivery's outcome, the reason for it, and when it is next due if it waits."""

    outcome: Outcome
    reason: Reason | None = None
    due_at: datetime | None = None
