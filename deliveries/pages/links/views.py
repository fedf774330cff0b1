from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from campaigns.messages.versions import destination
from campaigns.models import Campaign
from core import clock
from deliveries.impact import clicks
from deliveries.models import Delivery
from deliveries.sending import links


@require_safe
@never_cache
def follow(request: HttpRequest, token: str) -> HttpResponse:
    """Lead to the event's or the campaign's address, or a card's. A request can name no other."""
    link = links.read(token)
    if link is None:
        return _dead_end(request, sample=False)
    sample = link.names is links.LinkKind.SAMPLE or link.pk == 0
    delivery = None if sample else Delivery.objects.filter(pk=link.pk).first()
    campaign_id = link.pk if sample else delivery.campaign_id if delivery else 0
    found = Campaign.objects.filter(pk=campaign_id).values_list("link_url", "params").first()
    usual, params = found or ("", {})
    if delivery and delivery.revision:
        params = delivery.revision.params
    usual = (delivery and delivery.link_url) or usual
    address = destination(params, request.GET.get("to", "")) or usual
    if not address:
        return _dead_end(request, sample=sample)
    if delivery and clicks.is_a_person(request):
        clicks.record(delivery, clock.now())
    return HttpResponseRedirect(address, headers={"X-Robots-Tag": "noindex"})


def _dead_end(request: HttpRequest, *, sample: bool) -> HttpResponse:
    status = 200 if sample else 404
    return render(request, "deliveries/impact/dead_end.html", {"sample": sample}, status=status)
