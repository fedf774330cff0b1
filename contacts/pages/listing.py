"""The list of contacts: finding some, then tagging or exporting them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from contacts import exports, tagging
from contacts.engagement import Tier, tier, tier_filter
from contacts.models import Contact, Segment, Tag, Tagging
from core import audit
from core.downloads import download
from core.formatting import people
from core.pages import page, render_page, staff
from core.paging import keyset
from core.refusals import Refusal
from optouts import ledger, typed
from optouts.ledger import aliases

LARGE_TAG = 200_000


class Filters(forms.Form):
    q = forms.CharField(
        label="Name or phone",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Name, or phone in any format"}),
    )
    tag = forms.ModelChoiceField(Tag.objects.all(), required=False, empty_label="Any tag")
    tier = forms.ChoiceField(
        label="Engagement", required=False, choices=[("", "Any engagement"), *Tier.choices]
    )
    segment = forms.ModelChoiceField(
        Segment.objects.all(), required=False, empty_label="Any segment", to_field_name="slug"
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for bound in self:
            bound.field.widget.attrs.update({"class": "rp-input", "aria-label": bound.label})

    def contacts(self) -> QuerySet[Contact]:
        # A filter that no longer exists must not turn "tag these" into "tag everyone".
        if not self.is_valid():
            return Contact.objects.none()
        asked, now = self.cleaned_data, timezone.now()
        found = asked["segment"].contacts(now) if asked["segment"] else Contact.objects.all()
        if asked["tag"]:
            found = found.filter(_tagged(asked["tag"]))
        if asked["tier"]:
            found = found.filter(tier_filter(asked["tier"], now))
        return found.filter(_search(asked["q"])) if asked["q"] else found


@page("contacts.view_contact")
def index(request: HttpRequest) -> HttpResponse:
    filters = Filters(request.GET)
    found = keyset(request, filters.contacts().prefetch_related("tags"), order=["-pk"])
    return render_page(
        request,
        "contacts/list.html",
        "Contacts",
        filters=filters,
        page=found,
        rows=described(found.rows),
    )


@page("contacts.view_contact")
def count(request: HttpRequest) -> HttpResponse:
    """Asked for after the list has loaded, since counting can take longer than listing."""
    return HttpResponse(people(Filters(request.GET).contacts().count()))


@page("contacts.export_contact")
@require_POST
def export(request: HttpRequest) -> HttpResponseBase:
    format = request.POST.get("format", "csv")
    response = download("contacts", format, *exports.table(Filters(request.GET).contacts(), format))
    audit.log(staff(request), Contact, "Exported contacts.")
    return response


@page("contacts.change_contact")
@require_POST
def retag(request: HttpRequest) -> HttpResponse:
    chosen = Filters(request.GET).contacts()
    if request.POST.get("who") != "all":
        ticked = request.POST.getlist("contact")
        chosen = chosen.filter(pk__in=[pk for pk in ticked if pk.isdecimal() and len(pk) < 19])
    ids, name = list(chosen.values_list("pk", flat=True)), request.POST.get("name", "")
    try:
        if not ids:
            raise Refusal("Tick some contacts first, or choose everyone who matches.")
        if "remove" in request.POST:
            done = f"Took the tag off {people(tagging.untag(ids, name))}."
        else:
            done = f"Put the tag on {people(tagging.tag(ids, name))}."
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        audit.log(staff(request), tagging.named(name), done)
        messages.success(request, done)
    return redirect(f"{reverse('contacts:list')}?{request.GET.urlencode()}")


def described(contacts: list[Contact]) -> list[tuple[Contact, ledger.Standing, Tier]]:
    standings, now = ledger.standings(c.value("phone") for c in contacts), timezone.now()
    return [
        (c, standings[c.value("phone")], tier(c.last_engaged_at, c.marketing_delivered, now))
        for c in contacts
    ]


def _tagged(tag: Tag) -> Q:
    """SQLite sorts all of a join to give one page, so a large tag is tested row by row instead."""
    taggings = Tagging.objects.filter(tag=tag)
    if taggings[LARGE_TAG:].exists():
        return Q(Exists(taggings.filter(contact=OuterRef("pk"))))
    return Q(tags=tag)


def _search(text: str) -> Q:
    """A whole number comes from the index. Only part of one, or a name, needs a scan."""
    readings = typed.readings(text)
    exact = Q(phone__in={*readings, *aliases.resolve(readings).values()})
    if Contact.objects.filter(exact).exists():
        return exact
    digits = typed.digits(text)
    if digits and not any(map(str.isalpha, text)):
        return Q(phone__contains=digits)
    # SQLite ignores the case of ASCII letters only, so try the usual ways to write the rest.
    forms = {text} if text.isascii() else {text, text.lower(), text.title(), text.upper()}
    return Q.create([("name__icontains", form) for form in forms], connector=Q.OR)
