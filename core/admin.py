"""What every `ModelAdmin` here starts from: lists that stay quick at a million rows."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

from django.contrib import messages
from django.contrib.admin import ShowFacets, action, display, site
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html, strip_tags
from django.utils.text import capfirst
from unfold import admin as unfold

from core import audit, downloads
from core.bulk import read_ids
from core.formatting import counted
from core.forms import changes_in_words
from core.guard.stale import GuardedForm, require_unchanged, shown_input
from core.pages import View, button, staff
from core.paging import is_id, keyset
from core.refusals import Refusal, for_page


class KeysetChangeList(ChangeList):
    """Django's list without its COUNT and OFFSET. The page asks for the count once it shows."""

    def get_filters_params(self, params: Any = None) -> Any:
        asked = super().get_filters_params(params)
        return {name: values for name, values in asked.items() if any(values)}

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        # Neither is a filter, and a new filter or search starts from the first page.
        for name in ("after", "count"):
            self.filter_params.pop(name, None)
        self.params.pop("o", None)  # Only the admin's own order has an index.
        rows: QuerySet[Any] = super().get_queryset(request, exclude_parameters)
        # Django would drop such a search and list everything.
        return rows.none() if "%00" in request.GET.urlencode() else rows

    def get_results(self, request: HttpRequest) -> None:
        order = list(dict.fromkeys(map(str, self.queryset.query.order_by)))
        rows = self.queryset.none() if "count" in request.GET else self.queryset
        self.page = keyset(request, rows, size=self.list_per_page, order=order)
        self.result_list = self.page.rows
        self.result_count = len(self.page.rows)
        self.is_filtered = bool(request.GET.get("q") or self.get_filters_params())
        self.full_result_count = None
        self.multi_page = bool(self.page.after or not self.page.is_first)
        self.show_admin_actions = True

    def tabs(self) -> list[Any]:
        """The first filter's choices, for `admin/tabbed_list.html`."""
        return list(self.filter_specs[0].choices(self))

    def chosen_filters(self) -> list[str]:
        return [
            f"{spec.title}: {choice['display']}"
            for spec in self.filter_specs
            for choice in list(spec.choices(self))[1:]
            if choice["selected"] and "display" in choice
        ]


class ModelAdmin(unfold.ModelAdmin):
    """The first four attributes are the list's words. `ordering` is as `keyset` needs."""

    heading = lede = add_label = when_empty = ""
    # Columns that a link may filter by, beside those of `list_filter`.
    linked_filters: Sequence[str] = ()
    list_per_page = 50
    sortable_by: Any = ()
    show_facets = ShowFacets.NEVER

    @cached_property
    def noun(self) -> str:
        """What the list counts, as `counted` takes it."""
        return f"{self.opts.verbose_name},{self.opts.verbose_name_plural}"

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return KeysetChangeList

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        # Django lets an address filter by any column, which would give away those that we hide.
        filters = [one[0] if isinstance(one, tuple) else one for one in self.list_filter]
        offered = [*self.linked_filters, *(getattr(one, "parameter_name", one) for one in filters)]
        if lookup.split("__")[0] in offered and super().lookup_allowed(lookup, value, request):
            return True
        raise IncorrectLookupParameters

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        return type(form.__name__, (GuardedForm, form), {})

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        return "Added." if add else changes_in_words(form) or "No fields changed."

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        if not request.user.has_perm("admin.view_logentry"):
            raise PermissionDenied
        return super().history_view(request, object_id, extra_context)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        row = self.get_object(request, object_id)
        if row is None or not self.has_delete_permission(request, row):
            return super().delete_view(request, object_id, extra_context)
        doomed = self.get_deleted_objects([row], request)[0]
        facts = {str(capfirst(self.opts.verbose_name)): strip_tags(doomed[0])}
        try:
            require_unchanged(request.POST, facts)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect(request.get_full_path())
        return super().delete_view(request, object_id, {"shown": shown_input(facts)})

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        """An action may raise `Refusal`, as a button may."""
        try:
            if not all(map(is_id, request.POST.getlist("_selected_action"))):
                raise Refusal("Tick some rows first.")
            return super().response_action(request, queryset)
        except Refusal as refusal:
            return messages.error(request, for_page(str(refusal)))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request, extra_context)
        changelist = (getattr(response, "context_data", None) or {}).get("cl")
        if changelist and "count" in request.GET:
            return HttpResponse(self.count_in_words(changelist.queryset))
        return response

    def count_in_words(self, rows: QuerySet[Any]) -> str:
        return counted(rows.count(), self.noun)


class ReadOnlyAdmin(ModelAdmin):
    """A table that nobody can change from a page, superusers included."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class ListAdmin(ModelAdmin):
    """The admin's list, with `own_pages` in place of the stock pages that it leaves out."""

    actions = None
    stock_pages: tuple[str, ...] = ("changelist",)
    own_pages: Sequence[URLPattern] = ()

    def get_urls(self) -> list[URLPattern]:
        stock = [url for url in super().get_urls() if (url.name or "").endswith(self.stock_pages)]
        return [*self.own_pages, *stock]


class ExportAdmin(ModelAdmin):
    """A list whose rows leave as a file, for those with the model's `export` permission."""

    table: Callable[[QuerySet[Any], str], downloads.ExportTable]

    @property
    def export_permission(self) -> str:
        return f"{self.opts.app_label}.export_{self.opts.model_name}"

    def has_export_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(self.export_permission)

    @action(description="Export as CSV", permissions=["export"])
    def export(self, request: HttpRequest, rows: QuerySet[Any]) -> Any:
        name, format = str(self.opts.verbose_name_plural), request.POST.get("format", "csv")
        listed = reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
        response = downloads.export(
            name,
            format,
            self.table(rows, format),
            read_ids(rows.order_by("pk"), "pk"),
            staff(request),
            permissions=[self.export_permission],
            # Without its search, which may be a phone number that must not outlive an erasure.
            back=listed,
        )
        audit.log(staff(request), self.model, f"Exported {name}.")
        return response


def export_button(model: type[Model]) -> View:
    """Exports all that match, with no row ticked."""
    app, name = model._meta.app_label, model._meta.model_name

    @button(f"{app}.export_{name}", back=lambda _: reverse(f"admin:{app}_{name}_changelist"))
    def export(request: HttpRequest) -> Any:
        rows = matching(request, model)
        return cast(ExportAdmin, site.get_model_admin(model)).export(request, rows)

    return export


def matching(request: HttpRequest, model: type[Model]) -> Any:
    """Every row that the request's search and filters find, for a button outside the list."""
    try:
        return site.get_model_admin(model).get_changelist_instance(request).queryset
    except IncorrectLookupParameters:
        raise Refusal("The address has a filter that this list does not know.") from None


def with_note(text: object, note: object) -> str:
    """A cell of a list, with a quieter line below its text."""
    return format_html("<div><bdi>{}</bdi><small>{}</small></div>", text, note)


def column(heading: str, draw: Callable[[Any], object]) -> Any:
    """An entry for `list_display`."""
    return display(description=heading)(lambda row: draw(row))


def badge(tone: str, label: object) -> str:
    return format_html('<span class="rp-badge is-{}">{}</span>', tone, label)
