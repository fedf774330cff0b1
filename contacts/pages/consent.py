"""One person's consent: opting them out, their proof, and lifting. It starts from their number."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from contacts import lookup
from contacts.pages.phone_lookup import PhoneLookupForm
from core.formatting import counted
from core.forms import as_form_error
from core.guard.stale import require_unchanged, shown_input
from core.pages import page, render_page, staff
from optouts.ledger import LONGEST_TEXT, by_staff, locking, proof
from optouts.models import Scope
from optouts.pages.forms import LiftForm


class OptOutForm(PhoneLookupForm):
    phone = forms.CharField(
        label="Phone number",
        max_length=140,
        widget=forms.TelInput,
        help_text="In any format. It need not be a contact.",
    )
    scope = forms.ChoiceField(
        label="Stop", choices=Scope.choices, initial=Scope.ALL, widget=forms.RadioSelect
    )
    note = forms.CharField(
        label="How they asked (optional)",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 2}),
    )

    def clean_phone(self) -> str:
        return self.read_number(self.cleaned_data["phone"])


class ProofForm(PhoneLookupForm):
    q = forms.CharField(label="Phone number", max_length=255, widget=forms.SearchInput)

    def clean_q(self) -> str:
        return self.read_number(self.cleaned_data["q"])


@page("optouts.add_consent")
def opt_out(request: HttpRequest) -> HttpResponse:
    form = OptOutForm(request.POST or None, initial={"phone": request.GET.get("q")})
    if not form.is_valid():
        return render_page(request, "contacts/opt_out.html", "Add an opt-out", form=form)
    address, scope, note = (form.cleaned_data[name] for name in ("phone", "scope", "note"))
    changed = by_staff.opt_out(address, scope, staff(request), note)
    if warning := lookup.unmatched_warning(address):
        messages.warning(request, warning)
    else:
        messages.success(request, "They are opted out." if changed else "They were already out.")
    return _to_proof(address)


@page("optouts.view_consent")
def show_proof(request: HttpRequest) -> HttpResponse:
    search = ProofForm(request.GET if request.GET.get("q") else None)
    template, title = "contacts/proof.html", "Proof of consent"
    if not search.is_valid():
        return render_page(request, template, title, form=search)
    address = search.cleaned_data["q"]
    found = proof.of(address)
    form = LiftForm(request.POST or None, standing=found.standing, initial={"own": True})
    if request.method == "POST" and _lift(request, address, form):
        return _to_proof(address)
    return render_page(
        request,
        template,
        title,
        proof=found,
        contact=lookup.contact_at(address),
        form=form,
        shown=shown_input(_facts(found)),
    )


def _lift(request: HttpRequest, address: str, form: LiftForm) -> bool:
    if not request.user.has_perm("optouts.lift_consent"):
        raise PermissionDenied
    # Locked, so that no STOP can land between the check and the lift.
    with as_form_error(form), locking.locked([address]):
        require_unchanged(request.POST, _facts(proof.of(address)))
        if form.is_valid():
            wanted = {"own": False, "meta": False, **form.cleaned_data}
            by_staff.lift(address, staff(request), **wanted)
            messages.success(request, "The opt-out is lifted.")
    return not form.errors


def _facts(found: proof.ConsentProof) -> dict[str, str]:
    return {"History": f"{counted(len(found.events), 'entry,entries')} long"}


def _to_proof(address: str) -> HttpResponse:
    return redirect(reverse("contacts:proof", query={"q": address}))
