from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from campaigns.models import Campaign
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
from deliveries.reports.activity import Series, activity, retries_due
from deliveries.reports.caching import cached_figures
from deliveries.reports.cohorts import Figure
from deliveries.reports.periods import Days
from deliveries.reports.results import with_progress

# Days in the period: its name, and the days in each bar.
PERIODS = {"7": ("7 days", 1), "30": ("30 days", 1), "91": ("13 weeks", 7)}


class Overview(NamedTuple):
    series: list[Series]
    retries: list[Figure]
    rises: list[Concern]

    @property
    def rows(self) -> list[tuple[tuple[str, Figure], ...]]:
        """The series side by side, the latest step first."""
        columns = ([(one.label, step) for step in one.steps] for one in self.series)
        return list(zip(*columns, strict=True))[::-1]


@page()
def home(request: HttpRequest) -> HttpResponse:
    user, now = staff(request), clock.now()
    if not user.has_perm("campaigns.add_campaign") and user.has_perm("deliveries.review_delivery"):
        return redirect("support:failures")
    if not user.has_perm("campaigns.view_campaign"):
        return render_page(request, "deliveries/marketing/no_role.html", "Welcome")

    period = request.GET.get("days", "")
    period = period if period in PERIODS else "30"
    days = Days.until(timezone.localdate(now), int(period))
    counts = cached_figures(
        ("home", days),
        lambda: Overview(
            activity(days, PERIODS[period][1]),
            retries_due(days.last),
            list(rises(days.last)),
        ),
        over=Delivery.objects.all(),
        wait=is_refresh(request),
    )
    live = Campaign.objects.filter(state__in=LIVE).select_related("template")
    return render_with_panel(
        request,
        "home",
        "Home",
        counts=counts,
        days=days,
        period=period,
        periods=PERIODS,
        concerns=list(concerns(user, now)),
        campaigns=with_progress(live.order_by("starts_at")[:MOST_CAMPAIGNS]),
        steps=[] if Campaign.objects.exclude(launched_at=None).exists() else first_steps(user),
    )
