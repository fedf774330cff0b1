"""Paging from the last row seen, which costs the same on every page of a million rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    after: int | None  # Where the next page starts, if there is one.
    is_first: bool


def keyset(
    request: HttpRequest, rows: QuerySet[Row], *, size: int = 50, order: Sequence[str] = ("pk",)
) -> Page[Row]:
    """The page that `?after=` asks for. `reprise/pager.html` draws its links.

    `order` names columns that are never null, and ends with a unique one.
    """
    after = after_id(request)
    last = None if after is None else _values_of(rows, after, order)
    if last:
        rows = rows.filter(_beyond(order, last))
    found = list(rows.order_by(*order)[: size + 1])
    return Page(found[:size], found[size - 1].pk if len(found) > size else None, not last)


def after_id(request: HttpRequest) -> int | None:
    after = request.GET.get("after", "")
    return int(after) if is_id(after) else None


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19


def _values_of(rows: QuerySet[Any], pk: int, order: Sequence[str]) -> Sequence[Any] | None:
    columns = [name.removeprefix("-") for name in order]
    if columns[0] in ("pk", "id"):
        return [pk]
    # From the whole table, as the row may have left the list since.
    values = rows.model._base_manager.filter(pk=pk).values_list(*columns).first()
    return values if values and None not in values else None


def _beyond(order: Sequence[str], last: Sequence[Any]) -> Q:
    column, way = order[0].removeprefix("-"), "lt" if order[0].startswith("-") else "gt"
    past = Q(**{f"{column}__{way}": last[0]})
    if len(last) == 1:
        return past
    # Led by a plain range on the first column, so that its index finds the page's start.
    return Q(**{f"{column}__{way}e": last[0]}) & (past | _beyond(order[1:], last[1:]))
