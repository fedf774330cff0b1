from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone

from campaigns.pages.forms.campaign import audience_choices
from core import clock
from core.pages import page
from deliveries.pages.marketing.forms import MembersField
from deliveries.pages.marketing.panels import panel_figures, render_with_panel
from deliveries.reports.cohorts import audience_key
from deliveries.reports.periods import Days
from deliveries.reports.saturation import saturation
from deliveries.reports.templates import template_rates

PERIODS = {"30": "30 days", "91": "13 weeks", "365": "A year"}


@page("campaigns.view_campaign")
def saturation_page(request: HttpRequest) -> HttpResponse:
    today = timezone.localdate(clock.now())
    try:
        members = MembersField(required=False).clean(request.GET.get("members"))
    except ValidationError:
        raise Http404("There is no such segment or tag.") from None
    chosen = audience_key(members) if members else ""
    counts = panel_figures(
        request, ("saturation", today, chosen), lambda: saturation(today, members)
    )
    return render_with_panel(
        request,
        "saturation",
        "Saturation",
        counts=counts,
        chosen=chosen,
        audiences=audience_choices()[1:],
    )


@page("campaigns.view_campaign")
def templates_page(request: HttpRequest) -> HttpResponse:
    period = request.GET.get("days", "")
    period = period if period in PERIODS else "91"
    days = Days.until(timezone.localdate(clock.now()), int(period))
    counts = panel_figures(request, ("templates", days), lambda: template_rates(days))
    return render_with_panel(
        request, "templates", "Template results", counts=counts, period=period, periods=PERIODS
    )
