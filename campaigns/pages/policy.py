"""The sending policy, prices, and the team's test numbers."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse

from campaigns import switch
from campaigns.models import Policy, Price, TestRecipient
from campaigns.pages.forms.policy import PolicyForm, PriceForm, TestRecipientForm
from core import audit
from core.admin import ModelAdmin
from core.pages import button, page, render_page, staff
from whatsapp import countries


@admin.register(Policy)
class PolicyAdmin(ModelAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            path("", policy, name="campaigns_policy_changelist"),
            path("switch/", flip, name="campaigns_policy_switch"),
        ]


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
                audit.log(staff(request), form.instance, f"{form.changes()}.")
        messages.success(request, "Saved. It applies to everything that has not been sent yet.")
        return redirect("admin:campaigns_policy_changelist")
    return render_page(
        request,
        "campaigns/policy.html",
        "Sending policy",
        form=form,
        paused=form.instance.sending_paused,
        prices=Price.objects.count(),
        testers=TestRecipient.objects.count(),
    )


@button("campaigns.change_policy", back=lambda _: reverse("admin:campaigns_policy_changelist"))
def flip(request: HttpRequest) -> str:
    # Anything but a plain "on" stops sending, which is the safe way to be wrong.
    paused = request.POST.get("sending") != "on"
    switch.set_paused(paused, staff(request))
    return "All sending is paused." if paused else "Sending is on."


@admin.register(Price)
class PriceAdmin(ModelAdmin):
    form = PriceForm
    sortable_by = ()
    lede = "What Meta charges, from which the check before a launch estimates the cost."
    when_empty = "Add a price for each country that you send to, or one for all of them."
    list_before_template = "campaigns/prices_note.html"

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        currency = Policy.load().currency

        @admin.display(description="For one delivered message")
        def cost(price: Price) -> str:
            return f"{price.amount.normalize():f} {currency}"

        return ["place", "category", cost]

    @admin.display(description="Country")
    def place(self, price: Price) -> str:
        return countries.names().get(price.country, price.country or "All other countries")


@admin.register(TestRecipient)
class TestRecipientAdmin(ModelAdmin):
    form = TestRecipientForm
    list_display = ["name", "phone"]
    lede = "Your team's own phones. Try a campaign on them before launch: tests are in no report."
    when_empty = "Once an admin adds your phone here, a draft's check can send it a test."
