"""What every button on these pages does once it has acted: go back, and say how it went."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from core.refusals import Refusal

Form = TypeVar("Form", bound=forms.Form)


def button(act: Callable[[HttpRequest], HttpResponse | str]) -> Callable[..., HttpResponse]:
    """`act` returns what it did, or a page of its own. A refusal becomes an error message."""

    @require_POST
    @wraps(act)
    def view(request: HttpRequest) -> HttpResponse:
        try:
            result = act(request)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        else:
            if not isinstance(result, str):
                return result
            messages.success(request, result)
        return redirect(way_back(request))

    return view


def way_back(request: HttpRequest) -> str:
    wanted = request.POST.get("next", "")
    is_ours = wanted.startswith(reverse("admin:index")) and wanted.isprintable()
    if is_ours and url_has_allowed_host_and_scheme(wanted, None):
        return wanted
    return person_url(request.POST.get("q", "")[:255])


def person_url(address: str) -> str:
    return f"{reverse('support:person')}?{urlencode({'q': address})}"


def valid(form: Form) -> Form:
    if not form.is_valid():
        raise Refusal(problems(form))
    return form


def problems(form: forms.Form) -> str:
    return " ".join(
        f"{form[name].label}: {error}" if name in form.fields else str(error)
        for name, errors in form.errors.items()
        for error in errors
    )
