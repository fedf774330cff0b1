"""API keys in the admin: a list, a form that shows the new key once, and revoking."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.urls import path, reverse

from config.api import keys
from config.api.models import ApiKey, KeyScope
from core.admin import ListAdmin, column, with_note
from core.formatting import number, stamp
from core.forms import as_form_error
from core.pages import button, page, render_page, staff


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “Web shop”.")
    scopes = forms.MultipleChoiceField(
        label="What it may do",
        choices=KeyScope.choices,
        initial=[KeyScope.READ],
        widget=forms.CheckboxSelectMultiple,
    )
    per_minute = forms.IntegerField(
        label="Requests a minute",
        initial=keys.PER_MINUTE,
        min_value=1,
        max_value=keys.MOST_PER_MINUTE,
    )


@page("config.add_apikey")
def new_key(request: HttpRequest) -> HttpResponse:
    form = KeyForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with as_form_error(form):
            key, secret = keys.issue(staff(request), **form.cleaned_data)
            # Shown in this answer: a redirect would have to keep it in a cookie or the session.
            template = "config/api/issued.html"
            return render_page(request, template, "Your new API key", key=key, secret=secret)
    return render_page(request, "config/api/new_key.html", "New API key", form=form)


@button("config.change_apikey", back=lambda request, pk: reverse("admin:config_apikey_changelist"))
def revoke_key(request: HttpRequest, pk: int) -> str:
    key = get_object_or_404(ApiKey, pk=pk)
    keys.revoke(staff(request), key)
    return f"{key} no longer works."


@admin.register(ApiKey)
class ApiKeyAdmin(ListAdmin):
    """A key is never edited or deleted."""

    lede = "Keys let your shop or CRM use the REST API. Give each its own, with only what it needs."
    add_label = "New key"
    when_empty = "Make one to sync contacts and opt-outs, or to report sales."
    change_list_template = "config/api/keys.html"
    own_pages = [
        path("add/", new_key, name="config_apikey_add"),
        path("<int:pk>/revoke/", revoke_key, name="config_apikey_revoke"),
    ]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            column("Key", lambda key: with_note(key.name, f"{key.prefix}…")),
            column("Scopes", lambda key: ", ".join(key.scopes)),
            column("Requests a minute", lambda key: number(key.per_minute)),
            column("Created", lambda key: stamp(key.created_at)),
            column("Last used", lambda key: stamp(key.minute) if key.minute else "Never"),
            column(
                "State",
                lambda key: render_to_string("config/api/revoke.html", {"key": key}, request),
            ),
        ]
