"""One person's attempts, statuses, replies and consent, as one list in order of time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from deliveries.models import Attachment, Attempt, Delivery, OutsideMessage, Reply
from deliveries.rules.outcomes import Kind, Outcome, Reason, State
from deliveries.rules.statuses import meaning_of
from deliveries.sending import outside
from deliveries.support.lookup import Subject
from deliveries.support.outlook import Outlook
from optouts import ledger
from optouts.models import ConsentEvent

# The kit's colour for each state that has none under its own name.
_TONES: dict[str, str] = {
    State.SENDING: "accepted",
    State.DROPPED: "skipped",
    State.NOT_SENT: "neutral",
    State.THROTTLED: "neutral",
    State.GLITCH: "neutral",
}
_SAID = {
    "text": "They wrote",
    "button": "They tapped a button",
    "interactive": "They tapped a button",
    "reaction": "They reacted",
}


class StatusStep(NamedTuple):
    at: datetime
    label: str


@dataclass(frozen=True)
class TimelineItem:
    at: datetime
    title: str
    tone: str
    badge: str = ""
    text: str = ""
    quote: str = ""
    steps: tuple[StatusStep, ...] = ()
    attempt: Attempt | None = None
    planned: bool = False
    reply: Reply | None = None
    file: Attachment | None = None


def timeline(
    subject: Subject,
    outlooks: Mapping[Delivery, Outlook],
    now: datetime,
    limit: int,
    *,
    replies: bool = True,
    consent: bool = True,
) -> list[TimelineItem]:
    """The newest `limit` entries, with what is planned above them."""
    attempts = subject.attempts.select_related("campaign", "number", "asked_by").order_by("-pk")
    attempts = attempts.prefetch_related("attachment")
    # Of two entries at one time, the one that is added first here shows as the later.
    entries = [entry for pair in outlooks.items() for entry in _of_delivery(*pair, now)]
    entries += (_of_attempt(attempt, with_text=replies) for attempt in attempts[:limit])
    entries += map(_of_outside, outside.history(subject.addresses, limit))
    if consent:
        entries += map(_of_consent, ledger.history(subject.address).reverse()[:limit])
    if replies:
        theirs = subject.replies.prefetch_related("attachment").order_by("-at", "-pk")
        entries += map(_of_reply, theirs[:limit])
    return sorted(entries, key=lambda entry: entry.at, reverse=True)[:limit]


def tone_of(attempt: Attempt) -> str:
    return _TONES.get(attempt.state, attempt.state)


def trouble_of(attempt: Attempt) -> str:
    """What went wrong, if anything did."""
    if attempt.state == State.DROPPED and attempt.kind == Kind.WINDOW:
        return "The automatic offer was stopped for this window."
    if attempt.state == State.DROPPED:
        return f"{Reason(attempt.reason).label}." if attempt.reason else ""
    if attempt.state == State.NOT_SENT:
        return "We could not connect to WhatsApp, so it never left."
    if attempt.state == State.UNKNOWN:
        return "WhatsApp did not answer, so it may or may not have gone."
    if not attempt.failed_at:
        return ""
    if attempt.delivered_at:
        return "WhatsApp also reported a failure, but it arrived on at least one of their devices."
    return meaning_of(attempt.receipt, legacy=attempt.number.legacy_limit_codes).meaning


def _of_delivery(delivery: Delivery, outlook: Outlook, now: datetime) -> Iterator[TimelineItem]:
    """Only what no attempt shows: a send that is planned, or one that never was."""
    campaign, plan = delivery.campaign, outlook.plan or delivery.position
    why = f"{plan.reason.label}." if plan.reason else ""
    if (at := outlook.window_send_at) and not outlook.hold:
        send = "Claim" if delivery.window_kind is Kind.CLAIM else "Window send"
        yield TimelineItem(at, f"{send} of {campaign}", "queued", "Planned", planned=True)
    if plan.due_at and not outlook.hold:
        retry = delivery.outcome == Outcome.RETRY_SCHEDULED
        title = f"Retry {delivery.retries + 1} of {campaign}" if retry else str(campaign)
        at = max(plan.due_at, now)
        yield TimelineItem(at, title, delivery.outcome, "Planned", why, planned=True)
    elif delivery.outcome == Outcome.SKIPPED and not delivery.requests and campaign.starts_at:
        yield TimelineItem(
            delivery.created_at or campaign.starts_at, str(campaign), "skipped", "Not sent", why
        )


def _of_attempt(attempt: Attempt, *, with_text: bool) -> TimelineItem:
    kind = Kind(attempt.kind)
    title = f"Retry {attempt.retry}" if kind is Kind.RETRY else str(kind.label)
    if kind is Kind.WINDOW and not attempt.delivery_id:
        title = "Offer stopped"
    if attempt.delivery_id:
        of = {Kind.RESEND: "Resend", Kind.CLAIM: "Claim"}.get(kind, title)
        title = str(attempt.campaign) if kind is Kind.FIRST else f"{of} of {attempt.campaign}"
    elif attempt.asked_by:
        title += f" by {attempt.asked_by.get_full_name() or attempt.asked_by}"
    return TimelineItem(
        attempt.started_at,
        title,
        tone="read" if attempt.read_at else tone_of(attempt),
        badge="Read" if attempt.read_at else attempt.get_state_display(),
        text=trouble_of(attempt),
        quote=attempt.text if with_text else "",
        steps=tuple(_steps(attempt)),
        attempt=attempt,
        file=getattr(attempt, "attachment", None) if with_text else None,
    )


def _steps(attempt: Attempt) -> Iterable[StatusStep]:
    """In the order that they happen. Meta's times are whole seconds, so they cannot be sorted."""
    times = {
        "Held by Meta for pacing" if attempt.held else "Accepted": attempt.accepted_at,
        "Withheld" if attempt.state == State.WITHHELD else "Failure reported": attempt.failed_at,
        "Delivered": attempt.delivered_at,
        "Read": attempt.read_at,
    }
    return (StatusStep(at, label) for label, at in times.items() if at)


def _of_outside(message: OutsideMessage) -> TimelineItem:
    title = "Marketing from another of our tools"
    if message.delivered_at:
        counts = "It counts toward our cap."
        return TimelineItem(message.sent_at, title, "delivered", "Delivered", counts)
    wait = "Our own marketing waits for 24 hours after that."
    return TimelineItem(message.withheld_at or message.sent_at, title, "withheld", "Withheld", wait)


def _of_reply(reply: Reply) -> TimelineItem:
    title = _SAID.get(reply.kind, "They sent")
    text = "Copied from the phone's history, so it opened no window." if reply.backfill else ""
    text = "Written in a chat that another app answers." if reply.standby else text
    badge = "Possible opt-out" if reply.action == "review" else ""
    return TimelineItem(reply.at, title, "replied", badge, text, reply.text, reply=reply)


def _of_consent(event: ConsentEvent) -> TimelineItem:
    details = [
        event.get_scope_display(),
        f"Source: {event.origin or event.get_source_display()}",
        f"recorded by {event.actor}" if event.actor else "",
        "" if event.dated else "date unknown, so shown when it was recorded",
    ]
    text = " · ".join(filter(None, details))
    return TimelineItem(event.at, event.get_kind_display(), event.tone, text=text)
