"""The admin's lists of opt-outs, of the ledger behind them, and of the rules that read replies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Count
from django.http import HttpRequest
from django.template.defaultfilters import truncatechars
from django.template.loader import render_to_string
from django.utils.html import format_html

from core.admin import ExportAdmin, ModelAdmin, ReadOnlyAdmin, badge, column, with_note
from core.downloads import ExportTable
from core.formatting import stamp
from optouts import list_rows, lists, typed
from optouts.keyring import digest
from optouts.keywords import actions
from optouts.ledger import aliases, locking, proof
from optouts.models import Consent, ConsentEvent, EntryKind, Intent, Rule, Scope, Source
from optouts.pages import rules
from whatsapp import countries

TOP_CAMPAIGNS = 15

NUMBER = column("Number", lambda row: render_to_string("optouts/address.html", vars(row)))


def exported(ids: Sequence[int], in_words: bool) -> Iterator[Sequence[object]]:
    source = list_rows.HEADER.index("source")
    for row in lists.export(Consent.objects.opted_out().filter(pk__in=ids)):
        yield (*row, dict(Source.choices).get(str(row[source]))) if in_words else row


@admin.register(Consent)
class ConsentAdmin(ExportAdmin, ReadOnlyAdmin):
    lede = "An opt-out holds whether or not the person is a contact, and no import lifts it."
    when_empty = "Coming from another tool? An admin should import its opt-out list first."
    change_list_template = "optouts/list.html"
    list_display = [NUMBER, "stopped", "how", "since"]
    list_display_links = None
    list_filter = ["source"]
    linked_filters = ["campaign"]
    fields = ["address", "opted_in", "updates", "own", "meta", "source", "campaign", "since"]
    ordering = ["-stopped_at", "-pk"]
    search_fields = ["address"]
    search_help_text = "Phone, in any format"
    actions = ["export"]

    def table(self, rows: Any, format: str) -> Any:
        in_words = format != "jsonl"
        header = list_rows.HEADER + ["how"] * in_words
        return ExportTable(header, partial(exported, in_words=in_words))

    def get_search_results(self, request: HttpRequest, rows: Any, text: str) -> tuple[Any, bool]:
        # Anyone's row can be opened, but the list is of those who are out.
        rows, text = rows.opted_out(), text[:255].strip()
        if not text:
            return rows, False
        # By hash, which finds the erased too.
        exact = rows.filter(key__in=map(digest, aliases.resolve(typed.readings(text)).values()))
        partial = rows.filter(address__contains=typed.digits(text) or text)
        return exact if exact.exists() else partial, False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        # A row calls itself an opt-out, which is untrue of someone who has only agreed.
        return super().change_view(request, object_id, extra_context={"subtitle": "Consent"})

    def causes(self) -> dict[str, Any]:
        sources: Counter[Source] = Counter()
        campaigns: Counter[str] = Counter()
        found = Consent.objects.opted_out().values_list("source", "campaign").annotate(Count("pk"))
        for source, campaign, count in found:
            sources[Source(source)] += count
            campaigns[campaign] += count
        del campaigns[""]
        return {"sources": sources.most_common(), "campaigns": campaigns.most_common(TOP_CAMPAIGNS)}

    def stopped(self, row: Consent) -> str:
        return "All campaigns" if row.own == Scope.ALL else "Marketing"

    def how(self, row: Consent) -> str:
        return with_note(row.get_source_display(), row.campaign and f"after {row.campaign}")

    def since(self, row: Consent) -> str:
        return stamp(row.stopped_at)


@admin.register(ConsentEvent)
class LedgerAdmin(ReadOnlyAdmin):
    lede = "Every opt-in and opt-out, the latest recorded first. Nobody can change or delete one."
    when_empty = "Import contacts who opted in, and their consent appears here."
    noun = "entry,entries"
    list_display = [NUMBER, "what_changed", "how", "words", "when"]
    list_display_links = None
    list_filter = ["kind", "source"]
    fields = ["address", "what_changed", "source", "origin", "campaign", "actor", "wording", "when"]
    search_fields = ["address"]
    search_help_text = "Whole phone, in any format"

    def get_search_results(self, request: HttpRequest, rows: Any, text: str) -> tuple[Any, bool]:
        if text := text[:255].strip():
            known = proof.on_record(typed.readings(text))
            rows = rows.filter(key__in={key for one in known for key in locking.keys_of(one)})
        return rows, False

    def what_changed(self, event: ConsentEvent) -> str:
        scope = "" if event.kind == EntryKind.META_STOP else event.get_scope_display()
        return with_note(badge(event.tone, event.get_kind_display()), scope)

    def how(self, event: ConsentEvent) -> str:
        by = event.actor and f" by {truncatechars(event.actor, 30)}"
        where = truncatechars(event.origin or event.campaign, 40)
        return with_note(event.get_source_display(), where + by)

    @admin.display(description="Wording")
    def words(self, event: ConsentEvent) -> str:
        return format_html("<bdi>{}</bdi>", truncatechars(event.wording, 80) or "–")

    def when(self, event: ConsentEvent) -> str:
        return render_to_string("optouts/event_time.html", {"event": event})


@admin.register(Rule)
class RuleAdmin(ModelAdmin):
    lede = "Which replies opt a person out or back in, and what we answer."
    when_empty = "Add a rule for STOP before you send anything."
    form = rules.RuleForm
    fields = ["name", "phrases", "match", "action", "scope", "reply", "countries", "is_active"]
    list_display = ["name"]
    list_per_page = 1000
    change_list_template = "optouts/rules.html"
    list_filter = ["action", "is_active"]
    search_fields = ["name", "phrases"]
    list_before_template = "optouts/try_box.html"
    actions = None

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        country = settings.DEFAULT_REGION or ""
        verdict = actions.verdict_on("STOP", country=country)
        context = {
            "stop_works": verdict and verdict.action == Intent.OPT_OUT,
            "country": country,
            "countries": countries.names().items(),
        }
        response = super().changelist_view(request, context)
        if listing := getattr(response, "context_data", {}).get("cl"):
            response.context_data["groups"] = rules.by_language(listing.result_list)
        return response
