"""The whole ledger."""

from django.http import HttpRequest, HttpResponse

from core.pages import page, render_page
from core.paging import keyset
from optouts import typed
from optouts.ledger import locking, proof
from optouts.models import ConsentEvent, Kind, Source
from optouts.pages.optouts import asked


@page("optouts.view_consentevent")
def ledger(request: HttpRequest) -> HttpResponse:
    events = ConsentEvent.objects.all()
    for name in ("kind", "source"):
        if value := asked(request, name):
            events = events.filter(**{name: value})
    if text := asked(request, "q"):
        known = proof.on_record(typed.readings(text))
        events = events.filter(key__in={k for a in known for k in locking.keys_of(a)})
    return render_page(
        request,
        "optouts/ledger.html",
        "Consent ledger",
        page=keyset(request, events, order=["-pk"]),
        kinds=Kind.choices,
        sources=Source.choices,
    )
