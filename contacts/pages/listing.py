"""Describing the contacts in a list, and tagging them."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from contacts import entries, tagging
from contacts.engagement import Tier, tier
from contacts.models import Contact, Tag, Tagging
from core import batches, clock, progress
from core.admin import matching
from core.bulk import read_ids
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from core.paging import is_id
from core.refusals import Refusal
from core.text import one_line
from optouts import ledger


def list_url(request: HttpRequest) -> str:
    return f"{reverse('admin:contacts_contact_changelist')}?{request.GET.urlencode()}"


def add_tag(
    request: HttpRequest, ids: Sequence[int], back: str, source: str = ""
) -> HttpResponse | str:
    """Put the posted tag on these people. One that exists may be an audience, so ask first."""
    name = request.POST.get("name", "")
    if tag := tagging.find(name):
        tagging.require_settled(tag)
        # One that has started has its people, unless it takes them as they write, or at events.
        campaigns = tagging.campaigns_using([tag.pk]).filter(
            Q(run__enrolled_at=None)
            | Q(send_on_reply=True)
            | Q(only_on_reply=True)
            | ~Q(on_event=""),
            state__in=["scheduled", "running", "paused"],
        )
        facts = {"The campaigns that use the tag": ", ".join(map(str, campaigns))}
        if "merge" not in request.POST:
            posted = [(key, value) for key, values in request.POST.lists() for value in values]
            return render_page(
                request,
                "contacts/tag_exists.html",
                "There is already a tag with this name",
                tag=tag,
                size=Tagging.objects.filter(tag=tag).count(),
                count=len(ids),
                campaigns=campaigns,
                posted=[pair for pair in posted if pair[0] != "csrfmiddlewaretoken"],
                shown=shown_input(facts),
                back=back,
            )
        require_unchanged(request.POST, facts)
    tag = tag or tagging.named(name)
    return _run_or_queue(request, tagging.AddTag(tag.pk, source), ids, f"Add the tag “{tag}”", tag)


def retag(request: HttpRequest, contacts: QuerySet[Contact], *, remove: bool) -> HttpResponse | str:
    if not (ids := read_ids(contacts.order_by("pk"), "pk")):
        raise Refusal("Tick some contacts first, or choose everyone who matches.")
    if not remove:
        return add_tag(request, ids, list_url(request))
    name = one_line(request.POST.get("name", ""))
    if not (tag := tagging.find(name)):
        raise Refusal(f"There is no tag “{name}”.")
    tagging.require_settled(tag)
    return _run_or_queue(request, tagging.RemoveTag(tag.pk), ids, f"Remove the tag “{tag}”", tag)


def _run_or_queue(
    request: HttpRequest, change: batches.BulkChange, ids: Sequence[int], title: str, tag: Tag
) -> HttpResponse | str:
    back = reverse("admin:contacts_contact_changelist", query={"tag": tag.pk})
    job = {"title": title, "back": back, "permissions": ["contacts.change_contact"]}
    # A change to one person may be their entry into an audience. One to a list is not.
    alone = Contact.objects.filter(pk=ids[0]).first() if len(ids) == 1 else None
    with entries.watching([alone.value("phone")] if alone else []):
        return progress.answer(batches.run_or_queue(change, ids, staff(request), **job))


def _as_action(request: HttpRequest, result: HttpResponse | str) -> HttpResponse | None:
    if not isinstance(result, str):
        return result
    messages.success(request, result)
    return None


@admin.action(description="Add a tag", permissions=["change"])
def tag(_: Any, request: HttpRequest, contacts: QuerySet[Contact]) -> HttpResponse | None:
    return _as_action(request, retag(request, contacts, remove=False))


@admin.action(description="Remove a tag", permissions=["change"])
def untag(_: Any, request: HttpRequest, contacts: QuerySet[Contact]) -> HttpResponse | None:
    return _as_action(request, retag(request, contacts, remove=True))


@button("contacts.change_contact", back=list_url)
def retag_matching(request: HttpRequest) -> HttpResponse | str:
    chosen = matching(request, Contact)
    if request.POST.get("who") != "all":
        chosen = chosen.filter(pk__in=filter(is_id, request.POST.getlist("contact")))
    return retag(request, chosen, remove="remove" in request.POST)


@page("contacts.view_contact")
def count(request: HttpRequest) -> HttpResponse:
    return redirect(f"{list_url(request)}&count=1")


def described(contacts: list[Contact]) -> list[tuple[Contact, ledger.Standing, Tier]]:
    standings, now = ledger.standings(c.value("phone") for c in contacts), clock.now()
    return [
        (c, standings[c.value("phone")], tier(c.last_engaged_at, c.marketing_delivered, now))
        for c in contacts
    ]
