"""The whole ledger."""

from django.http import HttpRequest, HttpResponse

from optouts import people, typed
from optouts.admin.optouts import asked
from optouts.common.keyring import digest
from optouts.common.pages import page, render_page
from optouts.common.paging import keyset
from optouts.models import Consent, ConsentEvent, Kind, Source


@page("optouts.view_consentevent")
def ledger(request: HttpRequest) -> HttpResponse:
    events = ConsentEvent.objects.all()
    for name in ("kind", "source"):
        if value := asked(request, name):
            events = events.filter(**{name: value})
    if text := asked(request, "q"):
        events = events.filter(key__in={k for a in _known(text) for k in people.keys_of(a)})
    return render_page(
        request,
        "optouts/ledger.html",
        "Consent ledger",
        page=keyset(request, events, newest_first=True),
        kinds=Kind.choices,
        sources=Source.choices,
    )


def _known(text: str) -> list[str]:
    """The readings of a typed number that we hold a record for."""
    by_key = {digest(address): address for address in typed.readings(text)}
    keys = Consent.objects.filter(key__in=by_key).values_list("key", flat=True)
    return [by_key[key] for key in keys]
