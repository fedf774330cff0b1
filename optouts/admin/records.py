"""The ledger, whole and for one person."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from optouts import people, proof, staff, typed
from optouts.admin.forms import LiftForm
from optouts.admin.optouts import asked, proof_url
from optouts.common import pages
from optouts.common.keyring import digest
from optouts.common.pages import page, render_page
from optouts.common.paging import keyset
from optouts.common.refusals import Refusal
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


@page("optouts.view_consent")
def person(request: HttpRequest) -> HttpResponse:
    text, title = asked(request, "q"), "Proof of consent"
    known = _known(text)
    try:
        # Never a guess between two people: the whole number then has to be typed.
        address = known[0] if len(known) == 1 else typed.address(text)
    except Refusal as refusal:
        return render_page(request, "optouts/person.html", title, problem=refusal if text else "")
    found = proof.of(address)
    form = LiftForm(
        request.POST or None,
        standing=found.standing,
        initial={"events_seen": len(found.events), "own": True},
    )
    if request.method == "POST" and _lift(request, address, form):
        return redirect(proof_url(address))
    return render_page(request, "optouts/person.html", title, proof=found, form=form)


def _lift(request: HttpRequest, address: str, form: LiftForm) -> bool:
    """Whether the form has been dealt with."""
    if not request.user.has_perm("optouts.lift_consent"):
        raise PermissionDenied
    if not form.is_valid():
        return False
    try:
        staff.lift(
            address, pages.staff(request), **{"own": False, "meta": False, **form.cleaned_data}
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, "The opt-out is lifted.")
    return True


def _known(text: str) -> list[str]:
    """The readings of a typed number that we hold a record for."""
    by_key = {digest(address): address for address in typed.readings(text)}
    keys = Consent.objects.filter(key__in=by_key).values_list("key", flat=True)
    return [by_key[key] for key in keys]
