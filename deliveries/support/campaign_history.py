"""The answer to "why didn't they get it?" for each campaign, whether or not they were in it."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Prefetch
from django.db.models.functions import Coalesce

from campaigns.models import Campaign
from contacts.models import Contact
from core import clock
from core.formatting import stamp, when
from deliveries.models import Attempt, Delivery, Run
from deliveries.sending import windows
from deliveries.support import customer_words, reasons
from deliveries.support.explanations import IN_WINDOW, Explanation, explain
from deliveries.support.lookup import Subject
from deliveries.support.outlook import Outlook, outlook_of
from optouts.ledger import erasure

# Older campaigns are listed only if the person was in them.
RECENT_CAMPAIGNS = 5
NOT_ADDED = "It will not be sent to them by itself."


class CampaignStatus(NamedTuple):
    campaign: Campaign
    explanation: Explanation
    outlook: Outlook
    delivery: Delivery | None = None
    last_attempt: Attempt | None = None
    # They were erased since it began, and the record of what they got went with that.
    is_forgotten: bool = False

    @property
    def began_at(self) -> datetime | None:
        """A triggered campaign began for them when their delivery was made."""
        return (self.delivery and self.delivery.created_at) or self.campaign.starts_at

    @property
    def for_customer(self) -> str:
        if self.delivery:
            return customer_words.for_customer(self.delivery, self.outlook, clock.now())
        return customer_words.NOT_KNOWN if self.is_forgotten else customer_words.NOT_SENT


def campaign_history(subject: Subject, now: datetime, limit: int) -> list[CampaignStatus]:
    """The newest campaign first."""
    attempts = Prefetch("attempts", Attempt.objects.select_related("number").order_by("pk"))
    deliveries = subject.deliveries.select_related("contact", "campaign__number", "reviewed_by")
    newest_first = deliveries.order_by(Coalesce("created_at", "campaign__starts_at").desc())
    found = []
    for delivery in newest_first.prefetch_related(attempts)[:limit]:
        outlook, own = outlook_of(delivery, now), list(delivery.attempts.all())
        explanation, last = explain(delivery, outlook, own, now), own[-1] if own else None
        found.append(CampaignStatus(delivery.campaign, explanation, outlook, delivery, last))
    if subject.contact:
        found += _absences(subject, subject.contact, now)
    return sorted(found, key=lambda answer: answer.began_at or now, reverse=True)


def _absences(subject: Subject, contact: Contact, now: datetime) -> list[CampaignStatus]:
    launched = Campaign.objects.exclude(launched_at=None).select_related("tag", "segment")
    recent = list(launched.prefetch_related("exclusions").order_by("-starts_at")[:RECENT_CAMPAIGNS])
    theirs = set(subject.deliveries.values_list("campaign_id", flat=True))
    runs = Run.objects.in_bulk([campaign.pk for campaign in recent])
    erased_at = erasure.erased_at([subject.address]).get(subject.address)
    found = []
    for campaign in (campaign for campaign in recent if campaign.pk not in theirs):
        run = runs.get(campaign.pk)
        outlook = outlook_of(windows.enrolment(campaign, contact.pk), now)
        explanation = _absence(campaign, run, contact, outlook, now)
        is_forgotten = bool(run and erased_at and run.began_at <= erased_at)
        if is_forgotten:
            what = f"Their details were erased on {stamp(erased_at)}, so we cannot say whether it"
            explanation = Explanation(f"{what} went to them before then.", explanation.next)
        found.append(CampaignStatus(campaign, explanation, outlook, is_forgotten=is_forgotten))
    return found


def _absence(
    campaign: Campaign, run: Run | None, contact: Contact, outlook: Outlook, now: datetime
) -> Explanation:
    name = contact.value("first_name") or "this person"
    audience = "our contacts"
    if group := campaign.tag or campaign.segment:
        audience = f"the {'tag' if campaign.tag else 'segment'} “{group}”"
    if excluded := [*campaign.exclude_tags, *campaign.exclude_segments]:
        audience += f" (less those in {' or '.join(f'“{one}”' for one in excluded)})"
    enrolled_at = run.enrolled_at if run else None
    in_window = IN_WINDOW if outlook.may_go_if_they_write else ""
    stop = outlook.plan and outlook.plan.reason
    ruled_out = stop and f"It is not expected to go because {reasons.why(stop, name)}."
    if campaign.state == Campaign.State.CANCELLED and not enrolled_at:
        return Explanation(f"The campaign was cancelled before it came to {name}.", NOT_ADDED)
    if campaign.is_triggered:
        what = f"This campaign goes only to people who enter {audience} while it is on."
        if event := campaign.on_event:
            what = f"This campaign goes to someone in {audience} when our shop reports {event}."
        may_start = campaign.is_listening(now) or not campaign.start_has_passed
        next_step = "It has started no message for them so far." if may_start else NOT_ADDED
        return Explanation(what, next_step)
    if campaign.only_on_reply:
        words = " or ".join(f"“{word}”" for word in campaign.reply_words)
        write = f"send us {words}" if words else "write to us"
        what = f"This campaign goes only to people in {audience} who {write} while it is on."
        until = f"It runs until {when(campaign.offer_end(now))}."
        return Explanation(what, ruled_out or until, outlook.hold)
    if not enrolled_at:
        ahead = campaign.starts_at and campaign.starts_at > now
        what = f"It starts on {when(campaign.starts_at)}." if ahead else "It is only just starting."
        if campaign.state == Campaign.State.PAUSED:
            what = "It was paused before its list was drawn up."
        included = f"It will include {name} if they are in {audience} when its list is drawn up."
        if run and run.last_contact_id < contact.pk:
            included = NOT_ADDED
        return Explanation(what, ruled_out or included, outlook.hold)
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
