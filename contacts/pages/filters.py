"""Finding contacts in their list.

A choice that no longer exists finds nobody, or it would turn "tag these" into "tag everyone".
"""

from typing import Any

from django.contrib.admin import SimpleListFilter
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest

from contacts.engagement import Tier, tier_filter
from contacts.models import Contact, Segment, Tag, Tagging
from core import clock
from optouts import typed
from optouts.ledger import aliases

LARGE_TAG = 200_000
MOST_WORDS = 8


class ChoiceFilter(SimpleListFilter):
    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, contacts: Any) -> Any:
        if not (value := self.value()):
            return contacts
        is_known = any(value == str(key) for key, _ in self.lookup_choices)
        return contacts.filter(self.condition(value)) if is_known else contacts.none()

    def condition(self, value: str) -> Q:
        raise NotImplementedError


class TagFilter(ChoiceFilter):
    title = parameter_name = "tag"

    def lookups(self, *_: Any) -> Any:
        return Tag.objects.values_list("pk", "name")

    def condition(self, value: str) -> Q:
        # SQLite sorts all of a join to give one page, so a large tag is tested row by row.
        taggings = Tagging.objects.filter(tag=int(value))
        if taggings[LARGE_TAG:].exists():
            return Q(Exists(taggings.filter(contact=OuterRef("pk"))))
        return Q(tags=value)


class TierFilter(ChoiceFilter):
    title, parameter_name = "engagement", "tier"

    def lookups(self, *_: Any) -> Any:
        return Tier.choices

    def condition(self, value: str) -> Q:
        return tier_filter(Tier(value), clock.now())


class SegmentFilter(ChoiceFilter):
    title = parameter_name = "segment"

    def lookups(self, *_: Any) -> Any:
        return Segment.objects.values_list("slug", "name")

    def condition(self, value: str) -> Q:
        return Segment.objects.get(slug=value).conditions().as_filter(clock.now())


def search(text: str) -> Q:
    """A whole number comes from the index. Only part of one, or a name, needs a scan."""
    readings = typed.readings(text)
    exact = Q(phone__in={*readings, *aliases.resolve(readings).values()})
    if Contact.objects.filter(exact).exists():
        return exact
    digits = typed.digits(text)
    if digits and not any(map(str.isalpha, text)):
        return Q(phone__contains=digits)
    return name_has(text)


def name_has(text: str) -> Q:
    """Each word, in any order: a name may have a middle one, or be stored surname first."""
    words = text.replace(",", " ").split()[:MOST_WORDS] or [text]
    return Q.create([_name_has_word(word) for word in words])


def _name_has_word(word: str) -> Q:
    # SQLite ignores the case of ASCII letters only, so try the usual ways to write the rest.
    forms = {word} if word.isascii() else {word, word.lower(), word.title(), word.upper()}
    return Q.create([("name__icontains", form) for form in forms], connector=Q.OR)
