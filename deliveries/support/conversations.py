"""One conversation as support sees it: both sides, the time left, and the offers that could go."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.text import Truncator

from campaigns.models import Campaign, Number
from campaigns.models.campaign import ending_after
from core.formatting import stamp
from deliveries.models import Assignment, Attempt, Delivery, Reply
from deliveries.rules.outcomes import Kind, State
from deliveries.sending import holds, windows
from deliveries.sending.answers import ANSWERS, UNDER_WAY
from deliveries.support import timeline, waiting
from deliveries.support.lookup import Subject
from deliveries.support.waiting import Window
from optouts import ledger
from optouts.ledger import Standing
from optouts.models import Intent

LINES = 50
MOST_LINES = 1000


class ChatLine(NamedTuple):
    at: datetime
    reply: Reply | None = None
    attempt: Attempt | None = None
    trouble: str = ""

    @property
    def status(self) -> str:
        if self.attempt is None:
            return ""
        return "Read" if self.attempt.read_at else self.attempt.get_state_display()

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
    """Each fact is read once, when it is first asked for."""

    subject: Subject
    number: Number
    now: datetime
    limit: int = LINES

    @property
    def replies(self) -> QuerySet[Reply]:
        return self.subject.replies.filter(number=self.number)

    @property
    def attempts(self) -> QuerySet[Attempt]:
        return self.subject.attempts.filter(number=self.number).exclude(kind=Kind.TEST)

    @property
    def assignments(self) -> QuerySet[Assignment]:
        return Assignment.objects.filter(address__in=self.subject.addresses, number=self.number)

    @cached_property
    def theirs(self) -> list[Reply]:
        """The latest, oldest first. One that waits is never left out, as Done would close it."""
        latest = self.replies.order_by("-at", "-pk").values_list("pk", flat=True)[: self.limit]
        shown = Reply.objects.filter(pk__in={*latest, *self._waiting_ids})
        return list(shown.prefetch_related("attachment").order_by("at", "pk"))

    @property
    def latest(self) -> Reply:
        return self.theirs[-1]

    @property
    def seen(self) -> int:
        """The last to reach us. A form carries it, and leaves open whatever has come since."""
        return max(reply.pk for reply in self.theirs)

    @property
    def name(self) -> str:
        contact, names = self.subject.contact, (one.name for one in reversed(self.theirs))
        return (contact.name if contact else "") or next(filter(None, names), "")

    @cached_property
    def lines(self) -> list[ChatLine]:
        shown = Q(delivery=None) | Q(state__in=[State.ACCEPTED, State.DELIVERED, State.WITHHELD])
        ours = self.attempts.filter(shown).select_related("number", "asked_by", "campaign")
        if len(self.theirs) >= self.limit:
            ours = ours.filter(started_at__gte=self.theirs[-self.limit].at)
        lines = [ChatLine(reply.at, reply) for reply in self.theirs]
        for one in ours.prefetch_related("attachment").order_by("-pk")[: self.limit]:
            # WhatsApp's times are whole seconds. Only a campaign's message comes before theirs.
            at = one.started_at.replace(microsecond=0) if one.kind == Kind.FIRST else one.started_at
            lines.insert(0, ChatLine(at, attempt=one, trouble=timeline.trouble_of(one)))
        return sorted(lines, key=lambda line: line.at)

    @property
    def has_earlier(self) -> bool:
        ours = len(self.lines) - len(self.theirs)
        return self.limit < MOST_LINES and max(ours, len(self.theirs)) >= self.limit

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting_ids)

    @cached_property
    def assignee(self) -> User | None:
        assignment = self.assignments.select_related("user").first()
        return assignment.user if assignment else None

    @cached_property
    def standing(self) -> Standing:
        return ledger.standing(self.subject.address)

    @property
    def window(self) -> Window | None:
        wrote_at = max((one.at for one in self.theirs if not one.backfill), default=None)
        return waiting.window_after(wrote_at, self.now)

    @property
    def said_stop(self) -> bool:
        """Their last word was to stop everything, so the open window is no invitation."""
        return self.latest.action == Intent.OPT_OUT and self.standing.blocks(False)

    @property
    def is_writable(self) -> bool:
        return bool(self.window) and not self.said_stop

    @cached_property
    def last_words(self) -> dict[str, str]:
        """What each side said last. A page that shows anything older is out of date."""
        found = {}
        spoken = [one for one in self.theirs if not (one.backfill or one.kind == "reaction")]
        if reply := max(spoken, key=lambda one: one.pk, default=None):
            words = f"{_quote(reply.text or reply.label)}, of {stamp(reply.at)}"
            found["Their last message"] = words
        if ours := self.attempts.filter(kind__in=ANSWERS).select_related("asked_by").last():
            lost = "" if ours.state in UNDER_WAY else ", which may not have arrived"
            by = ours.asked_by or "a colleague"
            found["Our last answer"] = f"{_quote(ours.text or 'A file')}, by {by}{lost}"
        return found

    @property
    def handling(self) -> dict[str, str]:
        return {"Handled by": str(self.assignee or "nobody")}

    @cached_property
    def coming(self) -> list[ComingOffer]:
        return list(coming_offers(self._deliveries, self.now).values())

    @property
    def offers(self) -> list[Campaign]:
        """Those that did not reach them. The gate is asked when the button is pressed."""
        free = (one for one in self._deliveries if not (one.window_due_at and one.window_by_staff))
        return list(dict.fromkeys(one.campaign for one in free if windows.is_eligible(one)))

    @cached_property
    def _deliveries(self) -> list[Delivery]:
        if not (self.window and self.subject.contact):
            return []
        live = self.subject.contact.deliveries.filter(
            campaign__in=Campaign.objects.filter(ending_after(self.now), number=self.number)
        ).exclude(campaign__state=Campaign.State.CANCELLED)
        live = live.exclude(offer_ends_at__lte=self.now).select_related("campaign")
        return sorted(live, key=lambda delivery: delivery.offer_end)

    @cached_property
    def _waiting_ids(self) -> list[int]:
        unanswered = waiting.unanswered_of(self.replies).order_by("-pk")
        return list(unanswered.values_list("pk", flat=True)[:MOST_LINES])


def latest_of(subject: Subject, now: datetime) -> Conversation | None:
    """With the number of ours that they last wrote to."""
    latest = subject.replies.select_related("number").order_by("backfill", "-at", "-pk").first()
    return Conversation(subject, latest.number, now) if latest else None


def coming_offers(deliveries: Sequence[Delivery], now: datetime) -> dict[Delivery, ComingOffer]:
    automatic = [delivery for delivery in deliveries if delivery.window_is_automatic]
    times = windows.coming(automatic, now)
    going = [delivery for delivery in automatic if delivery.pk in times]
    held = {one: bool(holds.hold_on(one, now)) for one in {d.campaign for d in going}}
    return {d: ComingOffer(d.campaign, times[d.pk], held[d.campaign]) for d in going}


def _quote(text: str) -> str:
    return f"“{Truncator(text).chars(70)}”"
