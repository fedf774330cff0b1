"""The events that the shop has reported, and what each one started."""

from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import format_html_join
from django.utils.text import Truncator

from campaigns import received
from campaigns.models import Event
from contacts.lookup import read_number
from core.admin import column, with_note
from core.formatting import stamp
from deliveries.admin.records import RecordAdmin
from deliveries.models import EventResult


class NameFilter(admin.SimpleListFilter):
    title = parameter_name = "name"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        # The admin ignores a filter that offers nothing, and would list every event.
        names = dict.fromkeys(filter(None, [*received.names(), self.value()]))
        return [(name, name) for name in names]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Event]) -> QuerySet[Event]:
        return queryset.filter(name=self.value()) if self.value() else queryset


@admin.register(Event)
class EventAdmin(RecordAdmin):
    lede = "What your shop has reported lately, newest first, and what each event started."
    when_empty = (
        "Your shop reports events, such as a cart that was left, through the API. Start a new"
        " campaign with “Send when something happens” to get the request for your developer."
    )
    list_display = [
        "summary",
        "sender",
        "what_it_did",
        column("Happened", lambda event: stamp(event.at)),
    ]
    list_filter = [NameFilter]
    search_help_text = "Phone, event name or idempotency key"
    fields = ("name", "sender", "what_it_did", "its_values", "its_link", "at", "received_at", "key")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        results = EventResult.objects.select_related("campaign", "delivery__campaign")
        return Event.objects.order_by("-pk").prefetch_related(
            "contact", Prefetch("results", results.order_by("pk"))
        )

    def _named_by(self, text: str) -> Q:
        if Event.objects.filter(key=text).exists():
            return Q(key=text)
        return Q(name=text.lower()) if any(map(str.isalpha, text)) else Q(address=read_number(text))

    @admin.display(description="Event")
    def summary(self, event: Event) -> str:
        values = ", ".join(f"{key}: {value}" for key, value in event.values.items())
        return with_note(event.name, Truncator(values).chars(70))

    @admin.display(description="Person")
    def sender(self, event: Event) -> str:
        return self.person(event) if event.contact else with_note(event.address, "Not a contact")

    def what_it_did(self, event: Event) -> str:
        return render_to_string("deliveries/marketing/event_results.html", {"event": event})

    @admin.display(description="Values")
    def its_values(self, event: Event) -> str:
        line = "<div><code>{{event.{}}}</code> <bdi>{}</bdi></div>"
        return format_html_join("", line, event.values.items()) or "–"

    @admin.display(description="Link")
    def its_link(self, event: Event) -> str:
        return event.link or "–"
