"""What Home asks its reader to see to: trouble now, and a new workspace's first steps."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse

from campaigns.models import Campaign, Number, Policy, Template
from contacts.models import Contact
from core.formatting import counted
from deliveries.housekeeping import health
from deliveries.sending import holds
from deliveries.support.causes import open_faults
from optouts.models import Review

LIVE = (Campaign.State.RUNNING, Campaign.State.PAUSED, Campaign.State.SCHEDULED)
MOST_CAMPAIGNS = 8


class Concern(NamedTuple):
    tone: str
    heading: str
    text: str
    url: str = ""
    action: str = ""


class Step(NamedTuple):
    label: str
    done: bool
    url: str  # Empty where this user may not take it.


def concerns(user: User, now: datetime) -> Iterator[Concern]:
    waiting = Campaign.objects.filter(state__in=LIVE).select_related("number", "template")
    if Policy.load().sending_paused:
        yield Concern("warn", "All sending is paused.", "An admin can resume it.")
    else:
        # A pause that a person chose needs no attention; one that the product made does.
        stuck = waiting.filter(~Q(state=Campaign.State.PAUSED) | ~Q(pause_reason=""))
        for campaign in stuck[:MOST_CAMPAIGNS]:
            if hold := holds.hold_on(campaign, now):
                url = reverse("marketing:campaign", args=[campaign.slug])
                yield Concern("warn", f"{campaign} is not sending.", hold, url, "Open")
    if waiting.exists() and (problem := health.status(now).problem):
        yield Concern("bad", "Sending may be stalled.", f"{problem} Tell your admin.")
    if reviews := Review.objects.filter(closed_at=None).count():
        yield Concern(
            "info",
            f"{counted(reviews, 'reply,replies')} may be asking to stop.",
            "Until support decides, marketing to whoever wrote waits, for 3 days at most.",
            _url_for(user, "optouts.view_review", "optouts:reviews"),
            "Review",
        )
    if user.has_perm("deliveries.review_delivery") and (faults := open_faults()):
        yield Concern(
            "info",
            f"{counted(faults, 'failed or unanswered delivery,failed or unanswered deliveries')}.",
            "Nobody has reviewed these yet. Withheld messages are not among them.",
            reverse("support:failures"),
            "Review",
        )


def first_steps(user: User) -> list[Step]:
    return [
        Step(label, rows.exists(), _url_for(user, permission, url))
        for label, rows, permission, url in (
            (
                "Connect a WhatsApp number",
                Number.in_use,
                "campaigns.add_number",
                "admin:campaigns_number_changelist",
            ),
            (
                "Have a template approved",
                Template.objects.filter(status="APPROVED"),
                "campaigns.view_template",
                "admin:campaigns_template_changelist",
            ),
            (
                "Import contacts who opted in",
                Contact.objects,
                "contacts.add_import",
                "admin:contacts_import_add",
            ),
            (
                "Launch your first campaign",
                Campaign.objects.none(),
                "campaigns.add_campaign",
                "campaigns:new",
            ),
        )
    ]


def _url_for(user: User, permission: str, name: str) -> str:
    return reverse(name) if user.has_perm(permission) else ""
