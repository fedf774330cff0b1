"""The inbox: the conversations, beside the one that is open."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from contacts.names import given_name
from core import clock
from core.forms import as_form_error, errors_in_words, valid
from core.guard.stale import checksum, shown_input
from core.pages import button, next_url, page, render_page, staff
from core.paging import is_id, keyset
from deliveries.models import Reply, SavedReply
from deliveries.pages.support.forms import AnswerForm, AssignForm, ConversationForm
from deliveries.support import answering, conversations, lookup, waiting
from deliveries.support.conversations import Conversation
from optouts.keywords import reviews

TABS = {"": "To answer", "mine": "Mine", "all": "All"}
ROWS = 30


def conversation_url(reply: int) -> str:
    return reverse("support:replies", query={"with": reply})


def way_back(request: HttpRequest) -> str:
    seen = request.POST.get("seen", "")
    usual = conversation_url(int(seen)) if is_id(seen) else reverse("support:replies")
    return next_url(request) or usual


@page("deliveries.view_reply")
def show(request: HttpRequest) -> HttpResponse:
    conversation = _opened(request.GET)
    if "version" in request.GET:
        # The open conversation asks for news. Drawing it for nothing would lose the reader's place.
        if not conversation or str(conversation.is_writable) != request.GET.get("writable"):
            return HttpResponse(headers={"HX-Refresh": "true"})
        if str(_version(conversation)) == request.GET["version"]:
            return HttpResponse(status=204)
    return _render(request, conversation)


@button("deliveries.answer_reply", back=way_back)
def answer(request: HttpRequest) -> HttpResponse | str:
    form = AnswerForm(request.POST, request.FILES)
    if form.is_valid():
        text, seen, file = (form.cleaned_data[name] for name in ("text", "seen", "file"))
        with as_form_error(form):
            if answering.answer(form.conversation, text, staff(request), seen, request.POST, file):
                return "Sending your answer. Should it fail, they will be back under To answer."
            return "This answer has already been sent, so it was not sent again."
    # Drawn here and not after a redirect, so that what they typed is not lost.
    request.GET = QueryDict(urlsplit(way_back(request)).query)
    again = " Choose the file again." if request.FILES else ""
    return _render(
        request,
        _opened({"with": request.POST.get("seen", "")}),
        problem=errors_in_words(form) + again,
        typed=request.POST.get("text", ""),
    )


@button("deliveries.answer_reply", back=way_back)
def done(request: HttpRequest) -> HttpResponse | str:
    form = valid(ConversationForm(request.POST))
    if answering.finish(form.conversation, form.cleaned_data["seen"], request.POST):
        return "Marked as done. It comes back if they write again."
    messages.warning(request, "They have written again, so it stays open.")
    return redirect(way_back(request))


@button("deliveries.answer_reply", back=way_back)
def reopen(request: HttpRequest) -> str:
    answering.reopen(valid(ConversationForm(request.POST)).conversation)
    return "It is back under To answer."


@button("deliveries.answer_reply", back=way_back)
def assign(request: HttpRequest) -> str:
    form = valid(AssignForm(request.POST))
    user = form.cleaned_data["user"]
    answering.assign(form.conversation, user, form.cleaned_data["seen"], request.POST)
    return f"{user or 'Nobody'} is handling it now."


@button("deliveries.answer_reply", back=way_back)
def mark_read(request: HttpRequest) -> HttpResponse:
    form = ConversationForm(request.POST)
    if form.is_valid():
        answering.mark_read(form.conversation, form.cleaned_data["seen"])
    return HttpResponse(status=204)


def _opened(query: Any) -> Conversation | None:
    """It is named by any of its messages, which keeps phones out of the browser's history."""
    pk = query.get("with", "")
    reply = Reply.objects.filter(pk=pk).select_related("number").first() if is_id(pk) else None
    if reply is None:
        return None
    limit = conversations.MOST_LINES if "earlier" in query else conversations.LINES
    return Conversation(lookup.at(reply.address), reply.number, clock.now(), limit)


def _render(request: HttpRequest, conversation: Conversation | None, **more: Any) -> HttpResponse:
    query = request.GET.copy()
    for name in ("version", "writable"):
        query.pop(name, None)
    request.GET = query  # type: ignore[assignment]
    match tab := query.get("show", ""):
        case "all" | "open":  # Release 1.0 had a list of the last 24 hours.
            tab, replies = "all", waiting.everyone()
        case "mine":
            replies = waiting.assigned_to(staff(request))
        case _:
            tab, replies = "", waiting.to_answer()
    order = ["at", "pk"] if "oldest" in query else ["-at", "-pk"]
    found = keyset(request, replies.select_related("contact", "number"), size=ROWS, order=order)
    return render_page(
        request,
        "deliveries/support/inbox.html",
        "Inbox",
        inbox=reverse("support:replies"),
        here=reverse("support:replies", query=query),
        tabs=TABS,
        tab=tab,
        page=found,
        rows=waiting.rows(found.rows, clock.now()),
        **(_about(conversation) if conversation else {}),
        **more,
    )


def _about(conversation: Conversation) -> dict[str, Any]:
    address, contact = conversation.subject.address, conversation.subject.contact
    first_name = (contact and contact.value("first_name")) or given_name(conversation.name)
    names = {"first_name": first_name, "name": conversation.name}
    return {
        "conversation": conversation,
        "address": address,
        "now": conversation.now,
        "version": _version(conversation),
        "shown": shown_input(conversation.last_words | conversation.handling),
        "is_unread": any(reply.read_at is None for reply in conversation.theirs),
        "in_review": address in reviews.open_since([address]),
        "colleagues": answering.colleagues(),
        "saved_replies": [(one, one.filled_in(**names)) for one in SavedReply.objects.all()],
    }


def _version(conversation: Conversation) -> int:
    lines = [
        (row.pk, getattr(getattr(row, "attachment", None), "progress", None), line.status)
        for line in conversation.lines
        if (row := line.reply or line.attempt)
    ]
    is_closing = conversation.window and conversation.window.is_closing
    state = conversation.is_waiting, conversation.handling, conversation.standing, is_closing
    return checksum([lines, state, [offer.campaign.pk for offer in conversation.coming]])
