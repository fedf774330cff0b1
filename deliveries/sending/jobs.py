"""What passes between the claim, the threads and the recording of answers."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from whatsapp.client import Account
from whatsapp.results import Result


class AttemptRef(NamedTuple):
    """An attempt, with the rows to lock and load before it may change."""

    attempt_id: int
    delivery_id: int | None
    contact_id: int | None


@dataclass(frozen=True, slots=True)
class SendRequest:
    ref: AttemptRef
    account: Account
    body: dict[str, Any]
    marketing_api: bool
    slot: datetime
    interval: timedelta


class SendResult(NamedTuple):
    ref: AttemptRef
    result: Result
