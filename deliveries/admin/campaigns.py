"""The list of campaigns. It is here, and not in `campaigns`, because it shows their results."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.urls import path
from django.utils import timezone

from campaigns.models import Campaign, Policy
from core import clock, downloads
from core.admin import KeysetChangeList, ListAdmin, matching
from core.forms import errors_in_words
from core.pages import moved, page
from core.paging import Page, after_id
from core.refusals import Refusal
from core.times import day_end, day_start
from deliveries.pages.marketing.campaigns import WHILE_SENDING, by_id, is_lively
from deliveries.pages.marketing.panels import is_refresh, panel_figures
from deliveries.pages.marketing.periods import DatesForm
from deliveries.reports import totals
from deliveries.reports.cohorts import Cohort
from deliveries.reports.results import progress_of
from deliveries.reports.totals import Totals

# Each order's heading, and what it goes by. What is not known comes last, either way.
ORDERS: dict[str, tuple[str, Callable[[Totals], float | Decimal | None]]] = {
    "reached": ("Reached", lambda its: its.counts["delivered"] if its.counts["sent"] else None),
    "read": ("Read rate", lambda its: its.rate("read").share),
    "clicked": ("Click rate", lambda its: its.rate("clicked").share),
    "sales": ("Sales", lambda its: its.money.sales if its.counts["bought"] else None),
    "cost": ("Cost", lambda its: its.money.cost if its.counts["sent"] else None),
}
EXPORTED = ("delivered", "read", "clicked", "bought")


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Campaign.State.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Campaign]) -> QuerySet[Campaign]:
        return queryset.filter(state=self.value()) if self.value() else queryset


class CampaignList(KeysetChangeList):
    """Results are not columns of the table, so it is sorted here. Campaigns are few."""

    orders = ORDERS

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        for name in ("sort", "format", *DatesForm.base_fields):
            self.filter_params.pop(name, None)
        self.params.pop("after", None)
        self.sort, self.started = request.GET.get("sort", ""), DatesForm(request.GET)
        rows = super().get_queryset(request, exclude_parameters)
        since, until = self.started.dates
        rows = rows.filter(starts_at__gte=day_start(since)) if since else rows
        return rows.filter(starts_at__lte=day_end(until)) if until else rows

    def get_results(self, request: HttpRequest) -> None:
        self.counts = panel_figures(request, "campaigns", totals.by_campaign)
        figures = defaultdict(Totals, self.counts.figures or {})
        ids = _sorted(list(self.queryset.values_list("pk", flat=True)), self.sort, figures)
        start = ids.index(after) + 1 if (after := after_id(request)) in ids else 0
        shown = ids[start : start + self.list_per_page]
        found = self.queryset.in_bulk(shown)
        self.result_list = [found[pk] for pk in shown if pk in found]
        self.rows = [
            (one, replace(its, among=Cohort(campaign=one)), progress_of(one, its.counts))
            for one in self.result_list
            if (its := figures[one.pk])
        ]
        has_more = start + len(shown) < len(ids)
        self.page = Page(self.result_list, shown[-1] if has_more else None, not start)
        self.result_count, self.full_result_count, self.multi_page = len(ids), None, False
        asked = (request.GET.get("q"), self.get_filters_params(), *self.started.dates)
        self.is_filtered = any(asked)


def _sorted(ids: list[int], sort: str, figures: dict[int, Totals]) -> list[int]:
    if not (order := ORDERS.get(sort.removeprefix("-"))):
        return ids
    known = {pk: value for pk in ids if (value := order[1](figures[pk])) is not None}
    in_order = sorted(known, key=known.__getitem__, reverse=sort.startswith("-"))
    return in_order + [pk for pk in ids if pk not in known]


@page("campaigns.view_campaign")
def export(request: HttpRequest) -> HttpResponseBase:
    """All that the list's search and filters find, in its order."""
    try:
        if not (started := DatesForm(request.GET)).is_valid():
            raise Refusal(errors_in_words(started))
        campaigns = {campaign.pk: campaign for campaign in matching(request, Campaign)}
    except Refusal as refusal:
        raise Http404(str(refusal)) from None
    figures = defaultdict(Totals, totals.by_campaign())
    header = ["Campaign", "State", "Start", "Template", "Audience"]
    rows = [
        [*_described(campaigns[pk]), *totals.cells(EXPORTED, figures[pk])]
        for pk in _sorted(list(campaigns), request.GET.get("sort", ""), figures)
    ]
    header += totals.columns(EXPORTED, Policy.load().currency)
    return downloads.download("campaigns", request.GET.get("format", "csv"), header, rows)


def _described(campaign: Campaign) -> list[object]:
    start = campaign.starts_at and timezone.localtime(campaign.starts_at).replace(microsecond=0)
    return [
        campaign.name,
        campaign.state,
        start,
        campaign.template.name,
        campaign.audience_in_words,
    ]


@admin.register(Campaign)
class CampaignAdmin(ListAdmin):
    add_label = "New campaign"
    when_empty = (
        "No campaigns yet. Press New campaign, then choose who gets which template."
        " You see what would happen before anything is sent."
    )
    change_list_template = "deliveries/marketing/campaigns.html"
    list_filter = [StateFilter]
    list_per_page = 20
    list_select_related = ["template", "tag", "segment"]
    search_fields = ["name", "slug", "template__name"]
    search_help_text = "Name or template"
    own_pages = [
        path(
            "add/", moved("campaigns:new", "campaigns.add_campaign"), name="campaigns_campaign_add"
        ),
        path("export/", export, name="campaigns_campaign_export"),
        path("<int:pk>/change/", by_id, name="campaigns_campaign_change"),
    ]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return CampaignList

    def get_queryset(self, request: HttpRequest) -> QuerySet[Campaign]:
        campaigns: QuerySet[Campaign] = super().get_queryset(request)
        return campaigns.prefetch_related("exclusions")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request)
        if changelist := getattr(response, "context_data", {}).get("cl"):
            is_sending = any(is_lively(one, clock.now()) for one in changelist.result_list)
            response.context_data |= {
                "panel": "deliveries/marketing/campaigns_panel.html",
                "counts": changelist.counts,
                "currency": Policy.load().currency,
                "every": 2 * WHILE_SENDING if is_sending else None,
                "refresh": is_refresh(request),
            }
            if is_refresh(request):
                response.template_name = "deliveries/marketing/panel.html"
        return response
