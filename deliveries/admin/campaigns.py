"""The list of campaigns. It is here, and not in `campaigns`, because it shows their results."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import path

from campaigns.models import Campaign
from core import clock
from core.admin import ListAdmin, badge, column
from core.pages import moved
from deliveries.pages.marketing.campaigns import WHILE_SENDING, by_id, is_lively
from deliveries.pages.marketing.panels import is_refresh
from deliveries.reports.results import with_progress


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Campaign.State.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Campaign]) -> QuerySet[Campaign]:
        return queryset.filter(state=self.value()) if self.value() else queryset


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
        path("<int:pk>/change/", by_id, name="campaigns_campaign_change"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Campaign]:
        campaigns: QuerySet[Campaign] = super().get_queryset(request)
        return campaigns.prefetch_related("exclusions")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        def drawn(name: str) -> Any:
            return lambda row: render_to_string(
                f"deliveries/marketing/{name}.html",
                {"campaign": row, "progress": row.progress},
                request,
            )

        return [
            column("Campaign", drawn("campaign_cell")),
            column("State", lambda row: badge(row.state, row.get_state_display())),
            column("Progress", drawn("progress")),
            column("Retry withheld messages", drawn("retry_cell")),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        panel = {"panel": "deliveries/marketing/campaigns_panel.html"}
        response = super().changelist_view(request, panel)
        if changelist := getattr(response, "context_data", {}).get("cl"):
            for campaign, progress in with_progress(changelist.result_list):
                campaign.progress = progress  # type: ignore[attr-defined]
                if is_lively(campaign, clock.now()):
                    response.context_data["every"] = 2 * WHILE_SENDING
            if is_refresh(request):
                response.template_name = "deliveries/marketing/panel.html"
        return response
