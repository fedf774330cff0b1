from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum


class Action(StrEnum):
    """What Reprise does about an error."""

    WITHHOLD = "withhold"
    OPT_OUT = "opt_out"
    EXPERIMENT = "experiment"
    UNDELIVERABLE = "undeliverable"
    FAIL = "fail"  # For a cause that lies with this one person.
    BAD_REQUEST = "bad_request"  # Fail, and pause the campaign if it keeps happening.
    THROTTLE = "throttle"  # Slow the number and requeue.
    BACK_OFF = "back_off"  # The number waits; requeue.
    WAIT = "wait"  # Only this message waits.
    TRY_AGAIN = "try_again"  # Three tries, then fail.
    PAUSE_CAMPAIGN = "pause_campaign"
    PAUSE_NUMBER = "pause_number"


class Owner(StrEnum):
    """Who must act."""

    RETRY = "retry"  # Nobody: time fixes it.
    DATA = "data"  # Whoever keeps the contacts, the campaign or the template.
    ACCOUNT = "account"  # Whoever runs the Meta account.
    PERSON = "person"  # The recipient.


@dataclass(frozen=True, slots=True)
class Meaning:
    meaning: str
    advice: str
    action: Action
    owner: Owner
    wait: timedelta = timedelta()  # The least time before another try.
    credentials: bool = False  # Connecting the number again with a good token fixes it.
