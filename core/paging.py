"""Paging by id, which costs the same on the last page of a million rows as on the first."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    after: int | None  # Where the next page starts, if there is one.
    is_first: bool


def keyset(
    request: HttpRequest, rows: QuerySet[Row], *, size: int = 50, newest_first: bool = False
) -> Page[Row]:
    """The page that `?after=` asks for. `reprise/pager.html` draws its links."""
    after = after_id(request)
    if after is not None:
        rows = rows.filter(pk__lt=after) if newest_first else rows.filter(pk__gt=after)
    found = list(rows.order_by("-pk" if newest_first else "pk")[: size + 1])
    return Page(found[:size], found[size - 1].pk if len(found) > size else None, after is None)


def after_id(request: HttpRequest) -> int | None:
    after = request.GET.get("after", "")
    return int(after) if after.isascii() and after.isdigit() and len(after) < 19 else None
