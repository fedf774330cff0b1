"""The list behind a number, to read, export, or tag for a follow-up."""

from collections.abc import Iterator
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone

from campaigns.models import Campaign
from contacts import tagging
from contacts.models import Contact
from core import audit
from core.bulk import read_ids
from core.downloads import download
from core.formatting import people as in_people
from core.pages import button, page, staff
from core.paging import keyset
from deliveries.models import Delivery
from deliveries.pages.marketing.forms import CohortForm
from deliveries.pages.marketing.panels import is_refresh, render_with_panel
from deliveries.reports import export as exporting
from deliveries.reports.caching import cached_figures
from deliveries.reports.cohorts import Cohort

MAY_READ = ("campaigns.view_campaign", "contacts.view_contact")
FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSON lines"}


@page(*MAY_READ)
def people(request: HttpRequest) -> HttpResponse:
    cohort = _cohort(request)
    deliveries = cohort.deliveries()
    among = cohort.campaign.deliveries.all() if cohort.campaign else Delivery.objects.all()
    total = cached_figures(cohort.query, deliveries.count, over=among, wait=is_refresh(request))
    rows = deliveries.prefetch_related("contact", "campaign")
    return render_with_panel(
        request,
        "people",
        cohort.label,
        cohort=cohort,
        counts=total,
        page=None if is_refresh(request) else keyset(request, rows),
        formats=FORMATS,
    )


@page(*MAY_READ, "deliveries.export_delivery")
def export(request: HttpRequest) -> HttpResponseBase:
    cohort, format_ = _cohort(request), request.GET.get("format", "csv")
    if format_ not in FORMATS:
        raise Http404("There is no such format.")
    audit.log(staff(request), cohort.campaign or Campaign, f"Exported a list: {_named(cohort)}.")
    if campaign := cohort.campaign:
        rows = exporting.rows(campaign, cohort.deliveries())
        return download(f"{campaign.slug}-{cohort.show}", format_, exporting.HEADER, rows)
    name = f"{cohort.show}-{timezone.localdate(timezone.now())}"
    return download(name, format_, (*exporting.HEADER, "campaign"), _across_campaigns(cohort))


@button(*MAY_READ, "contacts.change_contact", back=lambda request: _cohort(request).url)
def tag(request: HttpRequest) -> str:
    cohort, name = _cohort(request), tagging.tidy(request.POST.get("name", ""))
    # Read to the end first: SQLite cannot write on a connection whose read has gone stale.
    added = in_people(tagging.tag(read_ids(cohort.deliveries(), "contact"), name))
    audit.log(staff(request), Contact, f"Tagged {added}: {_named(cohort)}.")
    return f"Added the tag “{name}” to {added}. Choose it as a campaign's audience."


def _cohort(request: HttpRequest) -> Cohort:
    form = CohortForm(request.GET)
    if not form.is_valid():
        raise Http404(f"There is no such list. {form.errors.as_text()}")
    return form.cohort()


def _named(cohort: Cohort) -> str:
    return ", ".join([cohort.label, *cohort.conditions])


def _across_campaigns(cohort: Cohort) -> Iterator[tuple[Any, ...]]:
    deliveries = cohort.deliveries()
    for campaign in list(Campaign.objects.filter(pk__in=deliveries.values("campaign"))):
        for row in exporting.rows(campaign, deliveries.filter(campaign=campaign)):
            yield *row, campaign.slug
