"""Our own webhooks in the admin: a list, and a page for each endpoint.

The stock forms run in a transaction, which must not stay open while a name is looked up.
"""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.utils.text import Truncator

from core import clock
from core.admin import ListAdmin, badge, column, with_note
from core.formatting import counted, stamp
from core.forms import as_form_error
from core.guard.stale import GuardedForm, checksum, require_unchanged, shown_input
from core.outbox import queue
from core.outbox.models import LONGEST_URL, Endpoint, OutboxEvent
from core.pages import button, page, render_page, staff
from core.paging import is_id
from core.refusals import Refusal
from deliveries.outbox import endpoints

State = OutboxEvent.State
CHANGE = "core.change_endpoint"


class EndpointForm(GuardedForm, forms.Form):
    url = forms.CharField(
        label="Address",
        max_length=LONGEST_URL,
        widget=forms.URLInput,
        help_text="Your shop, CRM or automation tool gives you this.",
    )
    types = forms.MultipleChoiceField(
        label="Tell it when",
        choices=[(name, f"{words} ({name})") for name, words in endpoints.TYPES.items()],
        initial=endpoints.DEFAULT_TYPES,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one event."},
    )


@page("core.add_endpoint")
def add(request: HttpRequest) -> HttpResponse:
    form = EndpointForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with as_form_error(form, "url"):
            return _show_secret(request, *endpoints.add(staff(request), **form.cleaned_data))
    return render_page(request, "deliveries/outbox/form.html", "Add a webhook", form=form)


@page(CHANGE)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    endpoint = get_object_or_404(Endpoint, pk=pk)
    stored = {"url": endpoint.url, "types": endpoint.types}
    form = EndpointForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        with as_form_error(form, "url"):
            endpoints.change(staff(request), endpoint, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(endpoint)
    template = "deliveries/outbox/form.html"
    return render_page(request, template, "Edit the webhook", form=form, endpoint=endpoint)


@page("core.view_endpoint")
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    endpoint, now = get_object_or_404(Endpoint, pk=pk), clock.now()
    return render_page(
        request,
        "deliveries/outbox/detail.html",
        str(endpoint),
        endpoint=endpoint,
        state=_state(endpoint),
        now=now,
        waiting=endpoint.events.filter(state=State.WAITING).count(),
        given_up=endpoint.events.filter(state=State.GIVEN_UP).count(),
        attempts=endpoint.attempts.select_related("event").order_by("-pk"),
        days_kept=queue.KEPT_FOR.days,
        shown=shown_input(_facts(endpoint)),
    )


def _back(request: HttpRequest, pk: int) -> str:
    if Endpoint.objects.filter(pk=pk).exists():
        return reverse("admin:core_endpoint_change", args=[pk])
    return reverse("admin:core_endpoint_changelist")


@button(CHANGE, back=_back)
def test(request: HttpRequest, pk: int) -> str:
    answer = endpoints.send_test(_as_shown(request, pk))
    if not answer.succeeded:
        raise Refusal(f"The test failed. {answer}")
    return f"The test arrived. {answer}"


@button(CHANGE, back=_back)
def switch_on(request: HttpRequest, pk: int) -> str:
    endpoints.switch_on(staff(request), _as_shown(request, pk))
    return "It is on. Events that waited go now."


@button(CHANGE, back=_back)
def switch_off(request: HttpRequest, pk: int) -> str:
    endpoints.switch_off(staff(request), _as_shown(request, pk))
    return "It is off."


@button(CHANGE, back=_back)
def replay(request: HttpRequest, pk: int) -> str:
    """One event or, with none named, all that were given up."""
    endpoint, named = _as_shown(request, pk), request.POST.get("event")
    events = endpoint.events.filter(state=State.GIVEN_UP)
    if named is not None:
        events = endpoint.events.filter(pk=named) if is_id(named) else events.none()
    if not (count := endpoints.replay(staff(request), endpoint, events)):
        raise Refusal("There is nothing to replay any more.")
    when = "once it is switched on" if endpoint.off_since else "in a moment"
    return f"{counted(count, 'event')} will go again {when}."


@button(CHANGE, back=_back)
def rotate(request: HttpRequest, pk: int) -> HttpResponse:
    endpoint = _as_shown(request, pk)
    return _show_secret(request, endpoint, endpoints.rotate(staff(request), endpoint))


@button("core.delete_endpoint", back=_back)
def delete(request: HttpRequest, pk: int) -> str:
    endpoints.delete(staff(request), _as_shown(request, pk))
    return "The webhook is deleted."


def _facts(endpoint: Endpoint) -> dict[str, str | int]:
    return {"Address": checksum(endpoint.url), "Secret": checksum(endpoint.sealed_secret)}


def _as_shown(request: HttpRequest, pk: int) -> Endpoint:
    if not (endpoint := Endpoint.objects.filter(pk=pk).first()):
        raise Refusal("That webhook has been deleted.")
    require_unchanged(request.POST, _facts(endpoint))
    return endpoint


def _show_secret(request: HttpRequest, endpoint: Endpoint, secret: str) -> HttpResponse:
    # In this answer, since a redirect would have to keep it in a cookie or the session.
    template = "deliveries/outbox/secret.html"
    return render_page(request, template, "The signing secret", endpoint=endpoint, secret=secret)


def _state(endpoint: Endpoint) -> str:
    if endpoint.off_since:
        return badge("bad" if endpoint.off_reason else "neutral", "Off")
    return badge("warn", "Failing") if endpoint.failing_since else badge("good", "On")


def _address(endpoint: Endpoint) -> str:
    return with_note(Truncator(endpoint.url).chars(80), ", ".join(endpoint.types))


@admin.register(Endpoint)
class EndpointAdmin(ListAdmin):
    lede = "Tell your shop, CRM or automation tool what happens here, as it happens."
    add_label = "Add a webhook"
    when_empty = "Add one to send an SMS to the unreached, or to record opt-outs elsewhere."
    list_display: Any = [
        column("Address", _address),
        column("State", _state),
        column("Added", lambda endpoint: stamp(endpoint.created_at)),
    ]
    own_pages = [
        path("add/", add, name="core_endpoint_add"),
        path("<int:pk>/change/", detail, name="core_endpoint_change"),
        *(
            path(f"<int:pk>/{view.__name__}/", view, name=f"core_endpoint_{view.__name__}")
            for view in (edit, test, switch_on, switch_off, replay, rotate, delete)
        ),
    ]
