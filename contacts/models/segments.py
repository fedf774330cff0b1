from datetime import datetime

from django.db import models

from contacts.models.conditions import Conditions, ConsentState, TagMode
from contacts.models.contacts import Contact, Tag
from contacts.models.fields import FieldCondition, Operator


class Segment(models.Model):
    """The people who meet all of some conditions, worked out afresh whenever it is used."""

    name = models.CharField(max_length=100, unique=True)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    is_builtin = models.BooleanField("ready-made", default=False, editable=False)

    tiers = models.JSONField(default=list, blank=True)
    read_days = models.PositiveSmallIntegerField(null=True, blank=True)
    not_read_days = models.PositiveSmallIntegerField(null=True, blank=True)
    replied_days = models.PositiveSmallIntegerField(null=True, blank=True)
    not_replied_days = models.PositiveSmallIntegerField(null=True, blank=True)
    words = models.JSONField(default=list, blank=True)
    word_days = models.PositiveSmallIntegerField(null=True, blank=True)
    window_open = models.BooleanField(null=True, blank=True)
    withheld_days = models.PositiveSmallIntegerField(null=True, blank=True)
    not_withheld_days = models.PositiveSmallIntegerField(null=True, blank=True)
    countries = models.JSONField(default=list, blank=True)
    not_countries = models.JSONField(default=list, blank=True)
    consent = models.CharField(max_length=16, choices=ConsentState, blank=True)
    from_ad = models.BooleanField(null=True, blank=True)
    ads = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["-is_builtin", "name"]

    def __str__(self) -> str:
        return self.name

    def contacts(self, now: datetime) -> models.QuerySet[Contact]:
        return Contact.objects.filter(self.conditions().as_filter(now))

    def conditions(self) -> Conditions:
        tags = list(self.tag_tests.all())
        return Conditions(
            **{name: getattr(self, name) for name in Conditions.PLAIN},
            any_tags=[test.tag_id for test in tags if test.mode == TagMode.ANY],
            all_tags=[test.tag_id for test in tags if test.mode == TagMode.ALL],
            no_tags=[test.tag_id for test in tags if test.mode == TagMode.NONE],
            fields=[FieldCondition(t.field, t.operator, t.value) for t in self.field_tests.all()],
            excluded=[exclusion.excluded.conditions() for exclusion in self.exclusions.all()],
        )


class TagTest(models.Model):
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="tag_tests")
    # Protected, like an exclusion: to lose a condition would widen an audience unseen.
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="tests")
    mode = models.CharField(max_length=8, choices=TagMode, default=TagMode.ANY)

    class Meta:
        verbose_name = "segment condition"
        default_permissions = ()

    def __str__(self) -> str:
        return f"The segment “{self.segment}” uses the tag “{self.tag}”"


class FieldTest(models.Model):
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="field_tests")
    field = models.CharField(max_length=255)
    operator = models.CharField(max_length=16, choices=Operator, default=Operator.IS)
    value = models.CharField(max_length=255, blank=True)

    class Meta:
        verbose_name = "segment condition"
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.field} {self.get_operator_display()} {self.value}".strip()


class Exclusion(models.Model):
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="exclusions")
    excluded = models.ForeignKey(Segment, models.PROTECT, related_name="excluded_by")

    class Meta:
        verbose_name = "segment condition"
        default_permissions = ()

    def __str__(self) -> str:
        return f"The segment “{self.segment}” leaves out “{self.excluded}”"
