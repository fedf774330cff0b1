"""What Home asks its reader to see to: trouble now, and a new workspace's first steps."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse

from campaigns.models import Campaign, Number, Policy, Template
from campaigns.models.quality import FALLEN, Rated
from contacts.models import Contact
from core.formatting import counted
from core.models import Endpoint
from deliveries.housekeeping import health
from deliveries.reports import saturation
from deliveries.reports.rises import opt_out_rate
from deliveries.sending import holds
from deliveries.support.causes import open_faults
from optouts.models import Review

LIVE = (Campaign.State.RUNNING, Campaign.State.PAUSED, Campaign.State.SCHEDULED)
MOST_CAMPAIGNS = 8
MOST_TEMPLATES = 3


class Concern(NamedTuple):
    tone: str
    heading: str
    text: str
    url: str = ""
    action: str = ""


class SetupStep(NamedTuple):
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
    yield from _fallen_ratings(user)
    if user.has_perm("core.view_endpoint"):
        for endpoint in Endpoint.objects.exclude(off_reason=""):
            url = endpoint.get_absolute_url()
            yield Concern("warn", f"{endpoint} is switched off.", endpoint.off_reason, url, "Open")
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


def rises(today: date) -> Iterator[Concern]:
    """These take counting, so Home keeps them for a while."""
    if (withheld := saturation.overall(today)).is_rising:
        yield Concern(
            "withheld",
            "WhatsApp is holding back more.",
            f"{withheld.latest.percent} of first attempts in the last 7 days, up from"
            f" {withheld.earlier.percent}. Send less often, and leave out the inactive.",
            reverse("marketing:saturation"),
            "See where",
        )
    if (left := opt_out_rate(today)).is_rising:
        yield Concern(
            "opted_out",
            "More people are opting out.",
            f"{left.latest.percent} of those reached in the last 7 days, up from"
            f" {left.earlier.percent}. Stop the template that they leave after,"
            " or send less often.",
            f"{reverse('marketing:templates')}?days=30",
            "See which",
        )


def _fallen_ratings(user: User) -> Iterator[Concern]:
    for number in Number.in_use.filter(FALLEN):
        yield _rating(
            number,
            "It may limit your sending. Send less, and only to the engaged, until it recovers.",
            _url_for(user, "campaigns.view_number", "admin:campaigns_number_changelist"),
        )
    usable = Template.objects.filter(
        status__in=("APPROVED", "PAUSED"), account_id__in=Number.in_use.values("account_id")
    )
    # RED sorts before YELLOW.
    for template in usable.filter(FALLEN).order_by("quality", "name")[:MOST_TEMPLATES]:
        yield _rating(
            template,
            "It may pause this template. Reword it, or send it only to the engaged.",
            _url_for(user, "campaigns.view_template", "admin:campaigns_template_changelist"),
        )


def _rating(rated: Rated, advice: str, url: str) -> Concern:
    tone, rating = ("bad", "low") if rated.quality == "RED" else ("warn", "medium")
    return Concern(tone, f"Meta's quality rating of {rated} fell to {rating}.", advice, url, "Open")


def first_steps(user: User) -> list[SetupStep]:
    return [
        SetupStep(label, rows.exists(), _url_for(user, permission, url))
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
