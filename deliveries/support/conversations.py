"""People's messages, gathered by person, with the time left to answer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from campaigns.models import Campaign, Number
from core import clock
from core.formatting import stamp
from core.guard.stale import require_unchanged, shown_input
from deliveries.models import Attempt, Delivery, Reply
from deliveries.rules.facts import WINDOW
from deliveries.rules.outcomes import Kind, Outcome
from deliveries.sending import direct, holds, windows
from deliveries.sending.answers import UNDER_WAY
from deliveries.support import timeline
from deliveries.support.lookup import Subject
from optouts import ledger
from optouts.ledger import Standing
from optouts.models import Action, Review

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

    @property
    def is_lost(self) -> bool:
        ours = self.attempt
        return ours is not None and ours.kind != Kind.WINDOW and ours.state not in UNDER_WAY


class ComingOffer(NamedTuple):
    """One that will follow their message by itself."""

    campaign: Campaign
    at: datetime
    is_held: bool


@dataclass
class Conversation:
    """One person's messages to one of our numbers, from one page of replies."""

    latest: Reply
    standing: Standing
    window: Window | None
    shown: SafeString
    is_waiting: bool = False
    lines: list[Line] = field(default_factory=list)
    offers: list[Campaign] = field(default_factory=list)
    coming: list[ComingOffer] = field(default_factory=list)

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
    waiting = waiting.exclude(asked_for__outcome__in=[Outcome.ACCEPTED, Outcome.DELIVERED])
    # Deciding that a message is an opt-out does not answer whatever else it asks.
    reviewed = Exists(
        Review.objects.filter(message_id=OuterRef("message_id")).exclude(message_id="")
    )
    return waiting.filter(~Q(action__in=ANSWERED_BY_RULES) | reviewed).exclude(kind="reaction")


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

    said = last_words(addresses)
    on_page = unanswered(now).filter(pk__in=[reply.pk for reply in replies])
    waiting = set(on_page.values_list("pk", flat=True))

    found: dict[tuple[str, int], Conversation] = {}
    for reply in replies:
        key = reply.address, reply.number_id
        window = _window(reply.number, wrote.get(key), now)
        shown = shown_input(said[reply.address])
        found.setdefault(key, Conversation(reply, standings[reply.address], window, shown))
        found[key].is_waiting |= reply.pk in waiting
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


def last_words(addresses: Collection[str]) -> dict[str, dict[str, str]]:
    """What each side said last. A page that shows anything older is out of date."""
    found: dict[str, dict[str, str]] = {address: {} for address in addresses}
    theirs = Reply.objects.filter(address__in=addresses, backfill=False).exclude(kind="reaction")
    newest = theirs.values("address").annotate(last=Max("pk")).values("last")
    for reply in Reply.objects.filter(pk__in=newest):
        words = f"{_quote(reply.text or reply.kind)}, of {stamp(reply.at)}"
        found[reply.address]["Their last message"] = words
    ours = Attempt.objects.filter(delivery=None, address__in=addresses, kind=Kind.REPLY)
    last = ours.values("address").annotate(last=Max("pk")).values("last")
    for attempt in Attempt.objects.filter(pk__in=last).select_related("asked_by"):
        words = f"{_quote(attempt.text)}, by {attempt.asked_by or 'a colleague'}"
        found[attempt.address]["Our last answer"] = words
    return found


def require_seen(subject: Subject, seen: int, posted: Mapping[str, str]) -> None:
    if reply := subject.replies.filter(pk=seen).first():
        require_unchanged(posted, last_words([reply.address])[reply.address])


@transaction.atomic
def answer(
    subject: Subject,
    number: Number,
    text: str,
    user: User,
    seen: int,
    posted: Mapping[str, str] | None = None,
) -> bool:
    """False if these very words have answered that message already, and so were not sent again."""
    # Locked, so that of two colleagues who answer at once, the second sees the first.
    asked = subject.replies.filter(pk=seen).select_for_update(no_key=True).first()
    same = subject.attempts.filter(kind=Kind.REPLY, text=text.strip(), state__in=UNDER_WAY)
    if asked and same.filter(started_at__gte=asked.at).exists():
        return False
    require_seen(subject, seen, posted or {})
    mark_handled(subject, seen)
    direct.reply(number, subject.address, text, user)
    return True


def mark_handled(subject: Subject, seen: int) -> None:
    """`seen` is the last reply that was on the screen: one that has come since stays open."""
    subject.replies.filter(handled_at=None, pk__lte=seen).update(handled_at=clock.now())


def coming_offers(deliveries: Sequence[Delivery], now: datetime) -> dict[Delivery, ComingOffer]:
    automatic = [delivery for delivery in deliveries if delivery.window_is_automatic]
    times = windows.coming(automatic, now)
    going = [delivery for delivery in automatic if delivery.pk in times]
    held = {one: bool(holds.hold_on(one, now)) for one in {d.campaign for d in going}}
    return {d: ComingOffer(d.campaign, times[d.pk], held[d.campaign]) for d in going}


def _quote(text: str) -> str:
    return f"“{Truncator(text).chars(70)}”"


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
    theirs = list(
        deliveries.select_related("campaign", "contact").order_by("campaign__offer_ends_at")
    )
    coming = coming_offers(theirs, now)
    for delivery in theirs:
        conversation = by_person.get((delivery.contact_id, delivery.campaign.number_id))
        if conversation and delivery in coming:
            conversation.coming.append(coming[delivery])
        on_its_way = delivery.window_due_at and delivery.window_by_staff
        if conversation and windows.is_eligible(delivery) and not on_its_way:
            conversation.offers.append(delivery.campaign)
