"""Pages with a panel of figures that the browser asks for again, at the same address."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.response import TemplateResponse

from core.pages import render_page
from deliveries.models import Delivery
from deliveries.reports.caching import CachedFigures, Figures, cached_figures


def is_refresh(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def panel_figures(
    request: HttpRequest,
    key: object,
    count: Callable[[], Figures],
    over: QuerySet[Any] | None = None,
    many: int | None = None,
) -> CachedFigures[Figures]:
    """Only a refresh waits for a slow count. It is `over` all deliveries, unless told otherwise."""
    rows = Delivery.objects.all() if over is None else over
    return cached_figures(key, count, over=rows, wait=is_refresh(request), many=many)


def render_with_panel(
    request: HttpRequest, name: str, title: str, **context: Any
) -> TemplateResponse:
    """The page `name`, or on a refresh only its `<name>_panel`. Both take a `counts`."""
    context["panel"] = f"deliveries/marketing/{name}_panel.html"
    if is_refresh(request):
        return TemplateResponse(
            request, "deliveries/marketing/panel.html", {**context, "refresh": True}
        )
    return render_page(request, f"deliveries/marketing/{name}.html", title, **context)
