"""One worker's turn at one number: what it may spend, and the jobs that it has claimed."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from campaigns.models import Number, Policy
from deliveries.sending import callbacks
from deliveries.sending.allowance import DailyLimit
from deliveries.sending.jobs import AttemptRef, SendRequest
from deliveries.sending.pace import Slots
from deliveries.sending.unapplied import Unapplied
from whatsapp import payloads
from whatsapp.client import Account


@dataclass
class Dispatch:
    number: Number
    policy: Policy
    slots: Slots
    daily_limit: DailyLimit
    now: datetime
    unapplied: Unapplied = field(default_factory=Unapplied)
    jobs: list[SendRequest] = field(default_factory=list)

    @cached_property
    def account(self) -> Account:
        return self.number.account

    def add_job(
        self, ref: AttemptRef, to: str, content: dict[str, Any], slot: datetime, *, marketing: bool
    ) -> None:
        body = payloads.envelope(to, content, callbacks.tag(ref.attempt_id, slot))
        marketing_api = marketing and self.number.marketing_api
        self.jobs.append(
            SendRequest(ref, self.account, body, marketing_api, slot, self.slots.interval)
        )
