"""The answer to "why didn't they get it?" for each campaign, whether or not they were in it."""

from datetime import datetime
from typing import NamedTuple

from campaigns.models import Campaign, Policy
from contacts.models import Contact
from core.formatting import stamp, when
from deliveries.models import Attempt, Delivery, Run
from deliveries.rules.outcomes import RESENDABLE, Outcome
from deliveries.rules.retries import MOST_RETRIES
from deliveries.sending import holds
from deliveries.support.explanations import Explanation, explain
from deliveries.support.lookup import Subject

# Older campaigns are listed only if the person was in them.
RECENT_CAMPAIGNS = 5
NOT_ADDED = "It will not be sent to them by itself."


class CampaignStatus(NamedTuple):
    campaign: Campaign
    explanation: Explanation
    delivery: Delivery | None = None
    last_attempt: Attempt | None = None
    may_resend: bool = False


def campaign_history(subject: Subject, now: datetime, limit: int) -> list[CampaignStatus]:
    """The newest campaign first."""
    deliveries = list(
        subject.deliveries.select_related("contact", "campaign__number", "reviewed_by").order_by(
            "-campaign__starts_at"
        )[:limit]
    )
    attempts = Attempt.objects.filter(delivery__in=deliveries).order_by("pk")
    last = {attempt.delivery_id: attempt for attempt in attempts}
    policy, found = Policy.load(), []
    for delivery in deliveries:
        waits = delivery.is_waiting or delivery.window_due_at
        hold = holds.hold_on(delivery.campaign, now, policy) if waits else ""
        explanation, resend = explain(delivery, now, hold), may_resend(delivery, now)
        found.append(
            CampaignStatus(delivery.campaign, explanation, delivery, last.get(delivery.pk), resend)
        )
    if subject.contact:
        found += _absences(subject, subject.contact, now)
    return sorted(found, key=lambda answer: answer.campaign.starts_at or now, reverse=True)


def may_resend(delivery: Delivery, now: datetime) -> bool:
    """Whether asking is worth a button. The gate has the last word."""
    campaign = delivery.campaign
    if delivery.closed or campaign.state == Campaign.State.CANCELLED:
        return False
    has_a_retry = delivery.outcome == Outcome.WITHHELD and delivery.retries < MOST_RETRIES
    return now < campaign.offer_end(now) and (has_a_retry or delivery.outcome in RESENDABLE)


def _absences(subject: Subject, contact: Contact, now: datetime) -> list[CampaignStatus]:
    launched = Campaign.objects.exclude(launched_at=None).select_related("tag", "segment")
    recent = list(launched.order_by("-starts_at")[:RECENT_CAMPAIGNS])
    theirs = set(subject.deliveries.values_list("campaign_id", flat=True))
    runs = Run.objects.in_bulk([campaign.pk for campaign in recent])
    return [
        CampaignStatus(campaign, _absence(campaign, runs.get(campaign.pk), contact, now))
        for campaign in recent
        if campaign.pk not in theirs
    ]


def _absence(campaign: Campaign, run: Run | None, contact: Contact, now: datetime) -> Explanation:
    name = contact.value("first_name") or "this person"
    audience = f"the tag “{campaign.tag}”" if campaign.tag else f"the segment “{campaign.segment}”"
    enrolled_at = run.enrolled_at if run else None
    if campaign.state == Campaign.State.CANCELLED and not enrolled_at:
        return Explanation(f"The campaign was cancelled before it came to {name}.", NOT_ADDED)
    if campaign.only_on_reply:
        what = f"This campaign goes only to people in {audience} who write to us while it is on."
        if now < campaign.offer_end(now):
            return Explanation(what, f"It runs until {when(campaign.offer_end(now))}.")
        return Explanation(what, "Its offer has ended.")
    if not enrolled_at:
        ahead = campaign.starts_at and campaign.starts_at > now
        return Explanation(
            f"It starts on {when(campaign.starts_at)}." if ahead else "It is only just starting.",
            f"It will include {name} if they are in {audience} when its list is drawn up.",
        )
    in_window = "While the offer is on, you can send it within 24 hours of their writing to you."
    if contact.created_at > enrolled_at:
        what = f"We added {name} on {stamp(contact.created_at)}, after its list was drawn up."
        return Explanation(what, NOT_ADDED, in_window)
    left_out = {
        "were inactive": campaign.exclude_inactive,
        "were unlikely to be reached": campaign.exclude_unlikely,
    }
    but = " or ".join(words for words, applies in left_out.items() if applies)
    but = f", apart from those who {but}" if but else ""
    what = f"It went to {audience}{but}, and {name} was not among them at the time."
    return Explanation(what, NOT_ADDED, in_window)
