"""How the marketing that other apps send from our numbers fares, as far as Meta shows it to us."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import DateTimeField, Exists, Func, OuterRef

from deliveries.models import OutsideMessage

PERIOD = timedelta(days=30)


class OutsideFigures(NamedTuple):
    """Messages, not people."""

    delivered: int
    withheld: int
    # Of the withheld, those that the other app followed with more marketing within 24 hours.
    sent_again: int

    @property
    def settled(self) -> int:
        return self.delivered + self.withheld


class DayAfter(Func):
    """On SQLite, Django adds a duration by calling Python for each row."""

    template = "(%(expressions)s + interval '24 hours')"
    output_field = DateTimeField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="datetime(%(expressions)s, '+24 hours')")


def outside_figures(now: datetime) -> OutsideFigures:
    theirs = OutsideMessage.objects.exclude(pk__in=OutsideMessage.objects.maybe_ours())
    recent = theirs.filter(sent_at__gt=now - PERIOD)
    too_soon = theirs.filter(
        person=OuterRef("person"),
        marketing=True,
        sent_at__gt=OuterRef("sent_at"),
        sent_at__lt=DayAfter(OuterRef("withheld_at")),
    )
    return OutsideFigures(
        delivered=recent.filter(marketing=True, delivered_at__isnull=False).count(),
        withheld=recent.withheld().count(),
        sent_again=recent.withheld().filter(Exists(too_soon)).count(),
    )
