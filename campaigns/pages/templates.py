"""Reading, syncing and writing templates."""

from http import HTTPStatus

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from campaigns.messages import authoring
from campaigns.messages.previews import with_examples
from campaigns.messages.promotions import promotion_warning
from campaigns.models import Number, Template
from campaigns.models.template import DELETED
from campaigns.numbers import syncing
from campaigns.pages.forms.template import TemplateForm
from campaigns.pages.forms.translation import starting_from
from core.forms import as_form_error
from core.pages import page, render_page, staff
from core.refusals import Refusal
from whatsapp import templates
from whatsapp.templates import SlotKind
from whatsapp.values import integer

IN_REVIEW = ("PENDING", "IN_APPEAL")


@page("campaigns.view_template")
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    template = get_object_or_404(Template, pk=pk)
    if "HX-Request" in request.headers:
        return _verdict(request, template)
    layout, message = templates.read(template.components), with_examples(template)
    same_name = Template.objects.filter(account_id=template.account_id, name=template.name)
    is_utility = template.category == Template.Category.UTILITY
    return render_page(
        request,
        "campaigns/templates/detail.html",
        template.name,
        item=template,
        layout=layout,
        message=message,
        languages=same_name.filter(~Q(status=DELETED) | Q(pk=pk)),
        warning=promotion_warning(message.words) if is_utility else "",
        for_campaigns=(is_utility or template.is_marketing) and not layout.unsupported,
        ttl_hours=template.ttl_seconds and round(template.ttl_seconds / 3600, 2),
    )


def _verdict(request: HttpRequest, template: Template) -> HttpResponse:
    """For a badge that says "In review", and keeps asking."""
    if template.status in IN_REVIEW:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    if "whole_page" in request.GET:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "campaigns/templates/status.html", {"item": template})


@page("campaigns.add_template")
@require_POST
def sync(request: HttpRequest) -> HttpResponse:
    for number in {number.account_id: number for number in Number.in_use.all()}.values():
        try:
            syncing.sync(number)
        except Refusal as refusal:
            messages.error(request, f"{number}: {refusal} Nothing was changed.")
        else:
            messages.success(request, f"The templates of {number} are up to date.")
    return redirect("admin:campaigns_template_changelist")


@page("campaigns.add_template")
def write(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        source = Template.objects.filter(pk=integer(request.GET.get("translate")) or 0).first()
        form = TemplateForm(initial=starting_from(source) if source else {})
    elif (form := TemplateForm(request.POST, request.FILES)).is_valid():
        with as_form_error(form):
            sent = authoring.submit(form.draft(), form.cleaned_data["number"], staff(request))
            messages.success(request, "Submitted. Meta's verdict will show here.")
            return redirect("admin:campaigns_template_change", sent.pk)
    return render_page(
        request,
        "campaigns/templates/write.html",
        "Write a template",
        form=form,
        has_number=Number.in_use.exists(),
    )


@page("campaigns.add_template")
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    form = TemplateForm(request.POST)
    form.full_clean()
    draft = form.draft()
    samples = draft.samples | form.samples_named()
    message = with_examples(Template(components=draft.components({})), samples)
    is_utility = draft.category == Template.Category.UTILITY
    context = {
        "message": message,
        "faults": dict.fromkeys(
            fault for _, fault in draft.faults(form.cleaned_data.get("number"))
        ),
        "warning": promotion_warning(message.words) if is_utility else "",
        "limit": templates.MAX_BODY,
        "length": len(draft.message.body),
        "is_blank": not any(
            part.body or part.header_kind != SlotKind.TEXT for part in draft.parts.values()
        ),
    }
    if form.example_names != request.POST.get("example_names"):
        # Only when the variables change, or the box being typed in would lose the cursor.
        context["form"] = TemplateForm(initial=request.POST.dict())
    return render(request, "campaigns/templates/preview.html", context)
