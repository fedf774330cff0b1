"""People's messages, gathered by person, with the time left to answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import F, Max, Min, QuerySet
from django.utils import timezone

from campaigns.models import Campaign, Number
from deliveries.models import Attempt, Delivery, Reply
from deliveries.rules.facts import WINDOW
from deliveries.rules.outcomes import Kind
from deliveries.sending import direct, windows
from deliveries.support import timeline
from deliveries.support.lookup import Subject
from optouts import ledger
from optouts.ledger import Standing
from optouts.models import Action

# The opt-out rules have dealt with these.
ANSWERED_BY_RULES = (Action.OPT_OUT, Action.OPT_IN, Action.HELP)
CLOSING = timedelta(hours=3)


class Window(NamedTuple):
    number: Number
    closes_at: datetime
    left: timedelta

    @property
    def is_closing(self) -> bool:
        return self.left < CLOSING


class Line(NamedTuple):
    at: datetime
    reply: Reply | None = None
    attempt: Attempt | None = None
    trouble: str = ""


@dataclass
class Conversation:
    """One person's messages to one of our numbers, from one page of replies."""

    latest: Reply
    standing: Standing
    window: Window | None
    lines: list[Line] = field(default_factory=list)
    offers: list[Campaign] = field(default_factory=list)

    @property
    def is_handled(self) -> bool:
        replies = [line.reply for line in self.lines if line.reply]
        return all(reply.handled_at or reply.action in ANSWERED_BY_RULES for reply in replies)

    @property
    def said_stop(self) -> bool:
        return said_stop(self.latest, self.standing)


def in_window(now: datetime) -> QuerySet[Reply]:
    lately = Reply.objects.filter(at__gt=now - WINDOW)
    # Paging walks back by id, and this tells it where to stop. `+ 0` keeps the search on `at`.
    first = lately.aggregate(first=Min(F("pk") + 0))["first"]
    return lately.filter(pk__gte=first, backfill=False) if first else lately.none()


def unanswered(now: datetime) -> QuerySet[Reply]:
    waiting = in_window(now).filter(handled_at=None)
    return waiting.exclude(action__in=ANSWERED_BY_RULES).exclude(kind="reaction")


def window_of(subject: Subject, now: datetime) -> Window | None:
    """The window that their latest message opened, if it is still open."""
    replies = subject.replies.filter(backfill=False).select_related("number")
    latest = replies.order_by("-at").first()
    return _window(latest.number, latest.at, now) if latest else None


def said_stop(latest: Reply | None, standing: Standing) -> bool:
    """Their last word was to stop everything, so the open window is no invitation."""
    return latest is not None and latest.action == Action.OPT_OUT and standing.blocks(False)


def gather(replies: Sequence[Reply], now: datetime) -> list[Conversation]:
    """In the order given, in the same few queries however many there are."""
    if not replies:
        return []
    addresses = {reply.address for reply in replies}
    standings = ledger.standings(addresses)
    theirs = Reply.objects.filter(address__in=addresses, backfill=False)
    latest = theirs.values_list("address", "number_id").annotate(Max("at"))
    wrote = {(address, number_id): at for address, number_id, at in latest}

    found: dict[tuple[str, int], Conversation] = {}
    for reply in replies:
        key = reply.address, reply.number_id
        window = _window(reply.number, wrote.get(key), now)
        found.setdefault(key, Conversation(reply, standings[reply.address], window))
        found[key].lines.append(Line(reply.at, reply))
        found[key].latest = max(found[key].latest, reply, key=lambda one: one.pk)

    ours = Attempt.objects.filter(
        delivery=None, address__in=addresses, started_at__gte=min(reply.at for reply in replies)
    )
    for attempt in ours.exclude(kind=Kind.TEST).select_related("number", "asked_by").order_by("pk"):
        conversation = found.get((attempt.address, attempt.number_id))
        if conversation and attempt.started_at >= min(line.at for line in conversation.lines):
            trouble = timeline.trouble_of(attempt)
            conversation.lines.append(Line(attempt.started_at, attempt=attempt, trouble=trouble))
    for conversation in found.values():
        conversation.lines.sort(key=lambda line: (line.at, line.reply.pk if line.reply else 2**63))
    _add_offers([conversation for conversation in found.values() if conversation.window], now)
    return list(found.values())


def answer(subject: Subject, number: Number, text: str, user: User, seen: int) -> None:
    direct.reply(number, subject.address, text, user)
    mark_handled(subject, seen)


def mark_handled(subject: Subject, seen: int) -> None:
    """`seen` is the last reply that was on the screen: one that has come since stays open."""
    subject.replies.filter(handled_at=None, pk__lte=seen).update(handled_at=timezone.now())


def _window(number: Number, wrote_at: datetime | None, now: datetime) -> Window | None:
    if wrote_at is None or now >= wrote_at + WINDOW:
        return None
    return Window(number, wrote_at + WINDOW, wrote_at + WINDOW - now)


def _add_offers(conversations: Sequence[Conversation], now: datetime) -> None:
    """The offers that did not reach them. The gate is asked when the button is pressed."""
    by_person = {(c.latest.contact_id, c.latest.number_id): c for c in conversations}
    deliveries = Delivery.objects.filter(
        contact__in={contact_id for contact_id, _ in by_person} - {None},
        campaign__offer_ends_at__gt=now,
    ).exclude(campaign__state=Campaign.State.CANCELLED)
    for delivery in deliveries.select_related("campaign").order_by("campaign__offer_ends_at"):
        conversation = by_person.get((delivery.contact_id, delivery.campaign.number_id))
        on_its_way = delivery.window_due_at and delivery.window_by_staff
        if conversation and windows.is_eligible(delivery) and not on_its_way:
            conversation.offers.append(delivery.campaign)
