from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from campaigns.models import Campaign
from core import clock
from deliveries.impact import clicks
from deliveries.models import Delivery
from deliveries.sending import links


@require_safe
@never_cache
def follow(request: HttpRequest, token: str) -> HttpResponse:
    """Lead to the campaign's own address. Nothing in the request has a say in where that is."""
    link = links.read(token)
    if link is None:
        return _dead_end(request, sample=False)
    sample = link.names is links.LinkKind.SAMPLE or link.pk == 0
    delivery = None if sample else Delivery.objects.filter(pk=link.pk).first()
    campaign_id = link.pk if sample else delivery.campaign_id if delivery else 0
    address = Campaign.objects.filter(pk=campaign_id).values_list("link_url", flat=True).first()
    if not address:
        return _dead_end(request, sample=sample)
    if delivery and clicks.is_a_person(request):
        clicks.record(delivery, clock.now())
    return HttpResponseRedirect(address, headers={"X-Robots-Tag": "noindex"})


def _dead_end(request: HttpRequest, *, sample: bool) -> HttpResponse:
    status = 200 if sample else 404
    return render(request, "deliveries/impact/dead_end.html", {"sample": sample}, status=status)
