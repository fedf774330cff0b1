"""Describing the contacts in a list, and tagging them."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from contacts import tagging
from contacts.engagement import Tier, tier
from contacts.models import Contact
from core import audit
from core.admin import matching
from core.formatting import people
from core.pages import button, page, staff
from core.paging import is_id
from core.refusals import Refusal
from optouts import ledger


def list_url(request: HttpRequest) -> str:
    return f"{reverse('admin:contacts_contact_changelist')}?{request.GET.urlencode()}"


def retag(request: HttpRequest, contacts: QuerySet[Contact], *, remove: bool) -> str:
    ids, name = list(contacts.values_list("pk", flat=True)), request.POST.get("name", "")
    if not ids:
        raise Refusal("Tick some contacts first, or choose everyone who matches.")
    if remove:
        done = f"Took the tag off {people(tagging.untag(ids, name))}."
    else:
        done = f"Put the tag on {people(tagging.tag(ids, name))}."
    audit.log(staff(request), tagging.named(name), done)
    return done


@admin.action(description="Add a tag", permissions=["change"])
def tag(_: Any, request: HttpRequest, contacts: QuerySet[Contact]) -> None:
    messages.success(request, retag(request, contacts, remove=False))


@admin.action(description="Remove a tag", permissions=["change"])
def untag(_: Any, request: HttpRequest, contacts: QuerySet[Contact]) -> None:
    messages.success(request, retag(request, contacts, remove=True))


@button("contacts.change_contact", back=list_url)
def retag_matching(request: HttpRequest) -> str:
    chosen = matching(request, Contact)
    if request.POST.get("who") != "all":
        chosen = chosen.filter(pk__in=filter(is_id, request.POST.getlist("contact")))
    return retag(request, chosen, remove="remove" in request.POST)


@page("contacts.view_contact")
def count(request: HttpRequest) -> HttpResponse:
    return redirect(f"{list_url(request)}&count=1")


def described(contacts: list[Contact]) -> list[tuple[Contact, ledger.Standing, Tier]]:
    standings, now = ledger.standings(c.value("phone") for c in contacts), timezone.now()
    return [
        (c, standings[c.value("phone")], tier(c.last_engaged_at, c.marketing_delivered, now))
        for c in contacts
    ]
