"""Admin pages that are not a table or a form of one model."""

from collections.abc import Callable
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse

View = Callable[..., HttpResponseBase]


def page(*permissions: str) -> Callable[[View], View]:
    """Let in signed-in staff who hold all of these permissions."""

    def guard(view: View) -> View:
        checked = permission_required(permissions, raise_exception=True)(view)
        return cast(View, admin.site.admin_view(cast(Any, checked)))

    return guard


def render_page(
    request: HttpRequest, template: str, title: str, **context: Any
) -> TemplateResponse:
    return TemplateResponse(
        request, template, {**admin.site.each_context(request), "title": title, **context}
    )


def staff(request: HttpRequest) -> User:
    """The user behind a request that the admin has let in."""
    return cast(User, request.user)
