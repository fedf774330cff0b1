"""Assumptions about how long a person's cap lasts. Meta publishes nothing on this.

Each one turns a draw between 0 and 1 into the time from a withheld message until the cap lifts.
"""

import math
from collections.abc import Callable
from datetime import timedelta

Duration = Callable[[float], timedelta]

LONGEST = timedelta(days=60)


def daily(chance: float) -> Duration:
    """However long it has lasted, the cap lifts within the next 24 hours with this chance."""
    if not 0 < chance < 1:
        raise ValueError("The daily chance must be more than 0 and less than 1.")
    return lambda draw: timedelta(days=min(math.log(1 - draw, 1 - chance), LONGEST.days))


def between(shortest_hours: float, longest_hours: float) -> Duration:
    return lambda draw: timedelta(hours=shortest_hours + draw * (longest_hours - shortest_hours))


def stubborn(share: float, others: Duration) -> Duration:
    """This share of caps outlasts any offer; the rest lift as `others` says."""
    return lambda draw: LONGEST if draw < share else others((draw - share) / (1 - share))
