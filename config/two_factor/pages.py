"""The second step of signing in, a user's own page for it, and the admin's switch."""

from textwrap import wrap

import segno
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.debug import sensitive_post_parameters
from django_otp import login as mark_verified

from config.two_factor import authenticators
from config.two_factor.middleware import owes_code
from config.two_factor.models import Authenticator
from core.formatting import counted
from core.forms import as_form_error
from core.pages import admin_url, button, page, render_page, staff

# In the session, so that someone else who has the password is never offered the same key.
OFFERED_KEY = "two_factor_key"


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40,
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
        ),
    )


@page()
@sensitive_post_parameters()
def login(request: HttpRequest) -> HttpResponse:
    onward = admin_url(request.GET.get("next", "")) or reverse("admin:index")
    if not owes_code(request.user):
        return redirect(onward)
    if (authenticator := authenticators.of(staff(request))) is None:
        return _set_up(request, onward)
    form = CodeForm(request.POST or None)
    form.fields["code"].widget.attrs["autofocus"] = True
    if form.is_valid():
        with as_form_error(form, "code"):
            if authenticators.check(authenticator, form.cleaned_data["code"]):
                left = counted(len(authenticator.recovery_digests), "recovery code")
                messages.warning(request, f"You have {left} left. Get more under Two-factor login.")
            mark_verified(request, authenticator)
            return redirect(onward)
    return render_page(request, "config/two_factor/login.html", "Enter your code", form=form)


@page()
@sensitive_post_parameters()
def own(request: HttpRequest) -> HttpResponse:
    user, action = staff(request), request.POST.get("action")
    if (authenticator := authenticators.of(user)) is None:
        return redirect("two_factor:own") if action else _set_up(request, request.path)
    form = CodeForm(request.POST if action in ("renew", "turn_off") else None)
    if form.is_valid():
        with as_form_error(form, "code"):
            authenticators.check(authenticator, form.cleaned_data["code"])
            if action == "renew":
                codes = authenticators.renew_recovery_codes(authenticator)
                return _show_codes(request, codes, request.path)
            authenticators.turn_off(user, user)
            messages.success(request, "Your old app and recovery codes no longer work.")
            return redirect("two_factor:own")
    return render_page(
        request,
        "config/two_factor/own.html",
        "Two-factor login",
        form=form,
        codes_left=len(authenticator.recovery_digests),
        is_required=authenticators.is_required(),
    )


@button("auth.change_user", back=lambda request: reverse("admin:auth_user_changelist"))
def require(request: HttpRequest) -> str:
    required = request.POST.get("required") != "no"
    authenticators.require(staff(request), required)
    return f"Two-factor login is now {'required of everyone' if required else 'optional'}."


def _set_up(request: HttpRequest, onward: str) -> HttpResponse:
    sealed_key = request.session.setdefault(OFFERED_KEY, authenticators.new_sealed_key())
    offered = Authenticator(user=staff(request), name="App", sealed_key=sealed_key)
    form = CodeForm(request.POST or None)
    if form.is_valid():
        with as_form_error(form, "code"):
            codes = authenticators.turn_on(offered, form.cleaned_data["code"])
            del request.session[OFFERED_KEY]
            mark_verified(request, offered)
            return _show_codes(request, codes, onward)
    link = authenticators.setup_link(offered)
    return render_page(
        request,
        "config/two_factor/set_up.html",
        "Set up two-factor login",
        form=form,
        key=" ".join(wrap(offered.key, 4)),
        link=link,
        qr_code=segno.make_qr(link).svg_data_uri(scale=4, light="white"),
        is_required=authenticators.is_required(),
    )


def _show_codes(request: HttpRequest, codes: list[str], onward: str) -> HttpResponse:
    template = "config/two_factor/recovery_codes.html"
    return render_page(request, template, "Save your recovery codes", codes=codes, onward=onward)


app_name = "two_factor"
urlpatterns = [
    path("", own, name="own"),
    # `reprise/unsent.js` knows a sign-in page by how its address ends.
    path("login/", login, name="login"),
    path("require/", require, name="require"),
]
