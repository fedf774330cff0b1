"""A row for each of a campaign's people."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import F, QuerySet

from campaigns.claims import claim_link
from campaigns.models import Campaign
from contacts import limits
from contacts.models import Contact
from core import clock
from core.bulk import read_rows
from core.downloads import ExportTable
from deliveries.models import Delivery
from deliveries.reports.summary import reason_in_words, shown_reason
from deliveries.reports.unreached import unreached
from deliveries.rules.outcomes import Outcome
from deliveries.sending import holds
from spreadsheets.columns.headers import FIELD_PREFIX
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
    for row, _ in _rows(campaign, wanted):
        yield tuple(map(_plain, row))


def lines_by_id(ids: Sequence[int]) -> dict[int, dict[str, object]]:
    """These deliveries' lines, each with its campaign and its claim link."""
    lines = {}
    for campaign, its in _by_campaign(ids):
        for row, link, pk in _rows(campaign, its, "id"):
            more = {"campaign": campaign.slug, "claim_link": link}
            lines[pk] = dict(zip(HEADER, map(_plain, row), strict=True), **more)
    return lines


def unreached_table(campaign: Campaign, format: str) -> tuple[list[str], Iterator[list[object]]]:
    """With what an SMS or email tool needs: each person's fields, and the claim link."""
    deliveries = campaign.deliveries.filter(unreached())
    header, fields = [*HEADER, "claim_link"], _field_columns(deliveries, format)
    lines = (
        [*map(_plain, row), link, *_field_cells(theirs, fields)]
        for row, link, theirs in _rows(campaign, deliveries, "contact__fields")
    )
    return [*header, *_field_header(fields, header)], lines


def unreached_page_table(
    format: str, deliveries: QuerySet[Delivery], *, with_campaign: bool
) -> ExportTable:
    header = [*page_table(format, with_campaign=with_campaign).header, "claim_link"]
    fields = _field_columns(deliveries, format)
    rows = partial(page_rows, header=header, fields=fields)
    return ExportTable([*header, *_field_header(fields, header)], rows)


def page_table(format: str, *, with_campaign: bool) -> ExportTable:
    header = []
    for name in HEADER:
        header += [name, f"{name}_in_words"] if name in CODES and format != "jsonl" else [name]
    header += ["campaign"] * with_campaign
    return ExportTable(header, partial(page_rows, header=header))


def page_rows(
    ids: Sequence[int], header: list[str], fields: Sequence[str] | None = ()
) -> Iterator[list[object]]:
    for campaign, its in _by_campaign(ids):
        for row, link, theirs in _rows(campaign, its, "contact__fields"):
            values: dict[str, Any] = dict(zip(HEADER, row, strict=True), campaign=campaign.slug)
            outcome, reason, code = (values[name] for name in CODES)
            values["outcome_in_words"] = Outcome(outcome).label
            values["reason_in_words"] = reason and reason_in_words(campaign, outcome, reason)
            values["error_code_in_words"] = None if code is None else errors.explain(code).meaning
            values["claim_link"] = link
            yield [*(values[name] for name in header), *_field_cells(theirs, fields)]


def _by_campaign(ids: Sequence[int]) -> Iterator[tuple[Campaign, QuerySet[Delivery]]]:
    deliveries = Delivery.objects.filter(pk__in=ids)
    for campaign in Campaign.objects.filter(pk__in=deliveries.values("campaign")):
        # `+ 0` keeps SQLite on the ids. By the campaign's index, it would read all of its people.
        yield campaign, deliveries.alias(of=F("campaign_id") + 0).filter(of=campaign.pk)


def _field_columns(deliveries: QuerySet[Delivery], format: str) -> list[str] | None:
    """The fields that get a column each. JSON has them as one value, which None stands for."""
    if format == "jsonl":
        return None
    return limits.field_names(Contact.objects.filter(pk__in=deliveries.values("contact")))


def _field_header(fields: Sequence[str] | None, others: Sequence[str]) -> list[str]:
    if fields is None:
        return ["fields"]
    return [FIELD_PREFIX + name if name in others else name for name in fields]


def _field_cells(theirs: dict[str, str], fields: Sequence[str] | None) -> list[object]:
    return [theirs] if fields is None else [theirs.get(name) for name in fields]


def _plain(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else value


def _rows(
    campaign: Campaign, deliveries: QuerySet[Delivery], *more: str
) -> Iterator[tuple[Any, ...]]:
    """Each one's values for `HEADER`, then its claim link, then any `more` of its columns.

    A triggered delivery has no link once its own offer is over, as that would bring nothing.
    """
    link, now = claim_link(campaign) or None, clock.now()
    held = bool(holds.hold_on(campaign, now))
    # A page at a time, so that a slow download holds no transaction open.
    for own_end, *row in read_rows(deliveries, ("offer_ends_at", *_COLUMNS, *more), CHUNK):
        phone, name, outcome, reason, code, requests, due, window, delivered, read, *rest = row
        ends = [end for end in (own_end, campaign.offer_ends_at) if end]
        next_at = min(
            (at for at in (due, window) if at and all(at < end for end in ends)), default=None
        )
        line = (
            *(phone, name or None, outcome, shown_reason(outcome, reason, held=held) or None),
            *(code, requests),
            *(at and at.replace(microsecond=0) for at in (next_at, delivered, read)),
        )
        yield line, None if own_end and own_end <= now else link, *rest
