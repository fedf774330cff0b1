"""What a segment asks of a person, and the filter on contacts that it comes to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from string import Formatter
from typing import Any, Self

from django.db.models import Q, QuerySet

# An empty Q stays empty when negated, which would make "not everyone" mean everyone.
EVERYONE = Q(pk__isnull=False)
NOBODY = Q(pk__isnull=True)
ALL, ANY = "all", "any"
SEGMENT, TAG, FIELD = "segment", "tag", "field"


@dataclass(frozen=True)
class Condition:
    """One line of a segment. Its operator's wording says which of the inputs it uses."""

    kind: str = ""
    operator: str = ""
    subject: str = ""  # Which field, or which campaign.
    value: str = ""
    values: Sequence[str] = ()
    days: int | None = None
    # The conditions of the segments that it names. They are looked up, never stored.
    inner: Sequence["Group"] = ()

    @property
    def named(self) -> Sequence[str]:
        return [self.subject] if self.subject else self.values

    def as_json(self) -> dict[str, Any]:
        parts = {**vars(self), "values": list(self.values), "inner": None}
        return {name: part for name, part in parts.items() if part not in ("", [], None)}

    def as_filter(self, now: datetime) -> Q:
        return KINDS[self.kind].operators[self.operator].where(self, now)


@dataclass(frozen=True)
class Group:
    """All of, or any of, some conditions and groups. With none, it is everyone."""

    conditions: Sequence["Condition | Group"] = ()
    match: str = ALL
    # It names a row that is gone. To carry on without that could widen an audience unseen.
    is_broken: bool = False

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        items = stored.get("conditions", ())
        found = [cls.from_json(item) if "match" in item else Condition(**item) for item in items]
        return cls(found, stored.get("match", ALL))

    def as_json(self) -> dict[str, Any]:
        return {"match": self.match, "conditions": [item.as_json() for item in self.conditions]}

    def as_filter(self, now: datetime) -> Q:
        """Subqueries and no joins, so that nobody is counted twice."""
        if self.is_broken:
            return NOBODY
        # SQLite's parser has a small stack, and nesting takes least of it when it comes first.
        deepest_first = sorted(self.conditions, key=_depth, reverse=True)
        filters = [item.as_filter(now) for item in deepest_first] or [EVERYONE]
        return Q(*filters, _connector=Q.OR if self.match == ANY else Q.AND)

    def own(self) -> Iterator[Condition]:
        for item in self.conditions:
            yield from item.own() if isinstance(item, Group) else [item]

    def throughout(self) -> Iterator[Condition]:
        """With those of the segments that it names."""
        for condition in self.own():
            yield condition
            for other in condition.inner:
                yield from other.throughout()

    def named(self, kind: str) -> set[str]:
        return {name for one in self.own() if one.kind == kind for name in one.named}


@dataclass(frozen=True)
class Operator:
    label: str
    # With {subject}, {value}, {values} and {days} for the inputs that it takes.
    wording: str
    where: Callable[[Condition, datetime], Q]
    # Gives a typed {value} as it is stored, or raises `Refusal`.
    read: Callable[[str], str] = str
    example: str = ""
    joiner: str = " or "

    @property
    def inputs(self) -> list[str]:
        return [name for _, name, _, _ in Formatter().parse(self.wording) if name]


@dataclass(frozen=True)
class ConditionKind:
    """Something that a segment can ask about."""

    label: str
    section: str
    operators: Mapping[str, Operator]
    # What {subject} or {values} is chosen from: labels by key, or rows with a name.
    choices: Callable[[], Mapping[str, str]] = dict
    rows: Callable[[], QuerySet[Any]] | None = None
    unit: Callable[[], str] = str
    note: str = ""

    def options(self) -> Mapping[str, str]:
        if self.rows is None:
            return self.choices()
        return {str(pk): name for pk, name in self.rows().values_list("pk", "name")}


# Each app adds its own as it starts, so that `contacts` need not know what a campaign is.
KINDS: dict[str, ConditionKind] = {}


def _depth(item: Condition | Group) -> int:
    below = item.conditions if isinstance(item, Group) else item.inner
    return 1 + max(map(_depth, below), default=0)
