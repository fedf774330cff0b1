"""Pages with a panel of figures that the browser asks for again, at the same address."""

from typing import Any

from django.http import HttpRequest
from django.template.response import TemplateResponse

from core.pages import render_page


def is_refresh(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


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
