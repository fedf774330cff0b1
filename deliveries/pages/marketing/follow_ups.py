"""Starts a draft for some of the people of a campaign."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from campaigns import editing
from contacts import segments
from contacts.models.conditions import Condition, Group
from core import audit
from core.pages import button, staff
from core.refusals import Refusal
from deliveries.pages.marketing.campaigns import campaign_url, find
from deliveries.reports.segment_kinds import CAMPAIGN, OUTCOMES

MESSAGE = ("number", "template", "translate", "files", "link_url")


@button("campaigns.add_campaign", "contacts.add_segment", back=campaign_url)
def follow_up(request: HttpRequest, slug: str) -> HttpResponse:
    campaign, who = find(slug), request.POST.get("who", "")
    if who not in OUTCOMES:
        raise Refusal("Choose whom to follow up.")
    if not campaign.deliveries.exists():
        raise Refusal("Nobody is in this campaign yet, so there is nobody to follow up.")
    with transaction.atomic():
        segment, is_new = segments.find_or_make(
            f"{campaign.name[:70]}: {OUTCOMES[who].label}",
            Group([Condition(CAMPAIGN, who, str(campaign.pk))]),
        )
        if is_new:
            audit.log(staff(request), segment, "Saved the segment.")
        draft = editing.create(
            staff(request),
            slug=editing.free_slug(f"{campaign.slug[:60]}-follow-up"),
            name=f"{campaign.name[:185]} (follow-up)",
            segment=segment,
            # A follow-up is a broadcast, so it has no event to fill these in.
            params={key: text for key, text in campaign.params.items() if "{event." not in text},
            **{name: getattr(campaign, name) for name in MESSAGE},
        )
    messages.success(
        request,
        f"This draft is for the segment “{segment}”. It has the first campaign's message, which"
        " you may want to change. Nothing is sent until you launch it.",
    )
    return redirect("campaigns:edit", draft.slug)
