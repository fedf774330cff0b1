"""Adding one contact by hand, and correcting one."""

from datetime import date, datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from contacts import details, entries, limits, tagging
from contacts.models import Contact
from contacts.names import corrected_parts
from contacts.pages.phone_lookup import PhoneLookupForm
from core import audit, clock
from core.forms import as_field_error
from core.guard.stale import GuardedForm, merge_sets, shown_input
from core.pages import page, render_page, staff
from core.times import day_start
from optouts import ledger
from optouts.models import EntryKind, OptInScope, Scope, Source
from spreadsheets.cells import join_list, split_list

OWN = ["name", "language", "time_zone"]
FIELD = "field:"
NEW_FIELDS = ["new_field", "new_value"]
CONSENT = ["origin", "scope", "wording", "agreed_on", "withdraw"]


class ContactForm(GuardedForm, PhoneLookupForm):
    phone = forms.CharField(
        label="Phone number", widget=forms.TelInput, help_text="With its country code."
    )
    name = forms.CharField(required=False, max_length=details.LONGEST_NAME)
    tags = forms.CharField(required=False, help_text="With commas between them.")
    language = forms.CharField(required=False, help_text="Such as en, hi or pt_BR.")
    time_zone = forms.CharField(
        required=False, help_text="Such as Asia/Kolkata. Left blank, it comes from the number."
    )
    new_field = forms.CharField(label="New field", required=False, help_text="Such as city.")
    new_value = forms.CharField(label="Its value", required=False)
    origin = forms.CharField(
        label="Where they agreed",
        required=False,
        max_length=ledger.LONGEST_TEXT,
        help_text="Such as “sign-up form at the till”.",
    )
    scope = forms.ChoiceField(
        label="It covers",
        required=False,
        choices=OptInScope.choices,
        initial=OptInScope.ALL.value,
        help_text="Updates are utility messages, such as news of an order.",
    )
    wording = forms.CharField(
        label="What they agreed to",
        required=False,
        max_length=ledger.LONGEST_TEXT,
        widget=forms.Textarea({"rows": 2}),
    )
    agreed_on = forms.DateField(
        label="On which day", required=False, widget=forms.DateInput({"type": "date"})
    )
    withdraw = forms.BooleanField(label="Withdraw their opt-in", required=False)

    def __init__(self, data: Any, contact: Contact) -> None:
        super().__init__(data, initial={name: getattr(contact, name) for name in OWN})
        self.contact = contact
        if contact.pk:
            # Consent and history belong to the number, so it has a page of its own.
            del self.fields["phone"]
            self.initial["tags"] = join_list(tag.name for tag in contact.tags.all())
        else:
            del self.fields["withdraw"]
        for key, value in sorted(contact.fields.items()):
            widget = forms.Textarea({"rows": 3}) if "\n" in value else None
            self.fields[FIELD + key] = forms.CharField(
                label=key, initial=value, required=False, widget=widget
            )

    def sections(self) -> dict[str, list[forms.BoundField]]:
        custom = [name for name in self.fields if name.startswith(FIELD)]
        names = {"about": ["name", "tags", *OWN[1:]], "fields": custom + NEW_FIELDS}
        return {
            section: [self[name] for name in wanted if name in self.fields]
            for section, wanted in {**names, "consent": CONSENT}.items()
        }

    def facts(self) -> dict[str, str]:
        return {"Phone number": self.contact.value("phone")}  # Consent is recorded for it.

    def merge(self, name: str, then: set[str], typed: set[str], now: set[str]) -> set[str]:
        if name != "tags":
            return super().merge(name, then, typed, now)
        versions = (set(split_list("".join(text))) for text in (then, typed, now))
        return {join_list(sorted(merge_sets(*versions)))}

    def clean_phone(self) -> str:
        phone = self.read_number(self.cleaned_data["phone"], valid=True, infer_country=False)
        if Contact.objects.filter(phone=phone).exists():
            raise forms.ValidationError(f"{phone} is already a contact.")
        return phone

    def clean_scope(self) -> OptInScope:
        return OptInScope(self.cleaned_data["scope"] or OptInScope.ALL)

    def clean_agreed_on(self) -> datetime | None:
        day: date | None = self.cleaned_data["agreed_on"]
        if day and not date(1990, 1, 1) <= day <= timezone.localdate(clock.now()):
            raise forms.ValidationError("Choose a day between 1990 and today.")
        if day == timezone.localdate(clock.now()):
            return clock.now()
        return day_start(day) if day else None

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("new_value") and not data.get("new_field"):
            self.add_error("new_field", "Give the field a name.")
        is_updates = data.get("scope") == OptInScope.UPDATES
        if (data.get("wording") or data.get("agreed_on") or is_updates) and not data.get("origin"):
            self.add_error("origin", "Say where they agreed.")
        if data.get("origin") and data.get("withdraw") and not is_updates:
            self.add_error("withdraw", "Record an opt-in or withdraw one, not both.")
        values = {n.removeprefix(FIELD): v for n, v in data.items() if n.startswith(FIELD)}
        if data.get("new_field"):
            values[data["new_field"]] = data.get("new_value", "")
        # The same checks as an import, so that what is saved survives an export.
        with as_field_error():
            data["fields"] = details.clean_fields(values)
            data["name"] = details.clean_name(data.get("name", ""))
            data["tags"] = details.clean_tags(split_list(data.get("tags", "")))
            limits.check_new_names(data["fields"], data["tags"])
            data["language"] = details.clean_language(data.get("language", ""))
            data["time_zone"] = details.clean_time_zone(data.get("time_zone", ""))


@page("contacts.add_contact")
def add(request: HttpRequest) -> HttpResponse:
    form = ContactForm(request.POST or None, Contact())
    if form.is_valid():
        with entries.watching([form.cleaned_data["phone"]]):
            contact, _ = Contact.objects.get_or_create(phone=form.cleaned_data["phone"])
            ledger.recall([contact.value("phone")])
            return _save(request, contact, form, "Added by hand.")
    return render_page(request, "contacts/contact.html", "Add a contact", form=form, may_edit=True)


@page("contacts.view_contact")
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    """The form, with `?edit`. Otherwise the address leads to the person's page."""
    may_edit = request.user.has_perm("contacts.change_contact")
    if request.method == "POST" and not may_edit:
        raise PermissionDenied
    if request.method == "POST":
        with transaction.atomic():
            # Under the lock, so that no import or erasure comes between the check and the save.
            contact = get_object_or_404(Contact.objects.select_for_update(no_key=True), pk=pk)
            form = ContactForm(request.POST, contact)
            if form.is_valid():
                with entries.watching([contact.value("phone")]):
                    return _save(request, contact, form, "Edited by hand.")
    else:
        contact = get_object_or_404(Contact.objects, pk=pk)
        if "edit" not in request.GET and request.user.has_perm("deliveries.view_delivery"):
            return redirect(reverse("support:person", query={"q": contact.phone}))
        form = ContactForm(None, contact)
    return render_page(
        request,
        "contacts/contact.html",
        contact.name or contact.value("phone"),
        form=form,
        contact=contact,
        may_edit=may_edit,
        shown=shown_input(contact_facts(contact)),
    )


def contact_facts(contact: Contact) -> dict[str, str]:
    """Who it is that a button acts on."""
    return {"Phone number": contact.value("phone"), "Name": contact.name}


def _save(request: HttpRequest, contact: Contact, form: ContactForm, what: str) -> HttpResponse:
    data, user, phone = form.cleaned_data, staff(request), contact.value("phone")
    limits.note_field_names(data["fields"])
    data["fields"] |= corrected_parts(contact.name, data["name"], contact.fields, data["fields"])
    for name in [*OWN, "fields"]:
        setattr(contact, name, data[name])
    contact.save(update_fields=[*OWN, "fields"])
    contact.tags.set([tagging.named(name) for name in data["tags"]])
    is_updates = data["scope"] == OptInScope.UPDATES
    if data["origin"]:
        agreed = {"origin": data["origin"], "wording": data["wording"], "at": data["agreed_on"]}
        ledger.opt_in(phone, source=Source.STAFF, actor=str(user), scope=data["scope"], **agreed)
        what += " Recorded an opt-in to updates." if is_updates else " Recorded an opt-in."
    if data.get("withdraw"):
        scope = Scope.MARKETING if is_updates else ""
        entry = ledger.LedgerEntry(
            phone, EntryKind.WITHDRAW, Source.STAFF, scope, clock.now(), actor=str(user)
        )
        ledger.record([entry])
        what += " Withdrew the opt-in."
    audit.log(user, contact, what)
    standing = ledger.standing(phone)
    if data["origin"] and standing.blocks(marketing=not is_updates):
        messages.warning(
            request, "Saved. They stay opted out: an opt-in from staff never lifts that."
        )
    elif is_updates and standing.label == "opted_in":
        messages.warning(
            request,
            "Saved. They still get marketing under their earlier opt-in."
            " Withdraw that in the same step to leave updates only.",
        )
    else:
        messages.success(request, "Saved.")
    return redirect("admin:contacts_contact_change", contact.pk)
