"""The buttons and switches that steer a campaign. Each says what it did."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from campaigns import states
from campaigns.models import Campaign
from core.formatting import counted, when
from core.pages import View, page, staff
from core.refusals import Refusal
from deliveries.pages.marketing.campaigns import find
from deliveries.pages.marketing.forms import OfferForm
from deliveries.runs import actions

# Each switch: what to say when it goes on, and off.
SWITCHES = {
    "retry": ("Retries are on.", "Retries are off."),
    "send_on_reply": (
        "Anyone it was withheld from will get it when they next write to you.",
        "Nothing will be sent by itself when someone writes.",
    ),
    "exclude_inactive": ("The inactive are left out.", "The inactive are back in the audience."),
    "exclude_unlikely": (
        "Those least likely to be reached are left out.",
        "Those least likely to be reached are back in the audience.",
    ),
}


def control(act: Callable[[HttpRequest, Campaign, User], str]) -> View:
    """A POST that acts on a campaign, then goes back and shows the answer or the refusal."""

    @page("campaigns.change_campaign")
    @require_POST
    @wraps(act)
    def view(request: HttpRequest, slug: str) -> HttpResponse:
        campaign = find(slug)
        try:
            messages.success(request, act(request, campaign, staff(request)))
        except Refusal as refusal:
            messages.error(request, str(refusal))
        back = request.POST.get("next", "")
        if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None):
            return redirect(back)
        return redirect("marketing:check" if find(slug).is_draft else "marketing:campaign", slug)

    return view


@control
def switch(request: HttpRequest, campaign: Campaign, user: User) -> str:
    name = next((name for name in SWITCHES if request.POST.get(name) in ("on", "off")), None)
    if not name:
        raise Refusal("No switch was chosen, so nothing changed.")
    on = request.POST[name] == "on"
    done = actions.change(campaign, user, **{name: on})
    words = [f"{campaign}:" if "next" in request.POST else "", SWITCHES[name][not on]]
    if name == "retry" and not campaign.is_draft:
        nothing = "No withheld message can be retried at present." if on else "None was planned."
        words.append(_plan(done) or nothing)
    return " ".join(filter(None, words))


@control
def change_offer(request: HttpRequest, campaign: Campaign, user: User) -> str:
    form = OfferForm(campaign, request.POST)
    if not form.is_valid():
        raise Refusal(" ".join(str(error) for errors in form.errors.values() for error in errors))
    if not form.has_changed():
        return "Nothing was changed."
    done = actions.change(
        campaign, user, **{name: form.cleaned_data[name] for name in form.changed_data}
    )
    retries = counted(done.campaign.max_retries, "retry,retries")
    ends = when(done.campaign.offer_end(timezone.now()))
    return f"The offer ends {ends}, with up to {retries}. {_plan(done)}".strip()


@control
def launch(request: HttpRequest, campaign: Campaign, user: User) -> str:
    launched = actions.launch(campaign, user)
    if launched.state == Campaign.State.SCHEDULED:
        return f"Scheduled. It starts {when(launched.starts_at)}."
    return "Launched. The results below update by themselves."


@control
def pause(request: HttpRequest, campaign: Campaign, user: User) -> str:
    actions.pause(campaign, user)
    return "Paused. Messages that WhatsApp already has may still arrive."


@control
def resume(request: HttpRequest, campaign: Campaign, user: User) -> str:
    actions.resume(campaign, user)
    return "Resumed."


@control
def cancel(request: HttpRequest, campaign: Campaign, user: User) -> str:
    actions.cancel(campaign, user)
    return "Cancelled. Nothing more will be sent, but messages that WhatsApp has may still arrive."


@page("campaigns.add_campaign")
@require_POST
def duplicate(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        copy = states.duplicate(find(slug), staff(request))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("marketing:campaign", slug)
    messages.success(request, "This copy is a draft. Nothing is sent until you launch it.")
    return redirect("campaigns:edit", copy.slug)


def _plan(done: actions.Replanned) -> str:
    words = []
    if done.planned:
        planned = counted(done.planned, "retry,retries")
        words.append(f"{planned} planned, the first on {when(done.first_at)}.")
    if done.dropped:
        words.append(f"{counted(done.dropped, 'planned retry,planned retries')} dropped.")
    return " ".join(words)
