"""What every `ModelAdmin` here starts from: lists that stay quick at a million rows."""

from typing import Any

from django.contrib.admin import ShowFacets
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from unfold import admin as unfold

from core.formatting import counted
from core.paging import keyset


class KeysetChangeList(ChangeList):
    """Django's list without its COUNT and OFFSET. The page asks for the count once it shows."""

    def get_filters_params(self, params: Any = None) -> Any:
        asked = super().get_filters_params(params)
        return {name: value for name, value in asked.items() if name not in ("after", "count")}

    def get_results(self, request: HttpRequest) -> None:
        # So that a new filter or search starts from the first page.
        self.filter_params.pop("after", None)
        order = list(dict.fromkeys(map(str, self.queryset.query.order_by)))
        rows = self.queryset.none() if "count" in request.GET else self.queryset
        self.page = keyset(request, rows, size=self.list_per_page, order=order)
        self.result_list = self.page.rows
        self.result_count = len(self.page.rows)
        self.full_result_count = None
        self.multi_page = bool(self.page.after or not self.page.is_first)
        self.show_admin_actions = True


class ModelAdmin(unfold.ModelAdmin):
    """`heading`, `lede` and `when_empty` are the list's words. `ordering` is as `keyset` needs."""

    heading = lede = when_empty = ""
    list_per_page = 50
    sortable_by: Any = ()
    show_facets = ShowFacets.NEVER

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return KeysetChangeList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request, extra_context)
        changelist = (getattr(response, "context_data", None) or {}).get("cl")
        if changelist and "count" in request.GET:
            noun = f"{self.opts.verbose_name},{self.opts.verbose_name_plural}"
            return HttpResponse(counted(changelist.queryset.count(), noun))
        return response


class ReadOnlyAdmin(ModelAdmin):
    """A table that nobody can change from a page, superusers included."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
