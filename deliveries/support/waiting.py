"""The inbox's lists. A conversation is one person's messages to one of our numbers.

Each list is of replies, the latest standing for its conversation, so no second table can drift.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.timesince import timesince

from deliveries.models import Assignment, Reply
from deliveries.rules.facts import WINDOW
from deliveries.rules.outcomes import Outcome

CLOSING = timedelta(hours=3)
_SAME = {"address": OuterRef("address"), "number": OuterRef("number")}
_LATER = Q(at__gte=OuterRef("at")) & (Q(at__gt=OuterRef("at")) | Q(pk__gt=OuterRef("pk")))
# An offer that was asked for answers the message, unless it is then withheld.
_WAITS = ~Q(asked_for__outcome__in=[Outcome.ACCEPTED, Outcome.DELIVERED])


class Window(NamedTuple):
    closes_at: datetime
    left: timedelta

    @property
    def is_closing(self) -> bool:
        return self.left < CLOSING


class InboxRow(NamedTuple):
    reply: Reply
    is_waiting: bool
    window: Window | None
    assignee: User | None
    now: datetime

    @property
    def age(self) -> str:
        is_new = self.now - self.reply.at < timedelta(minutes=1)
        return "now" if is_new else timesince(self.reply.at, self.now, depth=1)


def unanswered() -> QuerySet[Reply]:
    return Reply.objects.filter(_WAITS, handled_at=None)


def to_answer() -> QuerySet[Reply]:
    return unanswered().filter(~Exists(unanswered_of(Reply.objects.filter(_LATER, **_SAME))))


def assigned_to(user: User) -> QuerySet[Reply]:
    latest = Reply.objects.filter(**_SAME).order_by("-at", "-pk").values("pk")[:1]
    theirs = Assignment.objects.filter(user=user).annotate(latest=Subquery(latest))
    return Reply.objects.filter(pk__in=theirs.values("latest"))


def everyone() -> QuerySet[Reply]:
    return Reply.objects.filter(~Exists(Reply.objects.filter(_LATER, **_SAME)))


def rows(replies: Sequence[Reply], now: datetime) -> list[InboxRow]:
    """In the same few queries however many there are."""
    addresses = {reply.address for reply in replies}
    theirs = Reply.objects.filter(address__in=addresses)
    waiting = set(unanswered_of(theirs).values_list("address", "number").distinct())
    lately = theirs.filter(backfill=False, at__gt=now - WINDOW).order_by("at")
    wrote = {(a, number): at for a, number, at in lately.values_list("address", "number", "at")}
    assignments = Assignment.objects.filter(address__in=addresses).select_related("user")
    assignees = {(one.address, one.number_id): one.user for one in assignments}
    found = []
    for reply in replies:
        key = reply.address, reply.number_id
        window = window_after(wrote.get(key), now)
        found.append(InboxRow(reply, key in waiting, window, assignees.get(key), now))
    return found


def window_after(wrote_at: datetime | None, now: datetime) -> Window | None:
    if wrote_at is None or now >= wrote_at + WINDOW:
        return None
    return Window(wrote_at + WINDOW, wrote_at + WINDOW - now)


def unanswered_of(theirs: QuerySet[Reply]) -> QuerySet[Reply]:
    # The double negative keeps SQLite on the person's index, and off that of all who wait.
    return theirs.filter(_WAITS).exclude(handled_at__isnull=False)
