from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from campaigns.models import Campaign, Policy
from core import clock
from core.pages import page, render_page, staff
from deliveries.models import Delivery
from deliveries.pages.marketing.concerns import (
    LIVE,
    MOST_CAMPAIGNS,
    Concern,
    concerns,
    first_steps,
    rises,
)
from deliveries.pages.marketing.panels import is_refresh, render_with_panel
from deliveries.pages.marketing.periods import PeriodForm
from deliveries.reports.activity import Activity, activity, retries_due
from deliveries.reports.caching import cached_figures
from deliveries.reports.cohorts import Figure
from deliveries.reports.results import with_progress


class Overview(NamedTuple):
    activity: Activity
    retries: list[Figure]
    rises: list[Concern]


@page()
def home(request: HttpRequest) -> HttpResponse:
    user, now = staff(request), clock.now()
    if not user.has_perm("campaigns.add_campaign") and user.has_perm("deliveries.review_delivery"):
        return redirect("support:failures")
    if not user.has_perm("campaigns.view_campaign"):
        return render_page(request, "deliveries/marketing/no_role.html", "Welcome")

    period, today = PeriodForm(request.GET), timezone.localdate(now)
    counts = cached_figures(
        ("home", period.days, today),
        lambda: Overview(activity(period.days), retries_due(today), list(rises(today))),
        over=Delivery.objects.all(),
        wait=is_refresh(request),
    )
    live = Campaign.objects.filter(state__in=LIVE).select_related("template")
    return render_with_panel(
        request,
        "home",
        "Home",
        counts=counts,
        period=period,
        today=today,
        currency=Policy.load().currency,
        concerns=list(concerns(user, now)),
        campaigns=with_progress(live.order_by("starts_at")[:MOST_CAMPAIGNS]),
        steps=[] if Campaign.objects.exclude(launched_at=None).exists() else first_steps(user),
    )
