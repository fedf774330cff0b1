"""Holds back a session that has given a password and still owes a code.

It goes by the path and not by the view, so a page that is added later cannot be left out.
"""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from config.two_factor import authenticators
from core.guard.unsent import MARK
from core.pages import referring_page

DOORS = ("admin:login", "admin:logout", "two_factor:login")


class TwoFactorMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponseBase | None:
        user = request.user
        if not request.path.startswith(reverse("admin:index")):
            # Lazily, as links, the API and health checks never ask who is signed in.
            stranger: Any = SimpleLazyObject(lambda: AnonymousUser() if owes_code(user) else user)
            request.user = stranger
        elif request.path not in map(reverse, DOORS) and owes_code(user):
            return redirect_to_login(_way_back(request), "two_factor:login")
        return None


def owes_code(user: Any) -> bool:
    if not user.is_authenticated or user.is_verified():
        return False
    return authenticators.of(user) is not None or authenticators.is_required()


def _way_back(request: HttpRequest) -> str:
    if request.method == "GET":
        return request.get_full_path()
    page = referring_page(request)
    return page + MARK if page else reverse("admin:index")
