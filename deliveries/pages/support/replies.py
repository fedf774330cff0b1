"""What people wrote, and the three ways to write to one of them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from campaigns.messages.previews import preview_message
from campaigns.messages.versions import Version
from campaigns.models import Template
from campaigns.models.template import APPROVED
from contacts.models import Contact
from core import clock
from core.forms import as_form_error, errors_in_words, valid
from core.pages import button, page, render_page, staff
from core.paging import keyset
from core.refusals import Refusal
from deliveries.models import Reply
from deliveries.pages.support.forms import AnswerForm, DoneForm, OfferForm, PersonForm, TemplateForm
from deliveries.pages.support.person import person_url, way_back
from deliveries.sending import direct, windows
from deliveries.support import conversations
from deliveries.support.lookup import Subject

SHOWN = {"": "To answer", "open": "Last 24 hours", "all": "All"}


@page("deliveries.view_reply")
def listing(request: HttpRequest) -> HttpResponse:
    now, show = clock.now(), request.GET.get("show", "")
    match show:
        case "all":
            replies = Reply.objects.all()
        case "open":
            replies = conversations.in_window(now)
        case _:
            show, replies = "", conversations.unanswered(now)
    replies = replies.select_related("contact", "number", "delivery__campaign")
    # Of those who wait, whoever wrote first has the least time left.
    found = keyset(request, replies, size=30, order=["-pk" if show else "pk"])
    return render_page(
        request,
        "deliveries/support/replies.html",
        "Replies",
        page=found,
        conversations=conversations.gather(found.rows, now),
        now=now,
        tabs=SHOWN,
        show=show,
    )


@button("deliveries.answer_reply", back=way_back)
def answer(request: HttpRequest) -> HttpResponse | str:
    form = AnswerForm(request.POST)
    if form.is_valid():
        number, text, seen = (form.cleaned_data[name] for name in ("number", "text", "seen"))
        with as_form_error(form):
            if conversations.answer(form.subject, number, text, staff(request), seen, request.POST):
                return "Sending your answer. Should it fail, they will be back under To answer."
            return "This answer has already been sent, so it was not sent again."
    # A page of its own, so that what they typed is not lost.
    return render_page(
        request,
        "deliveries/support/answer.html",
        "Your answer was not sent",
        form=form,
        conversation=_since_seen(form),
        problem=errors_in_words(form),
        back=way_back(request),
    )


@button("deliveries.answer_reply", back=way_back)
def done(request: HttpRequest) -> str:
    form = valid(DoneForm(request.POST))
    conversations.mark_handled(form.subject, form.cleaned_data["seen"])
    return "Marked as done. It comes back if they write again."


@button("deliveries.answer_reply", back=way_back)
def offer(request: HttpRequest) -> str:
    form = valid(OfferForm(request.POST))
    campaign = form.cleaned_data["campaign"]
    conversations.require_seen(form.subject, form.cleaned_data["seen"] or 0, request.POST)
    windows.send_now(_contact(form.subject), campaign, staff(request))
    return f"“{campaign}” is on its way. WhatsApp does not promise that it arrives."


@button("deliveries.answer_reply", back=way_back)
def stop_offer(request: HttpRequest) -> str:
    form = valid(OfferForm(request.POST))
    campaign, contact = form.cleaned_data["campaign"], _contact(form.subject)
    windows.stop_automatic(contact, campaign, staff(request))
    stopped = "Stopped. No offer will follow their messages while this window is open."
    planned = contact.deliveries.filter(campaign=campaign).exclude(due_at=None)
    return f"{stopped} The send that was planned before they wrote stands." if planned else stopped


@page("deliveries.answer_reply")
def template(request: HttpRequest) -> HttpResponse:
    try:
        subject = valid(PersonForm(request.GET)).subject
        contact = _contact(subject)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("support:person")
    choices = Template.objects.filter(category=Template.Category.UTILITY, status=APPROVED)
    chosen = next((t for t in choices if str(t.pk) == request.GET.get("template")), None)
    form = message = None
    if chosen:
        form = TemplateForm(chosen, request.POST or None)
        if "send" in request.POST and form.is_valid():
            with as_form_error(form):
                number = form.cleaned_data["number"]
                direct.one_off(number, contact, chosen, form.params, staff(request))
                messages.success(request, "The message is on its way.")
                return redirect(person_url(subject.address))
        message = preview_message(Version.of(chosen, form.params), contact)
    return render_page(
        request,
        "deliveries/support/template.html",
        "Send a utility template",
        contact=contact,
        back=person_url(subject.address),
        choices=[(t, Version.of(t, {}).layout.body) for t in choices],
        chosen=chosen,
        form=form,
        message=message,
    )


def _since_seen(form: AnswerForm) -> conversations.Conversation | None:
    if {"q", "seen", "number"} & form.errors.keys():
        return None
    seen, number = form.cleaned_data["seen"], form.cleaned_data["number"]
    replies = form.subject.replies.filter(pk__gte=seen, number=number).order_by("-pk")
    return next(iter(conversations.gather(list(replies[:30]), clock.now())), None)


def _contact(subject: Subject) -> Contact:
    if subject.contact is None:
        raise Refusal("Only a contact who has opted in can be sent a template or an offer.")
    return subject.contact
