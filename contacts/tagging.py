"""Putting tags on people and taking them off, a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import PROTECT, Count, Model, Q, QuerySet

from contacts import limits
from contacts.models import Contact, Segment, Tag, Tagging
from core import audit, batches
from core.bulk import insert_rows
from core.formatting import people
from core.refusals import Refusal
from core.text import one_line

LONGEST = 100


def find(name: str) -> Tag | None:
    """The tag of this name, in whatever case it was typed."""
    name = one_line(name)
    return Tag.objects.filter(name=name).first() or Tag.objects.filter(name__iexact=name).first()


def named(name: str) -> Tag:
    """The tag of this name, made if it is new."""
    name = one_line(name)
    if not name:
        raise Refusal("A tag needs a name.")
    if len(name) > LONGEST:
        raise Refusal(f"A tag's name can have {LONGEST} characters at most.")
    if found := find(name):
        return found
    limits.check_new_names(tags=[name])
    return Tag.objects.get_or_create(name=name)[0]


@dataclass
class AddTag:
    tag_id: int
    source: str = ""  # The list that the people came from, for the audit log.

    def apply(self, ids: Sequence[int]) -> Counter[str]:
        tag = _still_there(self.tag_id)
        # Locked, so that nobody is tagged while they are being erased.
        present = Contact.objects.filter(pk__in=ids).select_for_update(no_key=True).order_by("pk")
        lacking = set(present.values_list("pk", flat=True))
        lacking -= set(
            Tagging.objects.filter(tag=tag, contact__in=ids).values_list("contact", flat=True)
        )
        sizes = Tagging.objects.filter(contact__in=lacking).values("contact").annotate(n=Count("*"))
        full = {row["contact"] for row in sizes.filter(n__gte=limits.MOST_TAGS)}
        insert_rows(Tagging, ["contact", "tag"], [(pk, tag.pk) for pk in sorted(lacking - full)])
        return Counter(added=len(lacking - full), full=len(full))

    def finish(self, user: User, counts: Counter[str]) -> str:
        tag, added = _still_there(self.tag_id), people(counts["added"])
        audit.log(user, tag, f"Tagged {added}{self.source and ': '}{self.source}.")
        said = f"Added the tag “{tag}” to {added}."
        if full := counts["full"]:
            said += f" Left out {people(full)} with the limit of {limits.MOST_TAGS} tags already."
        return said


@dataclass
class RemoveTag:
    tag_id: int

    def apply(self, ids: Sequence[int]) -> Counter[str]:
        return Counter(removed=Tagging.objects.filter(tag=self.tag_id, contact__in=ids).delete()[0])

    def finish(self, user: User, counts: Counter[str]) -> str:
        tag = _still_there(self.tag_id)
        said = f"Took the tag “{tag}” off {people(counts['removed'])}."
        audit.log(user, tag, said)
        return said


class DeleteTag(RemoveTag):
    def apply(self, ids: Sequence[int]) -> Counter[str]:
        self._unused()
        return super().apply(ids)

    def finish(self, user: User, counts: Counter[str]) -> str:
        tag = self._unused()
        tag.delete()
        return f"Deleted the tag “{tag}”."

    def _unused(self) -> Tag:
        tag = _still_there(self.tag_id)
        if users_of(tag):
            raise Refusal(
                f"A campaign, segment or join link now uses “{tag}”, so it is not deleted."
            )
        return tag


def users_of(tag: Tag) -> list[Model]:
    """The rows that keep it from being deleted."""
    relations = [one for one in Tag._meta.related_objects if one.on_delete is PROTECT]
    return [row for one in relations for row in getattr(tag, str(one.get_accessor_name())).all()]


def being_changed() -> set[int]:
    """The tags that a job is halfway through."""
    jobs = batches.running(AddTag, RemoveTag, DeleteTag)
    return {arguments["tag_id"] for arguments in jobs.values_list("arguments", flat=True)}


def require_settled(tag: Tag) -> None:
    if tag.pk in being_changed():
        raise Refusal(f"A job is still changing who has “{tag}”. Try again when it has finished.")


def campaigns_using(tag_ids: Iterable[int]) -> QuerySet[Any]:
    """Those whose audience depends on these tags, itself or through any chain of segments."""
    tag_ids, segments = list(tag_ids), set[int]()
    found = Segment.objects.filter(tag_tests__tag__in=tag_ids)
    while more := set(found.values_list("pk", flat=True)) - segments:
        segments |= more
        found = Segment.objects.filter(segment_tests__other__in=more)
    campaign: Any = Tag._meta.get_field("campaigns").related_model
    exclusion: Any = Tag._meta.get_field("campaign_exclusions").related_model
    named = Q(tag__in=tag_ids) | Q(segment__in=segments)
    leaving_out = exclusion.objects.filter(named).values("campaign")
    using: QuerySet[Any] = campaign.objects.filter(named | Q(pk__in=leaving_out))
    return using


def _still_there(tag_id: int) -> Tag:
    if tag := Tag.objects.filter(pk=tag_id).first():
        return tag
    raise Refusal("The tag has been deleted.")
