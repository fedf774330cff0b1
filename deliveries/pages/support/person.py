"""One person's page: who they are, what they got, and all that has passed between us."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from contacts.engagement import tier
from contacts.lookup import unmatched_warning
from core import clock
from core.forms import errors_in_words, valid
from core.guard.stale import shown_input
from core.pages import button, next_url, page, render_page, staff
from core.refusals import Refusal
from deliveries.housekeeping import erasure
from deliveries.pages.support.forms import PersonForm, PersonOptOutForm
from deliveries.rules.gate import is_dead_number
from deliveries.runs import actions
from deliveries.sending import resends, windows
from deliveries.support import conversations, lookup, reviewing
from deliveries.support.after_opt_out import sent_after_opt_out
from deliveries.support.campaign_history import CampaignStatus, campaign_history
from deliveries.support.lookup import Subject
from deliveries.support.outlook import review_holds_until
from deliveries.support.timeline import timeline
from optouts.keywords import reviews
from optouts.ledger import by_staff, proof
from optouts.models import Scope

ENTRIES = 40
MOST_ENTRIES = 1000
# The campaigns that show before the rest are folded away.
UNFOLDED = 3


def person_url(address: str) -> str:
    return reverse("support:person", query={"q": address})


def way_back(request: HttpRequest) -> str:
    """Where a button returns to: the page that it names, or that of the person it is about."""
    return next_url(request) or person_url(request.POST.get("q", "")[:255])


@page("deliveries.view_delivery")
def show(request: HttpRequest) -> HttpResponse:
    form = PersonForm(request.GET if request.GET.get("q", "").strip() else None)
    if not form.is_valid():
        return _search(request, form)
    subject, now, user = form.subject, clock.now(), staff(request)
    limit = MOST_ENTRIES if "all" in request.GET else ENTRIES
    sees_replies = user.has_perm("deliveries.view_reply")
    sees_consent = user.has_perm("optouts.view_consent")
    found = campaign_history(subject, now, limit + 1)
    outlooks = {status.delivery: status.outlook for status in found if status.delivery}
    entries = timeline(
        subject, outlooks, now, limit + 1, replies=sees_replies, consent=sees_consent
    )
    consent = proof.of(subject.address)
    asked_about = _asked_about(found, request.GET.get("campaign", ""))
    conversation = conversations.latest_of(subject, now)
    in_review = reviews.open_since([subject.address]).get(subject.address)
    name = (subject.contact and subject.contact.name) or (conversation and conversation.name)
    return render_page(
        request,
        "deliveries/support/person.html",
        name or subject.address,
        subject=subject,
        search=form,
        now=now,
        answers=found,
        asked_about=asked_about,
        unfolded=max(UNFOLDED, asked_about + 1),
        entries=entries[:limit],
        has_older=len(entries) > limit,
        conversation=conversation,
        seen=conversation and conversation.seen,
        standing=consent.standing,
        in_review=in_review,
        review_holds_until=in_review and review_holds_until(in_review, now),
        coming=conversations.coming_offers(list(outlooks), now).values(),
        shown=shown_input(conversation.last_words if conversation and sees_replies else {}),
        shown_deliveries=shown_input(
            reviewing.states(d for d in outlooks if outlooks[d].may_resend)
        ),
        proof=consent,
        after_opt_out=sent_after_opt_out(subject),
        **_about_contact(subject),
    )


@button("optouts.add_consent", back=way_back)
def opt_out(request: HttpRequest) -> HttpResponse | str:
    form = valid(PersonOptOutForm(request.POST))
    scope = form.cleaned_data["scope"]
    changed = by_staff.opt_out(form.subject.address, scope, staff(request))
    actions.catch_up()
    if warning := unmatched_warning(form.subject.address):
        messages.warning(request, warning)
        return redirect(way_back(request))
    if not changed:
        return "They had already opted out. This request is on record too."
    covers = "any campaign" if scope == Scope.ALL else "marketing"
    return f"Opt-out recorded. They will get no more messages from {covers}."


@button("deliveries.review_delivery", back=way_back)
def clear_undeliverable(request: HttpRequest) -> str:
    contact = valid(PersonForm(request.POST)).subject.contact
    if contact is None:
        raise Refusal("This number is not one of your contacts, so it has no mark to clear.")
    resends.clear_undeliverable(contact, staff(request))
    return "Cleared. Campaigns will try this number again."


@page("deliveries.erase_person")
def erase(request: HttpRequest) -> HttpResponseBase:
    form = PersonForm(request.POST if request.method == "POST" else request.GET)
    if not form.is_valid():
        messages.error(request, errors_in_words(form))
        return redirect("support:person")
    subject = form.subject
    if request.method == "POST" and request.POST.get("understood"):
        return _erase(request, subject=subject)
    return render_page(
        request,
        "deliveries/support/erase.html",
        "Erase this person",
        subject=subject,
        back=person_url(subject.address),
        deliveries=subject.deliveries.count(),
        replies=subject.replies.count(),
    )


@button("deliveries.erase_person", back=lambda request, subject: person_url(subject.address))
def _erase(request: HttpRequest, subject: Subject) -> HttpResponse:
    erasure.erase(subject.address, staff(request))
    messages.success(request, "Erased. Their number stays blocked, and totals are unchanged.")
    return redirect("support:person")


def _search(request: HttpRequest, form: PersonForm) -> HttpResponse:
    """What is not one person's number may be a name, or part of a number."""
    user, text, matches = staff(request), request.GET.get("q", "")[:255], []
    if user.has_perm("contacts.view_contact") and not form.choices:
        matches = lookup.search(text, strangers=user.has_perm("deliveries.view_reply"))
    # Digits that are only part of a number may well be meant for someone else.
    is_name = any(map(str.isalpha, text)) and not text.strip().startswith("wamid.")
    if is_name and len(matches) == 1:
        return redirect(person_url(matches[0].address))
    return render_page(
        request,
        "deliveries/support/lookup.html",
        "Find a person",
        form=form,
        matches=matches,
        has_more=len(matches) == lookup.MOST_MATCHES,
        is_name=is_name,
    )


def _asked_about(found: list[CampaignStatus], slug: str) -> int:
    """Which to open: the one that the link names, else the latest that they were in."""
    ranks = [(answer.campaign.slug != slug, not answer.delivery) for answer in found]
    return ranks.index(min(ranks)) if ranks else 0


def _about_contact(subject: Subject) -> dict[str, Any]:
    contact, now = subject.contact, clock.now()
    if contact is None:
        return {}
    return {
        "contact": contact,
        "fields": sorted(contact.fields.items()),
        "tier": tier(contact.last_engaged_at, contact.marketing_delivered, now),
        "is_dead": is_dead_number(contact.undeliverable_streak, contact.last_undeliverable_at, now),
        "offers": windows.offers_for(contact, now),
    }
