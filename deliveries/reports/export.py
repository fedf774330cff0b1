"""A row for each of a campaign's people."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from campaigns.models import Campaign
from deliveries.models import Delivery
from deliveries.reports.summary import shown_reason
from deliveries.sending import holds

HEADER = (
    *("phone", "name", "outcome", "reason", "error_code", "attempts"),
    *("next_attempt_at", "delivered_at", "read_at"),
)
_COLUMNS = (
    *("pk", "contact__phone", "contact__name", "outcome", "reason", "error_code", "requests"),
    *("due_at", "window_due_at", "delivered_at", "read_at"),
)
CHUNK = 2000


def rows(
    campaign: Campaign, deliveries: QuerySet[Delivery] | None = None
) -> Iterator[tuple[object, ...]]:
    now = timezone.now()
    held, ends_at = bool(holds.hold_on(campaign, now)), campaign.offer_end(now)
    wanted = campaign.deliveries.all() if deliveries is None else deliveries
    columns, last = wanted.order_by("pk").values_list(*_COLUMNS), 0
    # A page at a time, so that a slow download holds no transaction open.
    while chunk := list(columns.filter(pk__gt=last)[:CHUNK]):
        last = chunk[-1][0]
        for _, phone, name, outcome, reason, code, requests, due, window, delivered, read in chunk:
            next_at = min((at for at in (due, window) if at and at < ends_at), default=None)
            yield (
                *(phone, name or None, outcome, shown_reason(outcome, reason, held=held) or None),
                *(code, requests, _iso(next_at), _iso(delivered), _iso(read)),
            )


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
