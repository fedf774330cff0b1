"""Deliveries and attempts, to search and read. Only the rules change them."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from campaigns.models import Campaign, Event
from contacts.lookup import read_number
from contacts.models import Contact
from core.admin import ListAdmin, ReadOnlyAdmin, badge, column, with_note
from core.formatting import stamp
from core.refusals import Refusal
from deliveries.models import Attempt, Delivery
from deliveries.pages.support.person import person_url
from deliveries.rules.outcomes import Kind
from deliveries.support import lookup
from deliveries.support.timeline import tone_of
from whatsapp import phones

LAUNCHED = Campaign.objects.exclude(launched_at=None)


class CampaignFilter(admin.SimpleListFilter):
    title = parameter_name = "campaign"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return LAUNCHED.values_list("slug", "name")

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(campaign__slug=self.value()) if self.value() else queryset


class RecordAdmin(ListAdmin, ReadOnlyAdmin):
    """Shows no note and no message's text, which need permissions of their own."""

    stock_pages = ("changelist", "change", "add", "delete")
    ordering = ["-pk"]
    list_select_related = ()
    search_fields = ["contact__name"]
    search_help_text = "Phone, message id, name or campaign"
    message_id_field: str

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        sees_people = request.user.has_perm("contacts.view_contact")
        return sees_people and super().has_view_permission(request, obj)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        # Not joined, so that the database starts from this table's own indexes.
        rows: QuerySet[Any] = super().get_queryset(request)
        return rows.prefetch_related("contact", "campaign")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        text = search_term.strip()
        try:
            return queryset.filter(self._named_by(text)) if text else queryset, False
        except Refusal as refusal:
            messages.warning(request, str(refusal))
            return queryset.none(), False

    def _named_by(self, text: str) -> Q:
        if text.startswith("wamid."):
            return Q(pk__in=Attempt.objects.filter(message_id=text).values(self.message_id_field))
        if campaign := LAUNCHED.filter(slug=text).first():
            return Q(campaign=campaign)
        if phones.is_user_id(text) or not any(map(str.isalpha, text)):
            subject = lookup.at(read_number(text))
            theirs = subject.deliveries if self.model is Delivery else subject.attempts
            return Q(pk__in=theirs.values("pk"))
        people = Contact.objects.filter(name__icontains=text)
        return Q(contact__in=people) | Q(campaign__in=LAUNCHED.filter(name__icontains=text))

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        # The history is the audit log's, which few may read.
        return super().render_change_form(
            request, context | {"show_history": False}, *args, **kwargs
        )

    def person(self, row: Delivery | Attempt | Event) -> str:
        if not row.contact:
            return "Not a contact"
        if not (phone := row.contact.phone):
            return "An erased person"
        link = format_html(
            '<a class="rp-link" dir="auto" href="{}">{}</a>',
            person_url(phone),
            row.contact.name or phone,
        )
        return with_note(link, phone if row.contact.name else "")

    @admin.display(description="Campaign")
    def sent_in(self, row: Delivery | Attempt) -> str:
        """As text: the admin would link it, for those who may not open a campaign too."""
        return str(row.campaign or "–")


@admin.register(Delivery)
class DeliveryAdmin(RecordAdmin):
    lede = "Each person in each campaign, newest first."
    when_empty = "Launch a campaign, and its people are listed here."
    list_display = [
        "id",
        "person",
        "sent_in",
        column(
            "Outcome",
            lambda row: with_note(badge(row.outcome, row.get_outcome_display()), row.reason_label),
        ),
        column("Last sent", lambda row: stamp(row.sent_at)),
    ]
    list_filter = ["outcome", "reason", CampaignFilter]
    fields = (
        *("person", "sent_in", "outcome", "reason", "error_code", "requests", "retries"),
        *("due_at", "sent_at", "withheld_at", "delivered_at", "read_at"),
    )
    message_id_field = "delivery"


@admin.register(Attempt)
class AttemptAdmin(RecordAdmin):
    lede = "Each request to WhatsApp, newest first."
    when_empty = "Every message that is sent is listed here."
    list_display = [
        "id",
        "person",
        "sent_in",
        "kind",
        column(
            "State",
            lambda row: with_note(
                badge(tone_of(row), row.get_state_display()), row.error_code or ""
            ),
        ),
        column("Started", lambda row: stamp(row.started_at)),
    ]
    list_filter = ["state", "kind", CampaignFilter]
    fields = (
        *("person", "sent_in", "kind", "state", "started_at", "accepted_at", "delivered_at"),
        *("read_at", "failed_at", "message_id", "error_code", "error_detail", "trace_id"),
    )
    message_id_field = "pk"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attempt]:
        rows = super().get_queryset(request)
        # A test names a draft, which not everyone may know of.
        sees_drafts = request.user.has_perm("campaigns.view_campaign")
        return rows if sees_drafts else rows.exclude(kind=Kind.TEST)
