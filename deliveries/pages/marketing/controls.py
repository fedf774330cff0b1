"""The buttons and switches that steer a campaign. Each says what it did."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from campaigns import editing
from campaigns.models import Campaign
from core.formatting import counted, when
from core.forms import valid
from core.pages import button, staff
from core.refusals import Refusal
from deliveries.pages.marketing.campaigns import campaign_url, find
from deliveries.pages.marketing.forms import OfferForm, TestForm
from deliveries.runs import actions
from deliveries.sending import direct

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


@button("campaigns.change_campaign", back=campaign_url)
def switch(request: HttpRequest, slug: str) -> str:
    campaign = find(slug)
    name = next((name for name in SWITCHES if request.POST.get(name) in ("on", "off")), None)
    if not name:
        raise Refusal("No switch was chosen, so nothing changed.")
    on = request.POST[name] == "on"
    done = actions.change(campaign, staff(request), **{name: on})
    words = [f"{campaign}:" if "next" in request.POST else "", SWITCHES[name][not on]]
    if name == "retry" and not campaign.is_draft:
        nothing = "No withheld message can be retried at present." if on else "None was planned."
        words.append(_plan(done) or nothing)
    return " ".join(filter(None, words))


@button("campaigns.change_campaign", back=campaign_url)
def change_offer(request: HttpRequest, slug: str) -> str:
    campaign = find(slug)
    form = valid(OfferForm(campaign, request.POST))
    if not form.has_changed():
        return "Nothing was changed."
    done = actions.change(
        campaign, staff(request), **{name: form.cleaned_data[name] for name in form.changed_data}
    )
    retries = counted(done.campaign.max_retries, "retry,retries")
    ends = when(done.campaign.offer_end(timezone.now()))
    return f"The offer ends {ends}, with up to {retries}. {_plan(done)}".strip()


@button("campaigns.change_campaign", back=campaign_url)
def launch(request: HttpRequest, slug: str) -> str:
    launched = actions.launch(find(slug), staff(request))
    if launched.state == Campaign.State.SCHEDULED:
        return f"Scheduled. It starts {when(launched.starts_at)}."
    return "Launched. The results below update by themselves."


@button("campaigns.change_campaign", back=campaign_url)
def pause(request: HttpRequest, slug: str) -> str:
    actions.pause(find(slug), staff(request))
    return "Paused. Messages that WhatsApp already has may still arrive."


@button("campaigns.change_campaign", back=campaign_url)
def resume(request: HttpRequest, slug: str) -> str:
    actions.resume(find(slug), staff(request))
    return "Resumed."


@button("campaigns.change_campaign", back=campaign_url)
def cancel(request: HttpRequest, slug: str) -> str:
    actions.cancel(find(slug), staff(request))
    return "Cancelled. Nothing more will be sent, but messages that WhatsApp has may still arrive."


@button("campaigns.change_campaign", back=campaign_url)
def send_test(request: HttpRequest, slug: str) -> str:
    campaign, form = find(slug), TestForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose one of the team's test numbers.")
    recipient = form.cleaned_data["recipient"]
    direct.send_test(campaign, recipient, staff(request))
    return f"A test is queued for {recipient}. It counts in no report."


@button("campaigns.add_campaign", back=campaign_url)
def duplicate(request: HttpRequest, slug: str) -> HttpResponse:
    copy = editing.duplicate(find(slug), staff(request))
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
