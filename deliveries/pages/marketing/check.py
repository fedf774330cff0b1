"""The check before launch, and the people behind its numbers."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from campaigns import checks
from campaigns.models import Campaign, Policy, TestRecipient
from contacts.models import Contact
from core.pages import page, render_page
from core.paging import Page, after_id
from core.refusals import Refusal
from deliveries.pages.marketing.campaigns import find
from deliveries.pages.marketing.controls import control
from deliveries.pages.marketing.forms import OfferForm, TestForm
from deliveries.pages.marketing.panels import is_refresh, render_with_panel
from deliveries.pages.marketing.people import MAY_READ
from deliveries.reports import launch_check
from deliveries.reports.caching import cached_figures
from deliveries.reports.preview import Verdict, verdicts
from deliveries.rules.gate import Stop
from deliveries.rules.outcomes import Reason
from deliveries.runs.forecaster import Forecaster
from deliveries.sending import direct, facts

# The most people whom one page puts through the gate while its reader waits.
AT_ONCE = 3000
QUERIED_AT_ONCE = 50_000
PAGE_SIZE = 50
GATED = {
    "audience": "The audience",
    "sendable": "Will be sent to",
    "skipped": "Left out",
    "waiting": "Must wait",
    "unlikely": "Least likely to be reached",
}
QUERIED = {
    "inactive": ("Inactive", launch_check.inactive),
    "had_lately": ("Had this template lately", launch_check.had_lately),
}


@page("campaigns.view_campaign")
def check(request: HttpRequest, slug: str) -> HttpResponse:
    campaign, now = find(slug), timezone.now()
    if not campaign.is_draft:
        return redirect("marketing:campaign", slug)
    counts = cached_figures(
        ("outlook", campaign.pk, campaign.changed_at, Policy.load().changed_at),
        lambda: launch_check.launch_check(campaign, now, launch_check.SAMPLE),
        over=campaign.audience(now),
        many=AT_ONCE,
        wait=is_refresh(request),
    )
    context: dict[str, Any] = {
        "campaign": campaign,
        "counts": counts,
        "locked": not request.user.has_perm("campaigns.change_campaign"),
    }
    if counts.figures:
        context["skipped"] = _labelled(counts.figures.preview.skipped)
        context["waiting"] = _labelled(counts.figures.preview.waiting)
    if not is_refresh(request):
        context |= {
            "problems": checks.problems(campaign, now),
            "warnings": checks.warnings(campaign, now),
            "message": launch_check.sample_message(campaign, now),
            "starts_later": bool(campaign.starts_at and campaign.starts_at > now),
            "offer_form": OfferForm(campaign),
            "testers": TestRecipient.objects.all(),
        }
    return render_with_panel(request, "check", campaign.name, **context)


@page(*MAY_READ)
def people(request: HttpRequest, slug: str) -> HttpResponse:
    campaign, now = find(slug), timezone.now()
    if not campaign.is_draft:
        return redirect("marketing:campaign", slug)
    show, reason = request.GET.get("show", "audience"), request.GET.get("reason", "")
    if show not in GATED | QUERIED or reason not in ("", *Reason.values):
        raise Http404("There is no such list.")
    after = after_id(request)
    matching: Iterator[tuple[Contact, Verdict]]
    if show in QUERIED:
        title, query = QUERIED[show]
        stretch, last = _stretch(campaign, now, after or 0, QUERIED_AT_ONCE)
        members = query(campaign, now).filter(stretch).order_by("pk")
        matching = ((contact, None) for contact in members[: PAGE_SIZE + 1])
    else:
        title = GATED[show]
        stretch, last = _stretch(campaign, now, after or 0, AT_ONCE)
        members = campaign.audience(now).filter(stretch)
        if show == "unlikely":
            matching = _unlikely(campaign, members, now)
        else:
            gated = verdicts(campaign, members, now)
            matching = (pair for pair in gated if _belongs(pair[1], show, reason))
    found = list(islice(matching, PAGE_SIZE + 1))
    rows = found[:PAGE_SIZE]
    next_after = rows[-1][0].pk if len(found) > PAGE_SIZE else last
    return render_page(
        request,
        "deliveries/marketing/check_people.html",
        title,
        campaign=campaign,
        reason=Reason(reason).label if reason else "",
        rows=[(contact, verdict, isinstance(verdict, Stop)) for contact, verdict in rows],
        gated=show in GATED and show != "unlikely",
        page=Page([contact for contact, _ in rows], next_after, is_first=after is None),
    )


@control
def send_test(request: HttpRequest, campaign: Campaign, user: User) -> str:
    form = TestForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose one of the team's test numbers.")
    recipient = form.cleaned_data["recipient"]
    direct.send_test(campaign, recipient, user)
    return f"A test is queued for {recipient}. It counts in no report."


def _labelled(counts: Counter[str]) -> list[tuple[Reason, int]]:
    return [(Reason(reason), count) for reason, count in counts.most_common() if count]


def _stretch(campaign: Campaign, now: datetime, after: int, size: int) -> tuple[Q, int | None]:
    """The ids of the audience's next `size` people, and the last of them if more follow."""
    rest = Q(pk__gt=after)
    ids = campaign.audience(now).filter(rest).order_by("pk").values_list("pk", flat=True)
    edge = list(ids[size - 1 : size + 1])
    return (rest & Q(pk__lte=edge[0]), edge[0]) if len(edge) > 1 else (rest, None)


def _unlikely(
    campaign: Campaign, members: QuerySet[Contact], now: datetime
) -> Iterator[tuple[Contact, Verdict]]:
    """Those whom the switch leaves out or, while it is off, whom the forecast counts."""
    forecaster, start = Forecaster.load(campaign, now), max(campaign.starts_at or now, now)
    if campaign.exclude_unlikely:
        return ((c, None) for c in members.order_by("pk") if forecaster.unlikely(c))
    found = [
        contact
        for contact, verdict in verdicts(campaign, members, now)
        if forecaster.unlikely(contact) and not isinstance(verdict, Stop)
    ]
    persons = facts.persons(found, campaign.number, start, marketing=True, campaign=campaign)
    pairs = zip(found, persons, strict=True)
    return ((contact, None) for contact, person in pairs if not person.window_open(start))


def _belongs(verdict: Verdict, show: str, reason: str) -> bool:
    stopped = isinstance(verdict, Stop)
    if reason and not (verdict and verdict.reason == reason):
        return False
    return {
        "audience": True,
        "sendable": not stopped,
        "skipped": stopped,
        "waiting": verdict is not None and not stopped,
    }[show]
