from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from campaigns.models import Campaign, Number, Policy
from core import clock
from core.pages import page, render_page, staff
from deliveries.models import Delivery, OutsideMessage
from deliveries.pages.marketing.concerns import (
    LIVE,
    MOST_CAMPAIGNS,
    concerns,
    first_steps,
    rises,
)
from deliveries.pages.marketing.panels import is_refresh, panel_figures, render_with_panel
from deliveries.pages.marketing.periods import PeriodForm
from deliveries.reports.activity import activity, retries_due
from deliveries.reports.caching import CachedFigures, cached_figures
from deliveries.reports.outside import OutsideFigures, outside_figures
from deliveries.reports.results import with_progress


@page()
def home(request: HttpRequest) -> HttpResponse:
    user, now = staff(request), clock.now()
    if not user.has_perm("campaigns.add_campaign") and user.has_perm("deliveries.review_delivery"):
        return redirect("support:replies")
    if not user.has_perm("campaigns.view_campaign"):
        return render_page(request, "deliveries/marketing/no_role.html", "Welcome")

    period, today = PeriodForm(request.GET), timezone.localdate(now)
    counts = panel_figures(
        request,
        ("home", period.days, today),
        lambda: {"activity": activity(period.days), "retries": retries_due(today)},
    )
    cards: dict[str, Any] = {}
    if not is_refresh(request):
        cards = {**_attention(user, wait=False), "outside": _outside(wait=False)}
    live = Campaign.objects.filter(state__in=LIVE).select_related("template")
    return render_with_panel(
        request,
        "home",
        "Home",
        counts=counts,
        period=period,
        today=today,
        currency=Policy.load().currency,
        campaigns=with_progress(live.order_by("starts_at")[:MOST_CAMPAIGNS]),
        steps=[] if Campaign.objects.exclude(launched_at=None).exists() else first_steps(user),
        **cards,
    )


# These two cards ask for their own counts, so that no part of Home waits for another.


@page("campaigns.view_campaign")
def attention(request: HttpRequest) -> HttpResponse:
    context = {**_attention(staff(request), wait=True), "refresh": True}
    return render(request, "deliveries/marketing/attention.html", context)


@page("campaigns.view_campaign")
def outside(request: HttpRequest) -> HttpResponse:
    context = {"outside": _outside(wait=True), "refresh": True}
    return render(request, "deliveries/marketing/outside.html", context)


def _attention(user: User, *, wait: bool) -> dict[str, Any]:
    now = clock.now()
    today = timezone.localdate(now)
    risen = cached_figures(
        ("rises", today), lambda: list(rises(today)), over=Delivery.objects.all(), wait=wait
    )
    return {"concerns": [*concerns(user, now), *(risen.figures or [])], "rises": risen}


def _outside(*, wait: bool) -> CachedFigures[OutsideFigures] | None:
    if not Number.in_use.filter(watch_outside=True).exists():
        return None
    return cached_figures(
        "outside",
        lambda: outside_figures(clock.now()),
        over=OutsideMessage.objects.all(),
        wait=wait,
    )
