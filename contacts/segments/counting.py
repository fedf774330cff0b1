"""How many are in a segment: exactly if that is quick, and otherwise from a sample of everyone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from contacts.models import Contact
from contacts.models.conditions import FIELD, Group
from contacts.models.fields import FieldCondition, FieldOperator
from core.bulk import read_ids
from core.formatting import people
from core.time_limit import TooSlow, time_limit

T = TypeVar("T")

SECONDS = 0.4
# For one of several questions that a page asks.
BRIEFLY = 0.15
DRAWN = 10_000
SHOWN = 8
# One id from each stretch of ids. The golden ratio places it, so that the draw keeps step with no
# pattern in an imported file, as every nth id would.
_DRAW = """
    WITH RECURSIVE stretch(n) AS (
        SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM stretch WHERE n < %s
    )
    SELECT %s + n * %s + n * 1327217885 %% 2147483648 * %s / 2147483648 FROM stretch
"""


@dataclass(frozen=True)
class Size:
    found: int
    one_in: int = 1  # How many contacts each one that was looked at stands for.

    @property
    def is_estimate(self) -> bool:
        return self.one_in > 1

    @property
    def total(self) -> int:
        """An estimate keeps two digits, as the rest would be noise."""
        total = self.found * self.one_in
        return round(total, 2 - len(str(total))) if self.is_estimate else total

    def __str__(self) -> str:
        if not self.is_estimate:
            return people(self.total)
        # With none found, there are more than three times the step only once in twenty.
        return f"About {people(self.total)}" if self.found else f"Under {people(3 * self.one_in)}"


class Unread(NamedTuple):
    """The values of a compared field that are no amount, or no date."""

    test: FieldCondition
    size: Size
    example: str


class SegmentPreview(NamedTuple):
    size: Size
    sample: list[Contact]
    unread: list[Unread]


def size(members: QuerySet[Contact], seconds: float = SECONDS) -> Size:
    return _in_time(members, lambda among, one_in: Size(among.count(), one_in), seconds)


def some(members: QuerySet[Contact], most: int) -> list[Contact]:
    """The first few or, if those are slow to find, any that the sample has."""
    return _in_time(members, lambda among, _: list(among[:most]))


def is_surely_empty(members: QuerySet[Contact]) -> bool:
    return _in_time(members, lambda among, one_in: one_in == 1 and not among.exists(), BRIEFLY)


def sampled(members: QuerySet[Contact]) -> tuple[Sequence[int], int]:
    """The ids of those in the sample of everyone, and how many contacts each stands for."""
    drawn, one_in = _draw()
    return read_ids(members.filter(drawn).order_by("pk"), "pk"), one_in


def preview(group: Group, now: datetime, *, exactly: bool = False) -> SegmentPreview:
    where, comparisons = group.as_filter(now), _comparisons(group)

    def look(among: QuerySet[Contact], one_in: int) -> SegmentPreview:
        members = among.filter(where)
        newest = members.order_by("-pk").values_list("pk", flat=True)
        # One pass either way. A draw is read whole to be sorted, so all its ids cost no more.
        ids = list(newest if one_in > 1 else newest[:SHOWN])
        found = len(ids)
        if one_in == 1 and found == SHOWN:
            found += members.filter(pk__lt=ids[-1]).count()
        sample = list(Contact.objects.filter(pk__in=ids[:SHOWN]).order_by("-pk"))
        unread = []
        for test in comparisons:
            theirs = among.filter(test.unread())
            if first := theirs.first():
                total = Size(theirs.filter(pk__gte=first.pk).count(), one_in)
                unread.append(Unread(test, total, str(first.fields[test.field])))
        return SegmentPreview(Size(found, one_in), sample, unread)

    everyone = Contact.objects.all()
    return look(everyone, 1) if exactly else _in_time(everyone, look)


def _in_time(
    contacts: QuerySet[Contact],
    look: Callable[[QuerySet[Contact], int], T],
    seconds: float = SECONDS,
) -> T:
    drawn, one_in = _draw()
    if one_in > 1:
        with suppress(TooSlow), time_limit(seconds):
            return look(contacts, 1)
    return look(contacts.filter(drawn), one_in)


def _draw() -> tuple[Q, int]:
    ids = Contact.everyone.order_by("pk").values_list("pk", flat=True)
    first = ids.first() or 0
    span = (ids.last() or 0) - first
    if (one_in := span // DRAWN + 1) == 1:
        return Q(), 1
    return Q(pk__in=RawSQL(_DRAW, [span // one_in, first, one_in, one_in])), one_in


def _comparisons(group: Group) -> list[FieldCondition]:
    """One for each field that is read as amounts, and for each that is read as dates."""
    tests = [
        FieldCondition(one.subject, one.operator, one.value)
        for one in group.throughout()
        if one.kind == FIELD
        and (one.days or one.operator in (FieldOperator.ABOVE, FieldOperator.BELOW))
    ]
    return list({(test.field, test.is_about_numbers): test for test in tests}.values())
