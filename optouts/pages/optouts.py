"""The list of opt-outs, and the ways to add to it and take it away."""

from collections import Counter
from urllib.parse import urlencode

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_POST

from core import audit, pages
from core.downloads import download
from core.pages import page, render_page
from core.paging import Page
from optouts import list_rows, lists, typed
from optouts.keyring import digest
from optouts.ledger import aliases
from optouts.models import Consent, Source
from optouts.text import storable

PAGE_SIZE = 50
TOP_CAMPAIGNS = 15


@page("optouts.view_consent")
def index(request: HttpRequest) -> HttpResponse:
    sources: Counter[str] = Counter()
    campaigns: Counter[str] = Counter()
    causes = Consent.objects.opted_out().values_list("source", "campaign").annotate(Count("pk"))
    for source, campaign, count in causes:
        sources[source] += count
        campaigns[campaign] += count
    del campaigns[""]
    return render_page(
        request,
        "optouts/list.html",
        "Opt-outs",
        page=_newest_first(request, _matching(request)),
        total=sources.total(),
        sources=[(Source(source), count) for source, count in sources.most_common()],
        campaigns=campaigns.most_common(TOP_CAMPAIGNS),
        is_filtered=any(asked(request, name) for name in ("q", "source", "campaign")),
    )


@page("optouts.export_consent")
@require_POST
def export(request: HttpRequest) -> HttpResponseBase:
    rows = lists.export(_matching(request))
    response = download("opt-outs", request.POST.get("format", "csv"), list_rows.HEADER, rows)
    audit.log(pages.staff(request), Consent, "Exported opt-outs.")
    return response


def asked(request: HttpRequest, name: str) -> str:
    return storable(request.GET.get(name, "")[:255]).strip()


def proof_url(address: str) -> str:
    return f"{reverse('optouts:proof')}?{urlencode({'q': address})}"


def _matching(request: HttpRequest) -> QuerySet[Consent]:
    rows = Consent.objects.opted_out()
    for name in ("source", "campaign"):
        if value := asked(request, name):
            rows = rows.filter(**{name: value})
    if not (text := asked(request, "q")):
        return rows
    # By hash, which finds the erased too.
    addresses = aliases.resolve(typed.readings(text)).values()
    exact = rows.filter(key__in=[digest(address) for address in addresses])
    return exact if exact.exists() else rows.filter(address__contains=typed.digits(text) or text)


def _newest_first(request: HttpRequest, rows: QuerySet[Consent]) -> Page[Consent]:
    after = asked(request, "after")[:18]
    last = Consent.objects.opted_out().filter(pk=after).first() if after.isdecimal() else None
    if last:
        older = Q(stopped_at__lt=last.stopped_at) | Q(pk__lt=last.pk)
        rows = rows.filter(older, stopped_at__lte=last.stopped_at)
    found = list(rows.order_by("-stopped_at", "-pk")[: PAGE_SIZE + 1])
    following = found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None
    return Page(found[:PAGE_SIZE], following, is_first=last is None)
