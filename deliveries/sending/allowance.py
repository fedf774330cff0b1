"""The portfolio's limit of people in a moving 24 hours. Meta does not say how much is left."""

from datetime import datetime, timedelta

from django.db.models import Count, Min

from deliveries.models import Allowance, Attempt
from deliveries.rules.outcomes import State

DAY = timedelta(hours=24)
COUNT_EVERY = timedelta(minutes=1)
COUNT_WHEN_FULL_EVERY = timedelta(seconds=5)
# Places free up one by one. Waking a whole campaign for each would rewrite it without end.
LEAST_WAIT = timedelta(minutes=10)
COUNTED = (State.SENDING, State.ACCEPTED, State.DELIVERED, State.UNKNOWN)


class Tally:
    """Counted afresh now and then, and kept up by hand in between. Use it in a transaction."""

    def __init__(self, limit: int | None, now: datetime) -> None:
        self._limit, self._now = limit, now
        self._row = Allowance.objects.select_for_update().get_or_create(pk=1)[0] if limit else None
        self._changed = False
        if self._row:
            age = abs(now - self._row.counted_at) if self._row.counted_at else DAY
            if age >= (COUNT_WHEN_FULL_EVERY if self.frees_at else COUNT_EVERY):
                self._row.used, self._row.frees_at = count(now)
                self._row.counted_at, self._changed = now, True

    @property
    def frees_at(self) -> datetime | None:
        """None while there is room."""
        if not (self._row and self._limit) or self._row.used < self._limit:
            return None
        return max(self._row.frees_at or self._now, self._now + LEAST_WAIT)

    def add_one(self) -> None:
        if self._row:
            self._row.used += 1
            self._changed = True

    def save(self) -> None:
        if self._row and self._changed:
            self._row.save()


def count(now: datetime) -> tuple[int, datetime]:
    """How many people count toward the limit, and when the first of them stops counting."""
    recent = Attempt.objects.filter(
        started_at__gt=now - DAY, state__in=COUNTED, in_window=False, template__isnull=False
    )
    found = recent.aggregate(people=Count("contact", distinct=True), first=Min("started_at"))
    return found["people"], (found["first"] or now) + DAY
