"""What the demo adds to the pages: its banner, and the button that skips a day."""

import re
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from config.demo import days, team
from core.formatting import counted, when
from core.pages import page

BODY = re.compile(rb"<body[^>]*>", re.IGNORECASE)
PLAIN_BANNER = (
    b'<p class="rp-demo" style="margin:0;padding:.5rem;background:#fef3c7;color:#713f12;'
    b'font:.8125rem system-ui;text-align:center"><b>Simulated.</b> No message reaches anyone.</p>'
)


def banner(request: HttpRequest) -> dict[str, Any]:
    return {"demo": {"now": timezone.now(), "logins": team.LOGINS, "password": team.PASSWORD}}


def mark_as_simulated(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Marks the pages outside the admin's layout too, such as errors and the API's docs."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_page = not response.streaming and "text/html" in response.get("Content-Type", "")
        if is_page and b'class="rp-demo"' not in response.content:
            response.content = BODY.sub(lambda body: body[0] + PLAIN_BANNER, response.content, 1)
        return response

    return middleware


@page()
@require_POST
def skip(request: HttpRequest) -> HttpResponse:
    due = days.skip()
    news = f"{counted(due, 'retry,retries')} came due." if due else "No retry was due."
    messages.success(request, f"It is now {when(timezone.now())}. {news}")
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and back.isprintable()
    return redirect(back if is_ours and url_has_allowed_host_and_scheme(back, None) else "/admin/")
