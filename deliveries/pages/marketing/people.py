"""The list behind a number, to read, export, or tag for a follow-up."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone

from campaigns.models import Campaign
from contacts.pages import listing
from core import audit, clock, downloads
from core.bulk import read_ids
from core.pages import button, page, staff
from core.paging import keyset
from core.refusals import Refusal
from deliveries.models import Delivery, Reply
from deliveries.pages.marketing.forms import CohortForm
from deliveries.pages.marketing.panels import is_refresh, panel_figures, render_with_panel
from deliveries.reports import export as exporting
from deliveries.reports.cohorts import Cohort

MAY_READ = ("campaigns.view_campaign", "contacts.view_contact")
MAY_EXPORT = (*MAY_READ, "deliveries.export_delivery")
FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON lines"}
REPLIES_SHOWN = 3


@page(*MAY_READ)
def people(request: HttpRequest) -> HttpResponse:
    cohort = _cohort(request)
    deliveries = cohort.deliveries()
    among = cohort.campaign.deliveries.all() if cohort.campaign else Delivery.objects.all()
    total = panel_figures(request, cohort.query, deliveries.count, over=among)
    rows = deliveries.prefetch_related("contact", "campaign")
    shows_replies = cohort.show == "replied" and request.user.has_perm("deliveries.view_reply")
    if shows_replies:
        first = Reply.objects.order_by("at", "pk")[:REPLIES_SHOWN]
        rows = rows.prefetch_related(Prefetch("replies", first, "first_replies"))
    return render_with_panel(
        request,
        "people",
        cohort.label,
        cohort=cohort,
        counts=total,
        page=None if is_refresh(request) else keyset(request, rows),
        formats=FORMATS,
        shows_replies=shows_replies,
    )


@page(*MAY_EXPORT)
def export(request: HttpRequest) -> HttpResponseBase:
    cohort, format_ = _cohort(request), request.GET.get("format", "csv")
    if format_ not in FORMATS:
        raise Http404("There is no such format.")
    campaign = cohort.campaign
    name = (
        f"{campaign.slug}-{cohort.show}"
        if campaign
        else f"{cohort.show}-{timezone.localdate(clock.now())}"
    )
    if cohort.show == "unreached":
        table = exporting.unreached_page_table(
            format_, cohort.deliveries(), with_campaign=not campaign
        )
    else:
        table = exporting.page_table(format_, with_campaign=not campaign)
    ids = read_ids(cohort.deliveries().order_by("pk"), "pk")
    try:
        response = downloads.export(
            name, format_, table, ids, staff(request), permissions=MAY_EXPORT, back=cohort.url
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(cohort.url)
    audit.log(staff(request), campaign or Campaign, f"Exported a list: {_named(cohort)}.")
    return response


@button(*MAY_READ, "contacts.change_contact", back=lambda request: _cohort(request).url)
def tag(request: HttpRequest) -> HttpResponse | str:
    cohort = _cohort(request)
    ids = sorted(set(read_ids(cohort.deliveries(), "contact")))
    result = listing.add_tag(request, ids, cohort.url, _named(cohort))
    return f"{result} Choose it as a campaign's audience." if isinstance(result, str) else result


def _cohort(request: HttpRequest) -> Cohort:
    form = CohortForm(request.GET)
    if not form.is_valid():
        raise Http404(f"There is no such list. {form.errors.as_text()}")
    return form.cohort()


def _named(cohort: Cohort) -> str:
    return ", ".join([cohort.label, *cohort.conditions])
