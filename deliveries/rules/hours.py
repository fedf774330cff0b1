from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo


@dataclass(frozen=True, slots=True)
class QuietHours:
    """The part of each day, by the person's clock, in which no marketing goes."""

    start: time | None = None
    end: time | None = None

    def next_allowed(self, moment: datetime, zone: tzinfo) -> datetime:
        """The moment itself, or else the end of the quiet hours that it falls in."""
        if self.start is None or self.end is None:
            return moment
        local = moment.astimezone(zone)
        clock = local.time()
        if self.start <= self.end:
            quiet = self.start <= clock < self.end
        else:
            quiet = clock >= self.start or clock < self.end
        if not quiet:
            return moment
        day = local.date() + timedelta(days=clock >= self.end)
        # When clocks go back the end comes twice, and the first may have passed.
        ends = (datetime.combine(day, self.end.replace(fold=fold), zone) for fold in (0, 1))
        return next(end for end in (end.astimezone(UTC) for end in ends) if end > moment)

    def last_allowed(self, moment: datetime, zone: tzinfo, leaving: timedelta) -> datetime:
        """The latest time up to the moment that leaves this long before quiet hours begin."""
        if self.start is None or self.end is None:
            return moment
        local = moment.astimezone(zone)
        day = local.date() - timedelta(days=local.time() < self.end)
        opens = datetime.combine(day, self.end, zone)
        closes = datetime.combine(day + timedelta(days=self.start < self.end), self.start, zone)
        return min(moment, max(opens.astimezone(UTC), closes.astimezone(UTC) - leaving))
