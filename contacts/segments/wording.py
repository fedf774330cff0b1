"""A segment's conditions in words, and what is wrong with them."""

from collections.abc import Mapping
from functools import cache

from contacts.models import Segment
from contacts.models.conditions import ANY, FIELD, KINDS, Condition, Group
from contacts.models.tiers import Tier
from core.formatting import counted

BROKEN = "It names a tag, segment or campaign that is gone, so nobody is in it until that is fixed."
TIERS: dict[str, str] = {
    Tier.ENGAGED: "a read, a reply or a click within 30 days",
    Tier.COOLING: "their latest sign of interest is between 31 and 90 days old",
    Tier.INACTIVE: "silent for 90 days, though at least three offers have reached them",
    Tier.NEW: "too early to tell: no recent sign of interest, but two offers at most so far",
}


class Wording:
    """It looks up each kind's names once, however many segments it describes."""

    def __init__(self) -> None:
        self.options = cache(lambda kind: KINDS[kind].options())
        self.unit = cache(lambda kind: KINDS[kind].unit())

    def of_segment(self, segment: Segment) -> str:
        if segment.is_builtin and segment.slug in TIERS:
            return TIERS[segment.slug]
        return self.of_group(Group.from_json(segment.rules))

    def of_group(self, group: Group) -> str:
        parts = [
            f"({self.of_group(item)})" if isinstance(item, Group) else self._of_condition(item)
            for item in group.conditions
        ]
        return ("; or " if group.match == ANY else "; ").join(parts) or "everyone"

    def warnings(self, group: Group) -> list[str]:
        """About what it names that is not there."""
        found = {}
        for condition in group.throughout():
            kind = KINDS[condition.kind]
            if condition.kind != FIELD and not kind.rows:
                continue
            if set(condition.named) <= self.options(condition.kind).keys():
                continue
            if kind.rows:
                found[""] = BROKEN
            else:
                found[condition.subject] = (
                    f"No contact has the field “{condition.subject}”, so it is empty for everyone."
                )
        return [BROKEN] if group.is_broken else list(found.values())

    def _of_condition(self, condition: Condition) -> str:
        kind = KINDS[condition.kind]
        operator = kind.operators[condition.operator]
        labels: Mapping[str, str] = self.options(condition.kind) if condition.named else {}
        names = [labels.get(key, "(deleted)" if kind.rows else key) for key in condition.named]
        return operator.wording.format(
            subject="".join(names),
            values=operator.joiner.join(names),
            value=f"{condition.value} {self.unit(condition.kind)}".strip(),
            days=counted(condition.days or 0, "day"),
        )
