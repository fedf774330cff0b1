"""Numbers, templates and settings. Campaigns are in `deliveries.admin`, with their results."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import path
from django.utils.text import Truncator

from campaigns.joining import admin as join_links  # noqa: F401
from campaigns.models import Number, Policy, Price, Template, TestRecipient
from campaigns.models.template import APPROVED, DELETED
from campaigns.pages import numbers, policy, templates
from campaigns.pages.forms.policy import PriceForm, TestRecipientForm
from core import clock
from core.admin import ListAdmin, ModelAdmin, column, with_note
from core.formatting import number as figure
from core.formatting import when
from whatsapp import countries
from whatsapp.templates import read as read_layout

QUALITY = column(
    "Quality", lambda row: render_to_string("campaigns/quality.html", {"quality": row.quality})
)


@admin.register(Number)
class NumberAdmin(ListAdmin):
    heading = "WhatsApp numbers"
    lede = "The numbers that you send from, with what Meta last said of each."
    add_label = "Connect a number"
    when_empty = "Have the number's ID, its account's ID, a token and the webhook secret at hand."
    list_display = [
        column("Number", lambda row: with_note(row, row.get_provider_display())),
        "state",
        QUALITY,
        column("Messages a second", lambda row: figure(row.rate)),
        column(
            "People a day",
            lambda row: figure(row.messaging_limit) if row.messaging_limit else "No limit",
        ),
        column("Last event", lambda row: when(row.heard_at)),
    ]
    own_pages = [
        path("add/", numbers.add, name="campaigns_number_add"),
        path("<int:pk>/change/", numbers.detail, name="campaigns_number_change"),
        path("<int:pk>/connection/", numbers.edit, name="campaigns_number_edit"),
        path("<int:pk>/check/", numbers.check, name="campaigns_number_check"),
        path("<int:pk>/pause/", numbers.pause, name="campaigns_number_pause"),
        path("<int:pk>/resume/", numbers.resume, name="campaigns_number_resume"),
        path("<int:pk>/retire/", numbers.retire, name="campaigns_number_retire"),
    ]

    def state(self, number: Number) -> str:
        context = {"number": number, "no_webhooks": number.webhooks_missing(clock.now())}
        return render_to_string("campaigns/numbers/state.html", context)


class StatusFilter(admin.SimpleListFilter):
    title, parameter_name = "status", "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("approved", "Approved"), ("other", "Not approved"), ("deleted", "Gone from Meta")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Template]) -> QuerySet[Template]:
        shown = {
            "approved": Q(status=APPROVED),
            "other": ~Q(status__in=[APPROVED, DELETED]),
            "deleted": Q(status=DELETED),
        }
        return queryset.filter(shown.get(self.value() or "", ~Q(status=DELETED)))


@admin.register(Template)
class TemplateAdmin(ListAdmin):
    lede = "A campaign sends a template that Meta has approved."
    add_label = "Write a template"
    when_empty = "Write one here, or make one in WhatsApp Manager and sync."
    change_list_template = "campaigns/templates/list.html"
    list_display = [
        "template",
        "language",
        "kind",
        column(
            "Status", lambda row: render_to_string("campaigns/templates/status.html", {"item": row})
        ),
        QUALITY,
    ]
    list_filter = [StatusFilter]
    search_fields = ["name"]
    search_help_text = "Name"
    ordering = ["pk"]
    own_pages = [
        path("add/", templates.write, name="campaigns_template_add"),
        path("add/preview/", templates.preview, name="campaigns_template_preview"),
        path("sync/", templates.sync, name="campaigns_template_sync"),
        path("<int:pk>/change/", templates.detail, name="campaigns_template_change"),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        connected = list(Number.in_use.all())
        synced_at = min(filter(None, (number.synced_at for number in connected)), default=None)
        return super().changelist_view(request, {"numbers": connected, "synced_at": synced_at})

    def template(self, row: Template) -> str:
        return with_note(row.name, Truncator(read_layout(row.components).body).chars(90))

    def kind(self, row: Template) -> str:
        unfit = read_layout(row.components).unsupported or row.category == "AUTHENTICATION"
        return with_note(row.category.capitalize(), "Not for campaigns" if unfit else "")


@admin.register(Policy)
class PolicyAdmin(ListAdmin):
    """There is only one, so its form stands where the list would."""

    stock_pages = ()
    own_pages = [
        path("", policy.policy, name="campaigns_policy_changelist"),
        path("switch/", policy.flip, name="campaigns_policy_switch"),
    ]


@admin.register(Price)
class PriceAdmin(ModelAdmin):
    form = PriceForm
    lede = "What Meta charges, from which the check before a launch estimates the cost."
    when_empty = "Add a price for each country that you send to, or one for all of them."
    list_before_template = "campaigns/prices_note.html"

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        currency = Policy.load().currency
        cost = column("For one delivered message", lambda p: f"{p.amount.normalize():f} {currency}")
        return ["place", "category", cost]

    @admin.display(description="Country")
    def place(self, price: Price) -> str:
        return countries.names().get(price.country, price.country or "All other countries")


@admin.register(TestRecipient)
class TestRecipientAdmin(ModelAdmin):
    form = TestRecipientForm
    list_display = ["name", "phone"]
    lede = "Your team's own phones. Try a campaign on them before launch: tests are in no report."
    when_empty = "Once an admin adds your phone here, a draft's check can send it a test."
