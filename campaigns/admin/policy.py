"""The sending policy, prices, and the team's test numbers."""

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin

from campaigns import switch
from campaigns.forms.policy import PolicyForm, PriceForm, TestRecipientForm
from campaigns.models import Policy, Price, TestRecipient
from optouts.common import audit
from optouts.common.pages import page, render_page, staff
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


@page("campaigns.change_policy")
@require_POST
def flip(request: HttpRequest) -> HttpResponse:
    # Anything but a plain "on" stops sending, which is the safe way to be wrong.
    switch.set_paused(request.POST.get("sending") != "on", staff(request))
    return redirect("admin:campaigns_policy_changelist")


@admin.register(Price)
class PriceAdmin(ModelAdmin):
    form = PriceForm
    list_display = ["place", "category", "price"]
    sortable_by = ()
    list_before_template = "campaigns/prices_note.html"

    @admin.display(description="Country")
    def place(self, price: Price) -> str:
        return countries.names().get(price.country, price.country or "All other countries")

    @admin.display(description="For one delivered message")
    def price(self, price: Price) -> str:
        return f"{price.amount.normalize():f}"


@admin.register(TestRecipient)
class TestRecipientAdmin(ModelAdmin):
    form = TestRecipientForm
    list_display = ["name", "phone"]
    list_before_template = "campaigns/testers_note.html"
