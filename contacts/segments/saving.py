"""Finding and saving segments, and the ones that every workspace starts with."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils.text import slugify

from contacts.models import Contact, Exclusion, FieldTest, Segment, TagTest
from contacts.models.conditions import Conditions, TagMode
from contacts.models.fields import FieldCondition
from contacts.models.tiers import Tier
from core.refusals import Refusal
from core.text import storable

# Each exclusion is spelled out in the query, so a web of them must stay small enough to run.
MOST_EXCLUSIONS = 30
DEEPEST = 4


class Unread(NamedTuple):
    test: FieldCondition
    total: int
    example: str


def find(name_or_slug: str) -> Segment:
    text = storable(name_or_slug).strip()
    for lookup in ("slug", "name", "name__iexact"):
        if segment := Segment.objects.filter(**{lookup: text}).first():
            return segment
    known = ", ".join(Segment.objects.values_list("slug", flat=True)[:30])
    raise Refusal(f"There is no segment “{text}”. There are: {known}.")


def seed() -> None:
    for tier in Tier:
        defaults = {"name": tier.label, "tiers": [tier.value], "is_builtin": True}
        Segment.objects.get_or_create(slug=tier.value, defaults=defaults)
    Segment.objects.get_or_create(
        slug="window-open-now",
        defaults={"name": "Window open now", "window_open": True, "is_builtin": True},
    )


@transaction.atomic
def save(segment: Segment, conditions: Conditions, excluded: Sequence[Segment] = ()) -> Segment:
    """Give a segment, new or not, these conditions in place of the ones it had."""
    if segment.is_builtin:
        raise Refusal("A ready-made segment cannot be changed. Make a new one.")
    # One editor at a time, or two could each save half of a circle.
    list(Segment.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    check_exclusions(segment, excluded)
    for name in Conditions.PLAIN:
        value = getattr(conditions, name)
        setattr(segment, name, list(value) if isinstance(value, tuple) else value)
    segment.slug = segment.slug or _free_slug(segment.name)
    segment.save()

    for tests in (segment.tag_tests, segment.field_tests, segment.exclusions):
        tests.all().delete()
    modes = {
        TagMode.ANY: conditions.any_tags,
        TagMode.ALL: conditions.all_tags,
        TagMode.NONE: conditions.no_tags,
    }
    TagTest.objects.bulk_create(
        TagTest(segment=segment, tag_id=tag, mode=mode) for mode in modes for tag in modes[mode]
    )
    FieldTest.objects.bulk_create(
        FieldTest(segment=segment, field=test.field, operator=test.operator, value=test.value)
        for test in conditions.fields
    )
    Exclusion.objects.bulk_create(Exclusion(segment=segment, excluded=other) for other in excluded)
    return segment


def check_exclusions(segment: Segment, excluded: Iterable[Segment]) -> None:
    """Refuse a circle, or a web too large to run, from here or from a segment that leads here."""
    names = {**dict(Segment.objects.values_list("pk", "name")), segment.pk: segment.name}
    leaves_out: dict[int, list[int]] = {pk: [] for pk in names}
    for pk, other in Exclusion.objects.values_list("segment", "excluded"):
        leaves_out[pk].append(other)
    leaves_out[segment.pk] = [other.pk for other in excluded]

    def size(path: list[int]) -> int:
        if path[-1] in path[:-1]:
            circle = " leaves out ".join(f"“{names[pk]}”" for pk in path)
            raise Refusal(f"Segments cannot leave each other out in a circle: {circle}.")
        total = 0
        for other in leaves_out[path[-1]]:
            total += 1 + size([*path, other])
            if total > MOST_EXCLUSIONS or len(path) > DEEPEST:
                raise Refusal(
                    f"A segment can leave out {MOST_EXCLUSIONS} others at most, {DEEPEST} levels"
                    " deep, counting those that they leave out in turn."
                )
        return total

    for pk in [segment.pk, *names]:
        size([pk])


def unread(conditions: Conditions) -> list[Unread]:
    """For each field that is compared, the values among all contacts that cannot be."""
    tests = {(test.field, test.is_about_numbers): test for test in _comparisons(conditions)}
    found = []
    for test in tests.values():
        people = Contact.objects.filter(test.unread())
        if first := people.first():
            found.append(Unread(test, people.count(), str(first.fields[test.field])))
    return found


def _comparisons(conditions: Conditions) -> Iterator[FieldCondition]:
    yield from (test for test in conditions.fields if test.is_ordered)
    for other in conditions.excluded:
        yield from _comparisons(other)


def _free_slug(name: str) -> str:
    base = slugify(name, allow_unicode=True)[:90] or "segment"
    taken = set(Segment.objects.filter(slug__startswith=base).values_list("slug", flat=True))
    candidates = [base, *(f"{base}-{n}" for n in range(2, len(taken) + 2))]
    return next(slug for slug in candidates if slug not in taken)
