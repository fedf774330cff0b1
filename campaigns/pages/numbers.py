"""Connecting numbers, and each number's checklist."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from campaigns.models import Campaign, Number
from campaigns.models.template import APPROVED
from campaigns.numbers import connections, syncing
from campaigns.pages.forms.number import NumberForm
from core import clock
from core.formatting import counted, stamp
from core.forms import as_form_error
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff

PAUSED_BY_HAND = "An admin paused it. Resume it on the number's page."


@page("campaigns.view_number")
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    number = get_object_or_404(Number, pk=pk)
    counts = number.templates.aggregate(all=Count("pk"), approved=Count("pk", Q(status=APPROVED)))
    return render_page(
        request,
        "campaigns/numbers/detail.html",
        str(number),
        number=number,
        shown_pause=shown_input(_pause_facts(number)),
        shown_use=shown_input(_use_facts(number)),
        unfinished=_unfinished(number),
        no_webhooks=number.webhooks_missing(clock.now()),
        templates=counts,
        is_public=settings.PUBLIC_URL.startswith("https://"),
    )


@sensitive_post_parameters()
@page("campaigns.add_number")
def add(request: HttpRequest) -> HttpResponse:
    return _connect(request, None, "Connect a number")


@sensitive_post_parameters()
@page("campaigns.change_number")
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    number = get_object_or_404(Number, pk=pk)
    title = "Connect it again" if number.retired_at else "Edit the connection"
    return _connect(request, number, title)


def _number_url(request: HttpRequest, pk: int) -> str:
    return reverse("admin:campaigns_number_change", args=[pk])


@button("campaigns.change_number", back=_number_url)
def check(request: HttpRequest, pk: int) -> str:
    syncing.sync(get_object_or_404(Number, pk=pk))
    return "The token works, and the templates are up to date."


@button("campaigns.change_number", back=_number_url)
def pause(request: HttpRequest, pk: int) -> str:
    connections.pause(get_object_or_404(Number, pk=pk), PAUSED_BY_HAND, None, staff(request))
    return "Paused. Its messages wait until you resume it."


@button("campaigns.change_number", back=_number_url)
def resume(request: HttpRequest, pk: int) -> str:
    number = get_object_or_404(Number, pk=pk)
    require_unchanged(request.POST, _pause_facts(number))
    connections.resume(number, staff(request))
    return "Resumed. Sending carries on where it stopped."


@button("campaigns.change_number", back=_number_url)
def retire(request: HttpRequest, pk: int) -> str:
    number = get_object_or_404(Number, pk=pk)
    require_unchanged(request.POST, _use_facts(number))
    connections.retire(number, staff(request))
    return "Retired. Its history stays, and a STOP that still reaches it is honoured."


def _pause_facts(number: Number) -> dict[str, str]:
    pause = f"since {stamp(number.paused_at)}: {number.pause_reason.rstrip('.')}"
    return {"Paused": pause if number.pause_reason else "off"}


def _use_facts(number: Number) -> dict[str, str]:
    return {"Still sending from it": counted(_unfinished(number), "campaign")}


def _unfinished(number: Number) -> int:
    states = (Campaign.State.SCHEDULED, Campaign.State.RUNNING, Campaign.State.PAUSED)
    return Campaign.objects.filter(number=number, state__in=states).count()


@sensitive_variables()
def _connect(request: HttpRequest, number: Number | None, title: str) -> HttpResponse:
    form = NumberForm(request.POST if request.method == "POST" else None, number)
    if form.is_valid():
        with as_form_error(form):
            connected = connections.connect(staff(request), **form.settings())
            messages.success(request, "Saved. The token works, and the templates are synced.")
            return redirect("admin:campaigns_number_change", connected.pk)
    return render_page(request, "campaigns/numbers/form.html", title, form=form, number=number)
