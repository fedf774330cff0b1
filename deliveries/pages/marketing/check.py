"""The check before launch, and the people behind its numbers."""

from collections import Counter
from datetime import datetime
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from campaigns import checks
from campaigns.messages.versions import versions_of
from campaigns.models import Campaign, Policy, TestRecipient
from campaigns.pages import event_requests, facts
from core import clock
from core.pages import page, render_page
from core.paging import Page, after_id
from deliveries.pages.marketing.campaigns import find, trigger_terms
from deliveries.pages.marketing.forms import OfferForm
from deliveries.pages.marketing.panels import is_refresh, panel_figures, render_with_panel
from deliveries.pages.marketing.people import MAY_READ
from deliveries.reports import launch_check, launch_lists
from deliveries.reports.caching import CachedFigures
from deliveries.reports.samples import rows_to_read
from deliveries.reports.sent_tests import latest_tests, may_change
from deliveries.reports.trigger_check import trigger_check
from deliveries.rules.gate import Stop
from deliveries.rules.outcomes import Reason
from deliveries.rules.retries import KNOWN_WAITS
from deliveries.support.timeline import tone_of, trouble_of

PAGE_SIZE = 50
# The largest audience that the page checks in full when asked. It takes several seconds.
MOST_ON_REQUEST = 50_000
WAITS = {*KNOWN_WAITS, Reason.REVIEW, Reason.MESSAGING_LIMIT}


@page("campaigns.view_campaign")
def check(request: HttpRequest, slug: str) -> HttpResponse:
    campaign, now = find(slug), clock.now()
    if not campaign.is_draft:
        return redirect("marketing:campaign", slug)
    if request.headers.get("HX-Target") == "tests":
        return render(request, "deliveries/marketing/tests.html", _tests(campaign, now))
    context: dict[str, Any] = {
        "campaign": campaign,
        "locked": not request.user.has_perm("campaigns.change_campaign"),
        **(_trial(campaign, now) if campaign.is_triggered else _counts(request, campaign, now)),
    }
    if not is_refresh(request):
        context |= {
            "problems": checks.problems(campaign, now),
            "warnings": checks.warnings(campaign, now),
            "message": launch_check.sample_message(campaign, now),
            "starts_later": bool(campaign.starts_at and campaign.starts_at > now),
            "offer_form": OfferForm(campaign),
            **_tests(campaign, now),
        }
    name = "trigger_check" if campaign.is_triggered else "check"
    return render_with_panel(request, name, campaign.name, **context)


@page(*MAY_READ)
def people(request: HttpRequest, slug: str) -> HttpResponse:
    campaign, now = find(slug), clock.now()
    if not campaign.is_draft:
        return redirect("marketing:campaign", slug)
    show, reason = request.GET.get("show", "audience"), request.GET.get("reason", "")
    if show not in launch_lists.TITLES or reason not in ("", *Reason.values):
        raise Http404("There is no such list.")
    after = after_id(request)
    rows, next_after = launch_lists.part(campaign, now, show, reason, after or 0, PAGE_SIZE)
    return render_page(
        request,
        "deliveries/marketing/check_people.html",
        launch_lists.TITLES[show],
        campaign=campaign,
        reason=Reason(reason).label if reason else "",
        rows=[(contact, verdict, isinstance(verdict, Stop)) for contact, verdict in rows],
        gated=show in launch_lists.GATED,
        page=Page([contact for contact, _ in rows], next_after, is_first=after is None),
    )


def _counts(request: HttpRequest, campaign: Campaign, now: datetime) -> dict[str, Any]:
    sample = MOST_ON_REQUEST if "exactly" in request.GET else launch_check.SAMPLE
    counts = panel_figures(
        request,
        ("check", campaign.pk, facts.everything(campaign), Policy.load().changed_at, sample),
        lambda: launch_check.launch_check(campaign, now, sample),
        over=rows_to_read(campaign, now),
        many=launch_lists.AT_ONCE,
    )
    if not counts.figures:
        return {"counts": counts}
    return {
        "counts": counts,
        "skipped": _labelled(counts.figures.preview.skipped),
        "waits": WAITS,
        "may_be_exact": counts.figures.preview.audience <= MOST_ON_REQUEST,
        "waiting": _labelled(counts.figures.preview.waiting),
    }


def _trial(campaign: Campaign, now: datetime) -> dict[str, Any]:
    return {
        "counts": CachedFigures(trigger_check(campaign, now)),
        "requests": event_requests.needed(campaign, versions_of(campaign)),
        **trigger_terms(campaign, now),
    }


def _tests(campaign: Campaign, now: datetime) -> dict[str, Any]:
    testers = TestRecipient.objects.all()
    tests = latest_tests(campaign, testers)
    return {
        "testers": testers,
        "tests": [(who, test, tone_of(test), trouble_of(test)) for who, test in tests.items()],
        "tests_may_change": any(may_change(test, now) for test in tests.values()),
    }


def _labelled(counts: Counter[str]) -> list[tuple[Reason, int]]:
    return [(Reason(reason), count) for reason, count in counts.most_common() if count]
