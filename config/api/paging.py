"""Pages go by key, so the last is as quick as the first, and new rows shift nothing."""

from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from django.db.models import QuerySet
from ninja import Field, Schema
from ninja.errors import ValidationError

Row = TypeVar("Row")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str = Field(
        "", pattern=r"^([0-9]{1,17}(-[0-9]{1,17}){0,2})?$", description="The last `next_cursor`."
    )

    def place(self, *start: int) -> tuple[int, ...]:
        """The numbers in the cursor, or `start` on the first page."""
        place = tuple(map(int, self.cursor.split("-"))) if self.cursor else start
        if len(place) != len(start):
            message = "This cursor comes from another list."
            raise ValidationError([{"loc": ("query", "cursor"), "msg": message}])
        return place

    def take(self, ordered: QuerySet[Any, Row]) -> tuple[list[Row], bool]:
        """One page of rows, and whether more follow."""
        rows = list(ordered[: self.limit + 1])
        return rows[: self.limit], len(rows) > self.limit


def cursor(*place: int) -> str:
    return "-".join(map(str, place))


def to_ticks(moment: datetime) -> int:
    return max((moment - _EPOCH) // _TICK, 0)


def from_ticks(ticks: int) -> datetime:
    return _EPOCH + ticks * _TICK
