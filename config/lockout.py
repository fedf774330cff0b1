"""What someone sees after too many wrong passwords."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from core.pages import render_page


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    wait = settings.AXES_COOLOFF_TIME
    response = render_page(request, "config/locked_out.html", "Too many wrong passwords", wait=wait)
    response.status_code = 429
    response["Retry-After"] = int(wait.total_seconds())
    return response.render()
