"""A form that is sent after its sign-in has ended leads back to its page, and does nothing.

What was typed never rests on the server: `reprise/unsent.js` keeps it in the tab, and puts it back
when it finds the mark on the address.
"""

from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.views import csrf

from core.pages import admin_url, referring_page

MARK = "#unsent"


class UnsentMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Any, args: Any, kwargs: Any
    ) -> HttpResponse | None:
        if (page := _page_of_form(request)) and not request.user.is_authenticated:
            return redirect_to_login(page + MARK)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and request.method == "GET" and admin_url(request.path):
            return redirect("admin:index")
        return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in again, in any tab, changes the token that the open pages hold."""
    is_signed_in = request.user.is_authenticated
    if page := _page_of_form(request):
        return redirect(page + MARK) if is_signed_in else redirect_to_login(page + MARK)
    if is_signed_in and request.path == reverse("admin:login"):
        return redirect(admin_url(request.GET.get("next", "")) or "admin:index")
    return csrf.csrf_failure(request, reason)


def _page_of_form(request: HttpRequest) -> str:
    if request.method != "POST" or "HX-Request" in request.headers or not admin_url(request.path):
        return ""
    doors = (reverse("admin:login"), reverse("admin:logout"))
    return "" if request.path in doors else referring_page(request)
