"""The sending policy, and the switch that stops all sending."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from campaigns import switch
from campaigns.models import Policy, Price, TestRecipient
from campaigns.pages.forms.policy import PolicyForm
from core import audit
from core.forms import changes_in_words
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff


@page("campaigns.view_policy")
def policy(request: HttpRequest) -> HttpResponse:
    posted = request.method == "POST"
    if posted and not request.user.has_perm("campaigns.change_policy"):
        raise PermissionDenied
    form = PolicyForm(request.POST if posted else None, instance=Policy.load())
    if form.is_valid():
        if form.has_changed():
            with transaction.atomic():
                # Only these fields, so that a form left open cannot undo the stop switch.
                form.instance.save(update_fields=form.changed_data)
                audit.log(staff(request), form.instance, changes_in_words(form))
        messages.success(request, "Saved. It applies to everything that has not been sent yet.")
        return redirect("admin:campaigns_policy_changelist")
    return render_page(
        request,
        "campaigns/policy.html",
        "Sending policy",
        form=form,
        paused=form.instance.sending_paused,
        shown_stop=shown_input(_stop_facts()),
        prices=Price.objects.count(),
        testers=TestRecipient.objects.count(),
    )


@button("campaigns.change_policy", back=lambda _: reverse("admin:campaigns_policy_changelist"))
def flip(request: HttpRequest) -> str:
    # Anything but a plain "on" stops sending, which is the safe way to be wrong.
    paused = request.POST.get("sending") != "on"
    if not paused:  # A stop is never refused, however old its page.
        require_unchanged(request.POST, _stop_facts())
    switch.set_paused(paused, staff(request))
    return "All sending is paused." if paused else "Sending is on."


def _stop_facts() -> dict[str, str]:
    return {"The latest stop": switch.latest_stop()}
