"""Sending one person a campaign's offer, or a utility template."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from campaigns.messages.previews import preview_message
from campaigns.messages.versions import Version
from campaigns.models import Template
from campaigns.models.template import APPROVED
from contacts.models import Contact
from core import clock
from core.forms import as_form_error, valid
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from core.refusals import Refusal
from deliveries.pages.support.forms import ConversationForm, PersonForm, SendForm, SendOfferForm
from deliveries.pages.support.inbox import conversation_url
from deliveries.pages.support.person import person_url, way_back
from deliveries.sending import direct, windows
from deliveries.support import answering
from deliveries.support.conversations import Conversation
from deliveries.support.lookup import Subject


@button("deliveries.answer_reply", back=way_back)
def offer(request: HttpRequest) -> str:
    form = valid(SendOfferForm(request.POST))
    campaign = form.cleaned_data["campaign"]
    if reply := form.subject.replies.filter(pk=form.cleaned_data["seen"]).first():
        conversation = Conversation(form.subject, reply.number, clock.now())
        require_unchanged(request.POST, conversation.last_words)
    windows.send_now(_contact(form.subject), campaign, staff(request))
    return f"“{campaign}” is on its way. WhatsApp does not promise that it arrives."


@button("deliveries.answer_reply", back=way_back)
def stop_offer(request: HttpRequest) -> str:
    form = valid(SendOfferForm(request.POST))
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
    # From the inbox it is an answer, which goes from the number that they wrote to.
    asked = ConversationForm(request.GET)
    conversation = asked.conversation if asked.is_valid() else None
    back = person_url(subject.address)
    choices = Template.objects.filter(category=Template.Category.UTILITY, status=APPROVED)
    if conversation:
        back = conversation_url(asked.cleaned_data["seen"])
        choices = choices.filter(account_id=conversation.number.account_id)
    chosen = next((t for t in choices if str(t.pk) == request.GET.get("template")), None)
    form = message = None
    if chosen:
        initial = {"number": conversation and conversation.number}
        form = SendForm(chosen, request.POST or None, initial=initial)
        if "send" in request.POST and form.is_valid():
            with as_form_error(form), transaction.atomic():
                if conversation:
                    require_unchanged(request.POST, conversation.last_words)
                    answering.mark_answered(
                        conversation, asked.cleaned_data["seen"], staff(request)
                    )
                number = form.cleaned_data["number"]
                direct.one_off(number, contact, chosen, form.params, staff(request))
                messages.success(request, "The message is on its way.")
                return redirect(back)
        message = preview_message(Version.of(chosen, form.params), contact)
    return render_page(
        request,
        "deliveries/support/template.html",
        "Send a utility template",
        contact=contact,
        back=back,
        shown=shown_input(conversation.last_words if conversation else {}),
        choices=[(t, Version.of(t, {}).layout.body) for t in choices],
        chosen=chosen,
        form=form,
        message=message,
    )


def _contact(subject: Subject) -> Contact:
    if subject.contact is None:
        raise Refusal("Only a contact who has opted in can be sent a template or an offer.")
    return subject.contact
