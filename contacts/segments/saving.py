"""Finding and saving segments, and the ones that every workspace starts with."""

from collections.abc import Iterable
from itertools import count

from django.db import transaction
from django.db.models import Q
from django.utils.text import slugify

from contacts.models import Segment, SegmentTest, TagTest
from contacts.models.conditions import SEGMENT, TAG, Condition, Group
from contacts.models.segments import resolved
from contacts.models.tiers import Tier
from core.models import unique_slug
from core.refusals import Refusal
from core.text import storable

# Each segment that is named is spelled out in the query, so a web must stay small enough to run.
MOST_NESTED = 30
DEEPEST = 4


def find(name_or_slug: str) -> Segment:
    text = storable(name_or_slug).strip()
    for lookup in ("slug", "name", "name__iexact"):
        if segment := Segment.objects.filter(**{lookup: text}).first():
            return segment
    known = ", ".join(Segment.objects.values_list("slug", flat=True)[:30])
    raise Refusal(f"There is no segment “{text}”. There are: {known}.")


def seed() -> None:
    ready_made = [
        *((tier.value, tier.label, Condition("tier", "any", values=[tier.value])) for tier in Tier),
        ("window-open-now", "Window open now", Condition("window", "open")),
    ]
    for slug, name, condition in ready_made:
        defaults = {"name": name, "rules": Group([condition]).as_json(), "is_builtin": True}
        Segment.objects.get_or_create(slug=slug, defaults=defaults)


@transaction.atomic
def save(segment: Segment, group: Group) -> Segment:
    """Give a segment, new or not, these conditions in place of the ones it had."""
    if segment.is_builtin:
        raise Refusal("A ready-made segment cannot be changed. Make a new one.")
    lock_all()
    if is_taken(segment.name, but=segment):
        raise Refusal("There is already a segment with this name.")
    check_nesting(segment, group)
    segment.rules = group.as_json()
    if not segment.slug:
        base = slugify(segment.name, allow_unicode=True)[:90] or "segment"
        segment.slug = unique_slug(Segment, base)
    segment.save()

    segment.tag_tests.all().delete()
    segment.segment_tests.all().delete()
    TagTest.objects.bulk_create(TagTest(segment=segment, tag_id=pk) for pk in group.named(TAG))
    SegmentTest.objects.bulk_create(
        SegmentTest(segment=segment, other_id=pk) for pk in group.named(SEGMENT)
    )
    return segment


@transaction.atomic
def find_or_make(name: str, group: Group) -> tuple[Segment, bool]:
    """A segment with just these conditions, and whether it is new."""
    lock_all()
    rules = group.as_json()
    for segment in Segment.objects.all():
        if segment.rules == rules:
            return segment, False
    names = (name[:100] if n == 1 else f"{name[:94]} ({n})" for n in count(1))
    return save(Segment(name=next(one for one in names if not is_taken(one))), group), True


def is_taken(name: str, but: Segment | None = None) -> bool:
    # Commands take either, so a name must not be another segment's slug.
    others = Segment.objects.exclude(pk=but.pk) if but else Segment.objects.all()
    return others.filter(Q(name__iexact=name) | Q(slug=name)).exists()


def check_nesting(segment: Segment, group: Group) -> None:
    """Refuse a circle, or a web too large to run, from here or from a segment that leads here."""
    stored = list(Segment.objects.values_list("pk", "name", "rules"))
    names = {pk: name for pk, name, _ in stored} | {segment.pk: segment.name}
    uses = {pk: _nested(Group.from_json(rules).own()) for pk, _, rules in stored}
    uses[segment.pk] = _nested(group.own())

    def size(path: list[int]) -> int:
        if path[-1] in path[:-1]:
            circle = " uses ".join(f"“{names[pk]}”" for pk in path)
            raise Refusal(f"Segments cannot use each other in a circle: {circle}.")
        total = 0
        for other in uses.get(path[-1], ()):
            total += 1 + size([*path, other])
            if total > MOST_NESTED or len(path) > DEEPEST:
                raise Refusal(
                    f"A segment can use {MOST_NESTED} others at most, {DEEPEST} levels"
                    " deep, counting those that they use in turn."
                )
        return total

    for pk in [segment.pk, *names]:
        size([pk])
    if resolved(group).is_broken:
        raise Refusal("It names a tag, segment or campaign that is gone.")


def _nested(conditions: Iterable[Condition]) -> list[int]:
    return [int(pk) for one in conditions if one.kind == SEGMENT for pk in one.values]


def lock_all() -> None:
    """One editor at a time, or two could each save half of a circle, or take one name."""
    list(Segment.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
