"""How the marketing that other apps send from our numbers fares, as far as Meta shows it to us."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from deliveries.models import OutsideMessage
from deliveries.rules.gate import COOLDOWN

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


def outside_figures(now: datetime) -> OutsideFigures:
    theirs = OutsideMessage.objects.exclude(pk__in=OutsideMessage.objects.maybe_ours())
    recent = theirs.filter(sent_at__gt=now - PERIOD)
    too_soon = theirs.filter(
        person=OuterRef("person"),
        marketing=True,
        sent_at__gt=OuterRef("sent_at"),
        sent_at__lt=OuterRef("withheld_at") + COOLDOWN,
    )
    return OutsideFigures(
        delivered=recent.filter(marketing=True, delivered_at__isnull=False).count(),
        withheld=recent.withheld().count(),
        sent_again=recent.withheld().filter(Exists(too_soon)).count(),
    )
