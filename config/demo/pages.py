"""What the demo adds to the pages: its banner, and the button that skips a day."""

import re
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from config.demo import days, team
from core import clock
from core.formatting import counted, when
from core.pages import button

BODY = re.compile(rb"<body[^>]*>", re.IGNORECASE)
PLAIN_BANNER = (
    b'<p class="rp-demo" style="margin:0;padding:.5rem;background:#fef3c7;color:#713f12;'
    b'font:.8125rem system-ui;text-align:center"><b>Simulated.</b> No message reaches anyone.</p>'
)


def banner(request: HttpRequest) -> dict[str, Any]:
    return {"demo": {"now": clock.now(), "logins": team.LOGINS, "password": team.PASSWORD}}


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


@button(back=lambda request: reverse("admin:index"))
def skip(request: HttpRequest) -> str:
    due = days.skip()
    news = f"{counted(due, 'retry,retries')} came due." if due else "No retry was due."
    return f"It is now {when(clock.now())}. {news}"
