"""The pages that make and edit a campaign, and the parts of them that update as you type."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from campaigns import checks
from campaigns.messages import languages
from campaigns.messages.patterns import LINK
from campaigns.messages.previews import preview_message, why_skipped
from campaigns.messages.versions import Version, languages_of, versions_of
from campaigns.models import Campaign, Media, Number, Policy, Template
from campaigns.pages.forms.editor import Editor
from contacts.models import Contact
from core.forms import as_form_error
from core.pages import page, render_page, staff
from whatsapp.values import integer

SAMPLE_SIZE = 20


@page("campaigns.add_campaign")
def new(request: HttpRequest) -> HttpResponse:
    """`?template=ID` and `?audience=tag:ID` or `segment:ID` fill in the form."""
    campaign = _blank()
    template = Template.objects.filter(pk=integer(request.GET.get("template")) or 0).first()
    if template and (number := Number.objects.filter(account_id=template.account_id).first()):
        campaign.template, campaign.number = template, number
    preset = {"audience": request.GET.get("audience", ""), "template": str(campaign.template_id)}
    return _form_page(request, campaign, "New campaign", preset)


@page("campaigns.change_campaign")
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    return _form_page(request, campaign, f"Edit {campaign}", {})


@page()
@require_POST
def values(request: HttpRequest) -> HttpResponse:
    editor = _posted(request)
    context = {"values": editor.blank_values(), "fields": _fields()}
    return render(request, "campaigns/editor/values.html", context)


@page()
@require_POST
def count(request: HttpRequest) -> HttpResponse:
    draft = _posted(request).draft
    size = draft.audience(timezone.now()).count() if _has_audience(draft) else None
    return render(request, "campaigns/editor/count.html", {"size": size, "campaign": draft})


@page()
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    editor = _posted(request)
    editor.pretend_file(request.POST.get("file_name", ""))
    versions = editor.versions()
    context = _preview(request, editor.draft, versions) if versions else {}
    return render(request, "campaigns/editor/preview.html", context)


@page("campaigns.view_campaign")
def picture(request: HttpRequest, pk: int) -> HttpResponse:
    file = get_object_or_404(Media, pk=pk, content_type__startswith="image/")
    return HttpResponse(bytes(file.data), content_type=file.content_type)


def _form_page(
    request: HttpRequest, campaign: Campaign, title: str, preset: dict[str, str]
) -> HttpResponse:
    if request.method != "POST":
        editor = Editor(campaign, preset=preset)
    elif (editor := Editor(campaign, request.POST, request.FILES)).is_valid():
        with as_form_error(editor.form):
            saved = editor.save(staff(request))
            if saved.is_draft:
                return redirect("marketing:check", saved.slug)
            messages.success(request, "Saved. Those who are still waiting get the changes.")
            return redirect("marketing:campaign", saved.slug)
    return render_page(
        request,
        "campaigns/editor/page.html",
        title,
        campaign=campaign,
        form=editor.form,
        values=editor.values,
        fields=_fields(),
        has_number=campaign.number_id is not None,
        has_template=editor.form.fields["template"].queryset.exists(),  # type: ignore[attr-defined]
        drift=_drift(campaign),
    )


def _blank() -> Campaign:
    number = Number.objects.values_list("pk", flat=True).first()
    return Campaign(number_id=number, retry=Policy.load().retry_default)


def _posted(request: HttpRequest) -> Editor:
    slug = request.GET.get("campaign", "")
    if not request.user.has_perm(f"campaigns.{'change' if slug else 'add'}_campaign"):
        raise PermissionDenied
    campaign = get_object_or_404(Campaign, slug=slug.replace("\0", "")) if slug else _blank()
    return Editor(campaign, request.POST)


def _fields() -> list[str]:
    return [*checks.common_fields(), LINK]


def _has_audience(campaign: Campaign) -> bool:
    return bool(campaign.tag_id or campaign.segment_id)


def _preview(request: HttpRequest, draft: Campaign, versions: list[Version]) -> dict[str, Any]:
    people: list[Contact] = []
    if _has_audience(draft) and request.user.has_perm("contacts.view_contact"):
        people = list(draft.audience(timezone.now()).order_by("pk")[:SAMPLE_SIZE])
    index = (integer(request.POST.get("person")) or 0) % max(len(people), 1)
    person = people[index] if people else Contact(name="Sam Sample", phone="+15555550100")
    by_language = {version.template.language: version for version in versions}
    theirs = languages.choose(list(by_language), person.language, person.country)
    version = by_language.get(request.POST.get("language", ""), by_language[theirs])
    return {
        "message": preview_message(version, person, draft),
        "person": person,
        "people": len(people),
        "index": index,
        "languages": list(by_language),
        "skipped": why_skipped(version, person) if people else "",
        "problems": checks.value_problems(draft, versions),
    }


def _drift(campaign: Campaign) -> list[dict[str, Any]]:
    """Each language that Meta now has otherwise than it was at launch, before and after."""
    if not campaign.content:
        return []
    then = {version.template: version for version in versions_of(campaign)}
    now = languages_of(campaign.template_id, translate=campaign.translate)
    return [
        {
            "template": template,
            "before": preview_message(then[template]) if template in then else None,
            "after": preview_message(Version.of(template, {})) if template in now else None,
        }
        for template in dict.fromkeys([*then, *now])
        if template not in then or template not in now or then[template].was_edited
    ]
