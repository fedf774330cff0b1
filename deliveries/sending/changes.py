from dataclasses import dataclass

from deliveries.models import Attempt
from deliveries.rules.outcomes import State
from deliveries.rules.statuses import Receipt


@dataclass(frozen=True, slots=True)
class AttemptChange:
    """An attempt that has just had a receipt, and what was known of it until then."""

    attempt: Attempt
    before: Receipt
    was: State

    @property
    def is_new_failure(self) -> bool:
        # A code can mean something else once the response says that the message was held.
        receipt = self.attempt.receipt
        return bool(receipt.failure) and (receipt.failure, receipt.held) != (
            self.before.failure,
            self.before.held,
        )
