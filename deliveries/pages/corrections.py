"""Correcting a contact's phone, and deleting a contact. Both must see what was sent to it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse

from contacts.models import Contact
from contacts.pages.contact import contact_facts
from contacts.pages.phone_lookup import PhoneLookupForm
from core.forms import as_form_error
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from deliveries.housekeeping import corrections
from optouts import ledger
from optouts.ledger import proof


class PhoneForm(PhoneLookupForm):
    phone = forms.CharField(
        label="The right phone number", widget=forms.TelInput, help_text="With its country code."
    )
    keep_opt_in = forms.BooleanField(
        label="The person who opted in has this number",
        required=False,
        help_text="Tick it only if the number was mistyped. Otherwise their opt-in is not kept.",
    )

    def clean_phone(self) -> str:
        return self.read_number(self.cleaned_data["phone"], valid=True, infer_country=False)


@page("contacts.change_contact")
def phone(request: HttpRequest, pk: int) -> HttpResponse:
    contact = get_object_or_404(Contact.objects, pk=pk)
    form = PhoneForm(request.POST or None)
    if form.is_valid():
        with as_form_error(form):
            require_unchanged(request.POST, contact_facts(contact))
            data = form.cleaned_data
            corrections.correct_phone(
                contact, data["phone"], staff(request), keep_opt_in=data["keep_opt_in"]
            )
            _say_corrected(request, data["phone"])
            return redirect(_contact_url(request, pk))
    return render_page(
        request,
        "deliveries/correct_phone.html",
        "Correct the phone",
        form=form,
        contact=contact,
        proof=proof.of(contact.value("phone")),
        shown=shown_input(contact_facts(contact)),
    )


def _contact_url(request: HttpRequest, pk: int) -> str:
    return reverse("admin:contacts_contact_change", args=[pk])


@button("contacts.change_contact", back=_contact_url)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    contact = get_object_or_404(Contact.objects, pk=pk)
    require_unchanged(request.POST, contact_facts(contact))
    corrections.delete(contact, staff(request))
    messages.success(request, "The contact is deleted. Its number can be added again.")
    return redirect("admin:contacts_contact_changelist")


def _say_corrected(request: HttpRequest, phone: str) -> None:
    standing = ledger.standing(phone)
    if standing.scope:
        messages.warning(request, "The phone is corrected. They are opted out.")
    elif standing.opted_in:
        messages.success(request, "The phone is corrected. What waits for them goes to it.")
    elif standing.updates:
        messages.success(request, "The phone is corrected. It gets updates, and no marketing.")
    else:
        messages.warning(request, "The phone is corrected. It has no opt-in, so campaigns skip it.")


app_name = "corrections"
urlpatterns = [
    path("contacts/<int:pk>/phone/", phone, name="phone"),
    path("contacts/<int:pk>/delete/", delete, name="delete"),
]
