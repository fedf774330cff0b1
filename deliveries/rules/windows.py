"""Which deliveries may go while the person's 24-hour window is open."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import TextChoices

from deliveries.rules.facts import WINDOW
from deliveries.rules.outcomes import Outcome, Position, Reason, is_unreached

# People often write in bursts, and the last line may be "stop".
LULL = timedelta(minutes=5)


class Ask(TextChoices):
    """How a person asks for an offer."""

    WORD = "word", "Reply word"
    CLAIM = "claim", "Claim link"


def may_go_when_asked(position: Position, ask: str) -> bool:
    if ask == Ask.WORD and position.outcome is Outcome.SKIPPED:
        return True  # What stopped it when they last asked may have been put right.
    return may_go_in_window(position) or is_unreached(position.outcome, position.reason)


def may_go_in_window(position: Position) -> bool:
    match position.outcome:
        case Outcome.RETRY_SCHEDULED | Outcome.EXPERIMENT:
            return True
        case Outcome.WITHHELD:
            return position.reason not in (Reason.OPTED_OUT, Reason.CANCELLED, Reason.CONVERTED)
        case Outcome.SKIPPED:
            return position.reason in (Reason.US_PAUSED, Reason.WINDOW_CLOSED)
        case Outcome.QUEUED:
            enrolled_by_writing = position.due_at is None
            return enrolled_by_writing or position.reason in (Reason.COOLDOWN, Reason.RESTING)
    return False


def window_opened_at(wrote_at: Iterable[datetime]) -> datetime | None:
    """The start of the latest window. A message inside a window only extends it."""
    opened = None
    for at in sorted(wrote_at, reverse=True):
        if opened and at + WINDOW <= opened:
            break
        opened = at
    return opened
