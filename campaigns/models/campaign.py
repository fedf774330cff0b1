import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator
from django.db import models

from campaigns.models.exclusion import Exclusion
from campaigns.models.media import Media
from campaigns.models.number import Number
from campaigns.models.template import Template
from contacts.engagement import Tier, tier_filter
from contacts.models import Contact, Segment, Tag, Tagging
from core import clock

MAX_HOLDOUT_PERCENT = 99
DEFAULT_OFFER_LENGTH = timedelta(days=7)
DEFAULT_VALIDITY = timedelta(days=3)
DEFAULT_REPEAT_PAUSE = timedelta(days=7)  # For marketing. A utility campaign has none.
TRIGGERED = models.Q(on_entry=True) | ~models.Q(on_event="")


def ending_after(moment: datetime) -> models.Q:
    """Of launched campaigns, only a triggered one can have no end."""
    return models.Q(offer_ends_at__gt=moment) | models.Q(offer_ends_at=None)


def live_at(moment: datetime) -> models.Q:
    """Launched, not cancelled, and with an offer that has not ended by then."""
    idle = [Campaign.State.DRAFT, Campaign.State.CANCELLED]
    return ending_after(moment) & ~models.Q(state__in=idle)


def random_seed() -> int:
    return secrets.randbits(31)


current_time = clock.now  # The name in released migrations.


class Campaign(models.Model):
    """One message for one audience.

    `campaigns.editing` sets its options, and `campaigns.states` launches, pauses and cancels it.
    The workers mark it running or finished.
    """

    class State(models.TextChoices):
        DRAFT = "draft"
        SCHEDULED = "scheduled"
        RUNNING = "running"
        PAUSED = "paused"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    class RetryTiming(models.TextChoices):
        SOON = "soon"
        SPREAD = "spread"

    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, db_index=True)

    tag = models.ForeignKey(Tag, models.PROTECT, null=True, blank=True, related_name="campaigns")
    segment = models.ForeignKey(
        Segment, models.PROTECT, null=True, blank=True, related_name="campaigns"
    )
    everyone = models.BooleanField(default=False)
    exclude_inactive = models.BooleanField(default=False)
    exclude_unlikely = models.BooleanField(default=False)
    holdout_percent = models.PositiveSmallIntegerField(
        "holdout", default=0, validators=[MaxValueValidator(MAX_HOLDOUT_PERCENT)]
    )
    holdout_seed = models.PositiveIntegerField(default=random_seed, editable=False)

    number = models.ForeignKey(Number, models.PROTECT, related_name="campaigns")
    template = models.ForeignKey(Template, models.PROTECT, related_name="campaigns")
    translate = models.BooleanField(default=True)  # Off sends everyone the default language.
    params = models.JSONField(default=dict, blank=True)
    link_url = models.URLField("link address", max_length=2000, blank=True)
    # The wording of each language, by template id, as it was at launch.
    content = models.JSONField(default=dict, blank=True)

    # A triggered campaign broadcasts nothing. A duration that is null takes its default.
    on_event = models.CharField("starting event", max_length=100, blank=True)
    on_entry = models.BooleanField("start on entry", default=False)
    delay = models.DurationField(null=True, blank=True)
    valid_for = models.DurationField("validity", null=True, blank=True)
    repeat_after = models.DurationField("pause between repeats", null=True, blank=True)
    cancel_on = models.CharField("cancelling event", max_length=100, blank=True)

    starts_at = models.DateTimeField("start", null=True, blank=True)
    offer_ends_at = models.DateTimeField("offer end", null=True, blank=True)
    retry = models.BooleanField("retry withheld messages", default=True)
    max_retries = models.PositiveSmallIntegerField(choices=[(1, "Once"), (2, "Twice")], default=2)
    retry_timing = models.CharField(max_length=10, choices=RetryTiming, default=RetryTiming.SOON)
    send_on_reply = models.BooleanField("send when they write", default=False)
    only_on_reply = models.BooleanField("only when they write", default=False)
    # With any, only these words enrol, and `only_on_reply` is on.
    reply_words = models.JSONField(default=list, blank=True)
    own_hours = models.BooleanField(default=False)
    quiet_start = models.TimeField(null=True, blank=True)
    quiet_end = models.TimeField(null=True, blank=True)

    # Set when the product paused it, and blank when a person did.
    pause_reason = models.TextField(blank=True)
    pause_code = models.IntegerField(null=True, blank=True)

    created_at = models.DateTimeField(default=clock.now)
    changed_at = models.DateTimeField(default=clock.now)
    launched_at = models.DateTimeField(null=True, blank=True)
    paused_at = models.DateTimeField(null=True, blank=True)
    resumed_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(everyone=True, tag=None, segment=None)
                | models.Q(everyone=False) & (models.Q(tag=None) ^ models.Q(segment=None)),
                name="one_audience",
                violation_error_message="Choose a tag, a segment or everyone as the audience.",
            ),
            models.CheckConstraint(
                condition=models.Q(max_retries__in=[1, 2]), name="one_or_two_retries"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        self.__dict__.pop("_left_out", None)
        super().refresh_from_db(*args, **kwargs)

    @cached_property
    def files(self) -> dict[str, Media]:
        """The headers' files, by slot key. `messages.media.store` saves a change to them."""
        if self.pk is None:
            return {}
        held = self.header_files.select_related("media").defer("media__data").order_by("key")
        return {each.key: each.media for each in held}

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def is_triggered(self) -> bool:
        return bool(self.on_event or self.on_entry)

    @property
    def is_broadcast(self) -> bool:
        return not (self.is_triggered or self.only_on_reply)

    @property
    def was_launched(self) -> bool:
        return self.state not in (self.State.DRAFT, self.State.CANCELLED) or bool(self.launched_at)

    @property
    def paused_before_start(self) -> bool:
        return bool(self.paused_at and self.starts_at and self.paused_at < self.starts_at)

    @property
    def awaits_start(self) -> bool:
        """Launched, with nobody enrolled yet. A worker adds the run under this row's lock."""
        is_held = self.state == self.State.PAUSED and self.paused_before_start
        return self.state == self.State.SCHEDULED or (is_held and not hasattr(self, "run"))

    @property
    def start_has_passed(self) -> bool:
        return self.starts_at is None or self.starts_at <= clock.now()

    @property
    def offer_is_on(self) -> bool:
        return self.offer_ends_at is None or clock.now() < self.offer_ends_at

    @property
    def spreads_retries(self) -> bool:
        return self.retry_timing == self.RetryTiming.SPREAD

    def is_listening(self, now: datetime) -> bool:
        """Does a trigger make a delivery now? In a pause it does, and the delivery waits."""
        if self.state in (self.State.DRAFT, self.State.CANCELLED) or self.paused_before_start:
            return False
        return (self.starts_at or now) <= now and now < self.offer_end(now)

    def offer_start(self, now: datetime) -> datetime:
        """When the offer began, or would if a draft were launched now."""
        start = self.starts_at or now
        return max(start, now) if self.is_draft else start

    def offer_end(self, now: datetime) -> datetime:
        """When the offer ends, or would if a draft were launched now, or an event came now."""
        start = max(self.starts_at or now, now)
        if self.is_triggered:
            _, end = self.offer_after(start)
            return min(end, self.offer_ends_at or end)
        return self.offer_ends_at or start + DEFAULT_OFFER_LENGTH

    def offer_after(self, trigger: datetime) -> tuple[datetime, datetime]:
        """When a delivery that is triggered at this time is due, and when its own offer ends."""
        due = trigger + (self.delay or timedelta())
        return due, due + (self.valid_for or DEFAULT_VALIDITY)

    def repeat_pause(self, *, marketing: bool) -> timedelta:
        if self.repeat_after is not None:
            return self.repeat_after
        return DEFAULT_REPEAT_PAUSE if marketing else timedelta()

    @property
    def has_audience(self) -> bool:
        return bool(self.everyone or self.tag_id or self.segment_id)

    def audience(self, now: datetime) -> models.QuerySet[Contact]:
        people = self.audience_with_inactive(now)
        return people.exclude(tier_filter(Tier.INACTIVE, now)) if self.exclude_inactive else people

    def audience_with_inactive(self, now: datetime) -> models.QuerySet[Contact]:
        people: models.QuerySet[Contact] = Contact.objects.all()
        if self.segment:
            people = self.segment.contacts(now)
        elif not self.everyone:
            people = people.filter(tags=self.tag_id or 0)
        person = models.OuterRef("pk")
        if tags := self.exclude_tags:
            tagged = Tagging.objects.filter(contact=person, tag__in=tags)
            people = people.filter(~models.Exists(tagged))
        for segment in self.exclude_segments:
            people = people.filter(~models.Exists(segment.contacts(now).filter(pk=person)))
        return people

    @property
    def audience_in_words(self) -> str:
        """Such as "everyone, except people tagged staff"."""
        chosen = self.segment or self.tag
        words = _people_of(chosen) if chosen else "everyone"
        left_out = " and ".join(map(_people_of, self._left_out))
        return f"{words}, except {left_out}" if left_out else words

    # These two are set in memory, as a field is, so that the editor can count a draft that is
    # not saved. `save_exclusions` stores them.
    @property
    def exclude_tags(self) -> list[Tag]:
        return [group for group in self._left_out if isinstance(group, Tag)]

    @exclude_tags.setter
    def exclude_tags(self, tags: Iterable[Tag]) -> None:
        self._left_out = [*tags, *self.exclude_segments]

    @property
    def exclude_segments(self) -> list[Segment]:
        return [group for group in self._left_out if isinstance(group, Segment)]

    @exclude_segments.setter
    def exclude_segments(self, segments: Iterable[Segment]) -> None:
        self._left_out = [*self.exclude_tags, *segments]

    @cached_property
    def _left_out(self) -> list[Tag | Segment]:
        return [exclusion.group for exclusion in self.exclusions.all()] if self.pk else []

    def save_exclusions(self) -> None:
        rows = [Exclusion(campaign=self, tag=tag) for tag in self.exclude_tags]
        rows += [Exclusion(campaign=self, segment=segment) for segment in self.exclude_segments]
        self.exclusions.all().delete()
        Exclusion.objects.bulk_create(rows)


def _people_of(group: Tag | Segment) -> str:
    return f"people tagged {group}" if isinstance(group, Tag) else f"the segment {group}"
