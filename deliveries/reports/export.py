"""A row for each of a campaign's people."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import F, QuerySet

from campaigns.models import Campaign
from core import clock
from core.bulk import read_rows
from core.downloads import Table
from deliveries.models import Delivery
from deliveries.reports.summary import reason_in_words, shown_reason
from deliveries.rules.outcomes import Outcome
from deliveries.sending import holds
from whatsapp import errors

HEADER = (
    *("phone", "name", "outcome", "reason", "error_code", "attempts"),
    *("next_attempt_at", "delivered_at", "read_at"),
)
_COLUMNS = (
    *("contact__phone", "contact__name", "outcome", "reason", "error_code", "requests"),
    *("due_at", "window_due_at", "delivered_at", "read_at"),
)
CHUNK = 2000
# On a page's spreadsheet, each of these codes has its words in the next column.
CODES = ("outcome", "reason", "error_code")


def rows(
    campaign: Campaign, deliveries: QuerySet[Delivery] | None = None
) -> Iterator[tuple[object, ...]]:
    wanted = campaign.deliveries.all() if deliveries is None else deliveries
    for row in _rows(campaign, wanted):
        yield tuple(v.isoformat() if isinstance(v, datetime) else v for v in row)


def page_table(format: str, *, with_campaign: bool) -> Table:
    header = []
    for name in HEADER:
        header += [name, f"{name}_in_words"] if name in CODES and format != "jsonl" else [name]
    header += ["campaign"] * with_campaign
    return Table(header, partial(page_rows, header=header))


def page_rows(ids: Sequence[int], header: list[str]) -> Iterator[list[object]]:
    deliveries = Delivery.objects.filter(pk__in=ids)
    for campaign in Campaign.objects.filter(pk__in=deliveries.values("campaign")):
        # `+ 0` keeps SQLite on the ids. By the campaign's index, it would read all of its people.
        its = deliveries.alias(of=F("campaign_id") + 0).filter(of=campaign.pk)
        for row in _rows(campaign, its):
            values: dict[str, Any] = dict(zip(HEADER, row, strict=True), campaign=campaign.slug)
            outcome, reason, code = (values[name] for name in CODES)
            values["outcome_in_words"] = Outcome(outcome).label
            values["reason_in_words"] = reason and reason_in_words(campaign, outcome, reason)
            values["error_code_in_words"] = None if code is None else errors.explain(code).meaning
            yield [values[name] for name in header]


def _rows(campaign: Campaign, deliveries: QuerySet[Delivery]) -> Iterator[tuple[object, ...]]:
    now = clock.now()
    held, ends_at = bool(holds.hold_on(campaign, now)), campaign.offer_end(now)
    # A page at a time, so that a slow download holds no transaction open.
    for row in read_rows(deliveries, _COLUMNS, CHUNK):
        phone, name, outcome, reason, code, requests, due, window, delivered, read = row
        next_at = min((at for at in (due, window) if at and at < ends_at), default=None)
        yield (
            *(phone, name or None, outcome, shown_reason(outcome, reason, held=held) or None),
            *(code, requests),
            *(at and at.replace(microsecond=0) for at in (next_at, delivered, read)),
        )
