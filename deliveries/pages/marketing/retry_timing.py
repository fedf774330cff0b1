"""The part of the campaign editor that shows when retries would go."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from campaigns.pages.editor import posted
from core import clock
from core.pages import page
from deliveries.reports import retry_timing

SCHEDULE = {"starts_at", "offer_ends_at", "own_hours", "quiet_start", "quiet_end", "max_retries"}
TEMPLATE = "deliveries/marketing/retry_timing.html"


@page()
@require_POST
def panel(request: HttpRequest) -> HttpResponse:
    editor, now = posted(request), clock.now()
    if SCHEDULE & editor.form.errors.keys():
        return render(request, TEMPLATE)
    timings, history = retry_timing.timings(editor.draft, now), retry_timing.history(now)
    context = {
        "campaign": editor.draft,
        "timings": timings,
        "days": retry_timing.chart(history),
        "last_day": retry_timing.LAST_DAY_SHOWN,
        "advice": timings.advice(history),
    }
    return render(request, TEMPLATE, context)
