from dataclasses import replace
from datetime import datetime

from django.db import models

from contacts.models.conditions import KINDS, SEGMENT, Condition, Group
from contacts.models.contacts import Contact, Tag


class Segment(models.Model):
    """The people who meet some conditions, worked out afresh whenever it is used."""

    name = models.CharField(max_length=100, unique=True)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    is_builtin = models.BooleanField("ready-made", default=False, editable=False)
    # A `Group`. `contacts.segments.save` writes it, with the rows that protect what it names.
    rules = models.JSONField(default=dict, editable=False)

    class Meta:
        ordering = ["-is_builtin", "name"]

    def __str__(self) -> str:
        return self.name

    def contacts(self, now: datetime) -> models.QuerySet[Contact]:
        return Contact.objects.filter(self.conditions().as_filter(now))

    def conditions(self) -> Group:
        return resolved(Group.from_json(self.rules))


class TagTest(models.Model):
    """Keeps a tag from being deleted while a segment names it."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="tag_tests")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="tests")

    class Meta:
        verbose_name = "segment condition"
        default_permissions = ()

    def __str__(self) -> str:
        return f"The segment “{self.segment}” uses the tag “{self.tag}”"


class SegmentTest(models.Model):
    """Keeps a segment from being deleted while another names it."""

    segment = models.ForeignKey(Segment, models.CASCADE, related_name="segment_tests")
    other = models.ForeignKey(Segment, models.PROTECT, related_name="tests")

    class Meta:
        verbose_name = "segment condition"
        default_permissions = ()

    def __str__(self) -> str:
        return f"The segment “{self.segment}” uses “{self.other}”"


def resolved(group: Group) -> Group:
    """Ready to run: with the conditions of the segments that it names, or else marked broken."""
    named = Segment.objects.filter(pk__in=group.named(SEGMENT))
    others = {str(other.pk): other.conditions() for other in named}
    if _names_lost_rows(group) or any(other.is_broken for other in others.values()):
        return replace(group, is_broken=True)

    def filled(item: Condition | Group) -> Condition | Group:
        if isinstance(item, Group):
            return replace(item, conditions=list(map(filled, item.conditions)))
        is_nested = item.kind == SEGMENT
        return replace(item, inner=[others[pk] for pk in item.values]) if is_nested else item

    return replace(group, conditions=list(map(filled, group.conditions)))


def _names_lost_rows(group: Group) -> bool:
    return any(
        kind.rows().filter(pk__in=ids).count() < len(ids)
        for key, kind in KINDS.items()
        if kind.rows and (ids := group.named(key))
    )
