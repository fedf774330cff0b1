from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from campaigns.models import Number

E = TypeVar("E", covariant=True)


@dataclass(frozen=True, slots=True)
class Arrival(Generic[E]):
    """An event, with when it came and the numbers that it may speak for."""

    event: E
    numbers: Sequence[Number]
    received_at: datetime
