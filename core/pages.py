"""Admin pages that are not a table or a form of one model."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.generic import RedirectView

from core.refusals import Refusal, for_page

View = Callable[..., HttpResponseBase]


def page(*permissions: str) -> Callable[[View], View]:
    """Let in signed-in staff who hold all of these permissions."""

    def guard(view: View) -> View:
        checked = permission_required(permissions, raise_exception=True)(view)
        return cast(View, admin.site.admin_view(cast(Any, checked)))

    return guard


def button(
    *permissions: str, back: Callable[..., str]
) -> Callable[[Callable[..., HttpResponseBase | str]], View]:
    """A POST that acts, goes back, and says what it did or why it was refused.

    The view returns that sentence, or a response of its own. `back` takes the view's arguments and
    gives the address to return to when the form names no `next`.
    """

    def mount(act: Callable[..., HttpResponseBase | str]) -> View:
        @page(*permissions)
        @wraps(act)
        def view(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if request.method != "POST":
                return redirect(back(request, **arguments))
            try:
                result = act(request, **arguments)
            except Refusal as refusal:
                messages.error(request, for_page(str(refusal)))
            else:
                if not isinstance(result, str):
                    return result
                messages.success(request, result)
            return redirect(next_url(request) or back(request, **arguments))

        return view

    return mount


def moved(to: str, *permissions: str) -> View:
    """An older address of a page. It leads there with its query."""
    return page(*permissions)(RedirectView.as_view(pattern_name=to, query_string=True))


def next_url(request: HttpRequest) -> str:
    """The admin page that a form asks to return to, if it names one."""
    return admin_url(request.POST.get("next", ""))


def referring_page(request: HttpRequest) -> str:
    """The admin page that a request came from, if it came from one."""
    referrer = request.headers.get("Referer", "")
    for origin in (settings.PUBLIC_URL, request.build_absolute_uri("/")[:-1]):
        if referrer.startswith(origin):
            return admin_url(referrer.removeprefix(origin))
    return ""


def admin_url(wanted: str) -> str:
    """That address, or "" unless it is safe to lead to."""
    is_ours = wanted.startswith(reverse("admin:index")) and wanted.isprintable()
    return wanted if is_ours and url_has_allowed_host_and_scheme(wanted, None) else ""


def render_page(
    request: HttpRequest, template: str, title: str, **context: Any
) -> TemplateResponse:
    return TemplateResponse(
        request, template, {**admin.site.each_context(request), "title": title, **context}
    )


def staff(request: HttpRequest) -> User:
    """The user behind a request that the admin has let in."""
    return cast(User, request.user)
