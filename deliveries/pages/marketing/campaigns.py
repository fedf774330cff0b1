from datetime import datetime, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from campaigns.claims import claim_link
from campaigns.models import Campaign, Policy
from core import clock
from core.pages import page
from deliveries.models import Delivery, Run
from deliveries.pages.marketing.forms import OfferForm
from deliveries.pages.marketing.panels import is_refresh, panel_figures, render_with_panel
from deliveries.pages.marketing.periods import PeriodForm
from deliveries.reports.caching import CachedFigures
from deliveries.reports.cohorts import Cohort
from deliveries.reports.launch_check import sample_message
from deliveries.reports.results import results
from deliveries.runs import releasing
from deliveries.sending import holds

State = Campaign.State
# Seconds between refreshes. Reads and replies go on arriving after sending has stopped.
WHILE_SENDING = 3
TRICKLING = 10
AT_REST = 30
SETTLING = timedelta(minutes=10)


def find(slug: str) -> Campaign:
    related = Campaign.objects.select_related("number", "template", "tag", "segment")
    return get_object_or_404(related, slug=slug)


def campaign_url(request: HttpRequest, slug: str) -> str:
    """A draft's check, or any other campaign's results."""
    return reverse("marketing:check" if find(slug).is_draft else "marketing:campaign", args=[slug])


@page("campaigns.view_campaign")
def by_id(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(campaign_url(request, get_object_or_404(Campaign, pk=pk).slug))


@page("campaigns.view_campaign")
def campaign_page(request: HttpRequest, slug: str) -> HttpResponse:
    campaign, now = find(slug), clock.now()
    if campaign.is_draft:
        return redirect("marketing:check", slug)
    is_over = campaign.state == State.CANCELLED
    offer_is_on = campaign.offer_is_on
    has_work = campaign.state != State.FINISHED and not is_over
    starts_later = not is_over and bool(campaign.starts_at and now < campaign.starts_at)
    period = PeriodForm(request.GET) if campaign.is_triggered else None
    days = period.days if period else None
    return render_with_panel(
        request,
        "campaign",
        campaign.name,
        campaign=campaign,
        currency=Policy.load().currency,
        counts=panel_figures(
            request,
            ("results", campaign.pk, campaign.changed_at, campaign.state, days),
            lambda: results(campaign, days),
            # A period is counted along the indexes that all campaigns share.
            over=Delivery.objects.all() if days else campaign.deliveries.all(),
        ),
        period=period,
        **trigger_terms(campaign, now),
        every=(TRICKLING if period else WHILE_SENDING) if is_lively(campaign, now) else AT_REST,
        state_changed=request.headers.get("X-Shown-State", campaign.state) != campaign.state,
        hold=(holds.hold_on(campaign, now) or holds.back_off_on(campaign.number, now))
        if has_work
        else "",
        enrolling=Run.objects.filter(campaign=campaign, enrolled_at=None).exists() and has_work,
        in_doubt=offer_is_on
        and not (is_over or is_refresh(request))
        and releasing.awaits_release(campaign),
        offer_is_on=offer_is_on,
        claim_link=claim_link(campaign) if offer_is_on and not is_over else "",
        starts_later=starts_later,
        audience=_audience(request, campaign, now) if starts_later else None,
        can_stop=has_work or (offer_is_on and not is_over),
        locked=is_over or not request.user.has_perm("campaigns.change_campaign"),
        everyone=Cohort(campaign=campaign),
        offer_form=OfferForm(campaign),
        message=None if is_refresh(request) else sample_message(campaign, now),
    )


def _audience(request: HttpRequest, campaign: Campaign, now: datetime) -> CachedFigures[int]:
    people, key = campaign.audience(now), ("audience", campaign.pk, campaign.changed_at)
    return panel_figures(request, key, people.count, over=people)


def trigger_terms(campaign: Campaign, now: datetime) -> dict[str, Any]:
    """What `trigger.html` says beyond the campaign's own fields."""
    due, end = campaign.offer_after(now)
    pause = campaign.repeat_pause(marketing=campaign.template.is_marketing)
    return {"validity": end - due, "repeat_pause": pause}


def is_lively(campaign: Campaign, now: datetime) -> bool:
    """A campaign is finished once nothing waits, which is before most statuses have come."""
    stopped_at = campaign.finished_at or campaign.paused_at
    return campaign.state == State.RUNNING or bool(stopped_at and now < stopped_at + SETTLING)
