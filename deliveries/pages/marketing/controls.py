"""The buttons and switches that steer a campaign. Each says what it did."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from campaigns import editing, states
from campaigns.models import Campaign
from campaigns.pages import facts
from core import clock
from core.formatting import counted, when
from core.forms import as_form_error
from core.guard import stale
from core.pages import button, render_page, staff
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


def _back(request: HttpRequest, slug: str) -> str:
    if Campaign.objects.filter(slug=slug).exists():
        return campaign_url(request, slug)
    return reverse("admin:campaigns_campaign_changelist")


@button("campaigns.change_campaign", back=_back)
def switch(request: HttpRequest, slug: str) -> str:
    campaign = _find(request, slug)
    name = next((name for name in SWITCHES if request.POST.get(name) in ("on", "off")), None)
    if not name:
        raise Refusal("No switch was chosen, so nothing changed.")
    on = request.POST[name] == "on"
    # Turning a second chance on plans sends, by an end and a count that the list does not show.
    plans = on and name in ("retry", "send_on_reply") and "next" not in request.POST
    guard = _as_shown(request, facts.retries) if plans else _as_shown(request)
    done = actions.change(campaign, staff(request), guard, **{name: on})
    words = [f"{campaign}:" if "next" in request.POST else "", SWITCHES[name][not on]]
    if name == "retry" and not campaign.is_draft:
        nothing = "No withheld message can be retried at present." if on else "None was planned."
        words.append(_plan(done) or nothing)
    return " ".join(filter(None, words))


@button("campaigns.change_campaign", back=_back)
def change_offer(request: HttpRequest, slug: str) -> HttpResponse | str:
    campaign = _find(request, slug)

    def guard(locked: Campaign) -> None:
        if locked.changed_at != campaign.changed_at:
            raise Refusal("Someone has just changed this campaign. Save again.")

    if (form := OfferForm(campaign, request.POST)).is_valid():
        if not form.changes():
            return "Nothing was changed."
        with as_form_error(form):
            return _offer(actions.change(campaign, staff(request), guard, **form.changes()))
    context = {"campaign": campaign, "offer_form": form, "back": _back(request, slug)}
    return render_page(request, "deliveries/marketing/offer.html", campaign.name, **context)


def _offer(done: actions.Replanned) -> str:
    retries = counted(done.campaign.max_retries, "retry,retries")
    retries += " spread over it" if done.campaign.spreads_retries else ""
    if done.campaign.is_triggered:
        end = done.campaign.offer_ends_at
        ends = f"The campaign ends {when(end)}." if end else ""
        return " ".join(filter(None, [ends, f"Each offer gets up to {retries}.", _plan(done)]))
    ends = when(done.campaign.offer_end(clock.now()))
    return f"The offer ends {ends}, with up to {retries}. {_plan(done)}".strip()


@button("campaigns.change_campaign", back=_back)
def launch(request: HttpRequest, slug: str) -> str:
    guard = _as_shown(request, facts.everything)
    launched = actions.launch(_find(request, slug), staff(request), guard)
    if launched.state == Campaign.State.SCHEDULED:
        return f"Scheduled. It starts {when(launched.starts_at)}."
    return "Launched. The results below update by themselves."


@button("campaigns.change_campaign", back=_back)
def pause(request: HttpRequest, slug: str) -> str:
    # Whatever has changed, it is safe to stop.
    actions.pause(_find(request, slug), staff(request))
    return "Paused. Messages that WhatsApp already has may still arrive."


@button("campaigns.change_campaign", back=_back)
def resume(request: HttpRequest, slug: str) -> str:
    guard = _as_shown(request, facts.state, facts.everything)
    actions.resume(_find(request, slug), staff(request), guard)
    return "Resumed."


@button("campaigns.change_campaign", back=_back)
def cancel(request: HttpRequest, slug: str) -> str:
    actions.cancel(_find(request, slug), staff(request), _as_shown(request, facts.state))
    return "Cancelled. Nothing more will be sent, but messages that WhatsApp has may still arrive."


@button("campaigns.change_campaign", back=_back)
def back_to_draft(request: HttpRequest, slug: str) -> str:
    states.back_to_draft(_find(request, slug), staff(request), _as_shown(request, facts.state))
    return "It is a draft again. Nothing is sent until you launch it."


@button("campaigns.change_campaign", back=_back)
def discard(request: HttpRequest, slug: str) -> str:
    campaign = _find(request, slug)
    states.discard(campaign, staff(request), _as_shown(request, facts.everything))
    return f"The draft “{campaign}” was discarded."


@button("campaigns.change_campaign", "campaigns.change_policy", back=_back)
def release(request: HttpRequest, slug: str) -> str:
    campaign = _find(request, slug)
    _as_shown(request, facts.everything)(campaign)
    count = actions.release(campaign, staff(request))
    return f"Released {count:,}. The sending rules apply to each as usual."


@button("campaigns.change_campaign", back=_back)
def send_test(request: HttpRequest, slug: str) -> str:
    campaign, form = _find(request, slug), TestForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose one of the team's test numbers.")
    _as_shown(request, facts.everything)(campaign)
    recipient = form.cleaned_data["recipient"]
    direct.send_test(campaign, recipient, staff(request))
    return f"A test is queued for {recipient}. It counts in no report."


@button("campaigns.add_campaign", back=_back)
def duplicate(request: HttpRequest, slug: str) -> HttpResponse:
    with states.locked(_find(request, slug), _as_shown(request, facts.copied)) as campaign:
        copy = editing.duplicate(campaign, staff(request))
    messages.success(request, "This copy is a draft. Nothing is sent until you launch it.")
    return redirect("campaigns:edit", copy.slug)


def _find(request: HttpRequest, slug: str) -> Campaign:
    if stale.INPUT in request.POST and not Campaign.objects.filter(slug=slug).exists():
        raise Refusal("Nothing was done. Since you opened this page, the draft was discarded.")
    return find(slug)


def _as_shown(
    request: HttpRequest, *groups: Callable[[Campaign], facts.Facts]
) -> Callable[[Campaign], None]:
    def guard(campaign: Campaign) -> None:
        # One at a time: after a launch, that alone is worth saying.
        for group in (facts.stage, *groups):
            stale.require_unchanged(request.POST, group(campaign))

    return guard


def _plan(done: actions.Replanned) -> str:
    words = []
    if done.planned:
        planned = counted(done.planned, "retry,retries")
        words.append(f"{planned} planned, the first on {when(done.first_at)}.")
    if done.dropped:
        words.append(f"{counted(done.dropped, 'planned retry,planned retries')} dropped.")
    return " ".join(words)
