"""Meta's daily messaging limit, counted by us since Meta does not say how much is left."""

from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, Q, QuerySet

from deliveries.models import Allowance, Attempt
from deliveries.rules.outcomes import MAY_ARRIVE, State

DAY = timedelta(hours=24)
COUNT_EVERY = timedelta(minutes=1)
COUNT_WHEN_FULL_EVERY = timedelta(seconds=5)
# Places free up one by one. Waking a whole campaign for each would rewrite it without end.
LEAST_WAIT = timedelta(minutes=10)
ANSWERED_WITHIN = timedelta(seconds=30)


class DailyLimit:
    """Counted afresh now and then, and kept up by hand in between. Use it in a transaction."""

    def __init__(self, limit: int | None, now: datetime) -> None:
        self._limit, self._now, self._changed = limit, now, False
        self._row = Allowance.objects.select_for_update().get_or_create(pk=1)[0] if limit else None
        if row := self._row:
            age = abs(now - row.counted_at) if row.counted_at else DAY
            if self.in_doubt or age >= (COUNT_WHEN_FULL_EVERY if self._is_full else COUNT_EVERY):
                row.used, row.frees_at = count(now)
                row.counted_at, self._changed = now, True

    @property
    def _is_full(self) -> bool:
        return bool(self._row and self._limit and self._row.used >= self._limit)

    @property
    def in_doubt(self) -> bool:
        """It looks full, but sends in flight may yet be refused and give their places back."""
        return self._is_full and self.frees_at is None

    @property
    def frees_at(self) -> datetime | None:
        """When to try again, if it is known to be full."""
        if not (self._row and self._is_full and self._row.frees_at):
            return None
        return max(self._row.frees_at, self._now + LEAST_WAIT)

    def add_one(self) -> None:
        if self._row:
            self._row.used += 1
            self._row.frees_at, self._changed = None, True

    def save(self) -> None:
        if self._row and self._changed:
            self._row.save()


def count(now: datetime) -> tuple[int, datetime | None]:
    """How many people count toward the limit, and when one may stop counting, if we can tell."""
    people, first, sending, accepted = (
        _counting(now)
        .aggregate(
            people=Count("contact", distinct=True),
            first=Min("started_at", default=now),
            sending=Max("started_at", filter=Q(state=State.SENDING), default=now - DAY),
            accepted=Max("started_at", filter=Q(state=State.ACCEPTED), default=now - DAY),
        )
        .values()
    )
    if sending > now - ANSWERED_WITHIN:
        return people, None
    # One that was accepted a moment ago may still be withheld, which gives its place back.
    return people, now if accepted > now - LEAST_WAIT else first + DAY


def last_counted(now: datetime) -> dict[int, datetime]:
    """By contact id, when each of those people was last sent to."""
    people = _counting(now).exclude(contact=None)
    return dict(people.values_list("contact").annotate(Max("started_at")))


def _counting(now: datetime) -> QuerySet[Attempt]:
    return Attempt.objects.filter(
        started_at__gt=now - DAY, state__in=MAY_ARRIVE, in_window=False, template__isnull=False
    )
