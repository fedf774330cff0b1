"""The pages that make and edit a campaign, and the parts of them that update as you type."""

from difflib import get_close_matches
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import get_random_string
from django.views.decorators.http import require_POST

from campaigns import checks, received
from campaigns.messages import languages
from campaigns.messages.event_values import stand_ins, with_event
from campaigns.messages.patterns import LINK
from campaigns.messages.previews import preview_message, why_skipped
from campaigns.messages.versions import Version, languages_of, versions_of
from campaigns.models import Campaign, Event, Media, Number, Policy, Template
from campaigns.pages import event_requests
from campaigns.pages.forms.campaign import EVERYONE
from campaigns.pages.forms.editor import Editor
from campaigns.pages.forms.kinds import SendMode
from contacts.models import Contact
from contacts.segments import counting
from core import clock
from core.forms import as_form_error
from core.pages import page, render_page, staff
from whatsapp.values import integer

SAMPLE_SIZE = 20
# In the session: the draft that each recent New campaign page made, by that page's key.
DRAFTS, MOST_DRAFTS = "drafts", 20
SAVED = "Saved. Those who are still waiting get the changes."
SAVED_TRIGGERED = "Saved. Messages that start from now on get the changes."
DISCARDED = "Someone discarded this draft since you opened it. Save again to make a new one."


@page("campaigns.add_campaign")
def new(request: HttpRequest) -> HttpResponse:
    """`?template=ID`, `?event=NAME` and `?audience=tag:ID` or `segment:ID` fill in the form."""
    key = request.POST.get("draft") or request.GET.get("draft")
    made = Campaign.objects.filter(pk=dict(request.session.get(DRAFTS, [])).get(key, 0)).first()
    if made and request.method != "POST":
        return redirect("campaigns:edit", made.slug)
    if made:
        return edit(request, slug=made.slug)  # type: ignore[return-value]
    campaign = _blank()
    template = Template.objects.filter(pk=integer(request.GET.get("template")) or 0).first()
    if template and (number := Number.in_use.filter(account_id=template.account_id).first()):
        campaign.template, campaign.number = template, number
    preset = {"audience": request.GET.get("audience", ""), "template": str(campaign.template_id)}
    if name := request.GET.get("event"):
        preset |= {"kind": SendMode.TRIGGER.value, "on_event": name, "audience": EVERYONE}
    return _save_or_show(request, Editor(campaign, *_sent(request), preset=preset))


@page("campaigns.change_campaign")
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    rows = Campaign.objects.filter(slug=slug)
    if request.method != "POST":
        return _form_page(request, Editor(get_object_or_404(rows), guarded=True))
    with transaction.atomic():
        if campaign := rows.select_for_update(no_key=True).first():
            return _save_or_show(request, Editor(campaign, *_sent(request), guarded=True))
    editor = Editor(_blank(), *_sent(request))
    editor.form.add_error(None, DISCARDED)
    return _form_page(request, editor)


@page()
@require_POST
def values(request: HttpRequest) -> HttpResponse:
    editor = posted(request)
    context = {"values": editor.blank_values(), "fields": _fields(), "campaign": editor.campaign}
    return render(request, "campaigns/editor/values.html", context)


@page()
@require_POST
def count(request: HttpRequest) -> HttpResponse:
    editor = posted(request)
    draft = editor.draft
    size = counting.size(draft.audience(clock.now())) if draft.has_audience else None
    context = {"size": size, "campaign": draft, "is_triggered": editor.is_triggered}
    return render(request, "campaigns/editor/count.html", context)


@page()
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    editor = posted(request)
    editor.draft.files = editor.draft.files | editor.values.files_named()
    versions = editor.versions()
    context = _preview(request, editor.draft, versions) if versions else {}
    return render(request, "campaigns/editor/preview.html", context)


@page()
@require_POST
def trigger(request: HttpRequest) -> HttpResponse:
    """Follows the event that is named. Each place on the page selects its own piece of this."""
    editor = posted(request)
    draft = editor.draft
    events = received.newest(draft.on_event) if draft.on_event else []
    context = {
        "campaign": draft,
        "latest": events[0] if events else None,
        "close": [] if events else get_close_matches(draft.on_event, received.names(), n=1),
        "keys": received.value_keys(events),
        "requests": event_requests.needed(draft, editor.versions()),
    }
    return render(request, "campaigns/editor/trigger_panel.html", context)


@page("campaigns.view_campaign")
def picture(request: HttpRequest, pk: int) -> HttpResponse:
    file = get_object_or_404(Media, pk=pk, content_type__startswith="image/")
    return HttpResponse(bytes(file.data), content_type=file.content_type)


def _sent(request: HttpRequest) -> tuple[Any, Any]:
    return (request.POST, request.FILES) if request.method == "POST" else (None, None)


def _save_or_show(request: HttpRequest, editor: Editor) -> HttpResponse:
    if not editor.is_valid():
        return _form_page(request, editor)
    if editor.starts_at_once() and "start_now" not in request.POST:
        return _form_page(request, editor, asks_to_start=True)
    with as_form_error(editor.form):
        saved = editor.save(staff(request))
        if not editor.campaign.pk and (key := request.POST.get("draft")):
            drafts = [*request.session.get(DRAFTS, []), (key[:40], saved.pk)]
            request.session[DRAFTS] = drafts[-MOST_DRAFTS:]
        if saved.is_draft:
            return redirect("marketing:check", saved.slug)
        messages.success(request, SAVED_TRIGGERED if saved.is_triggered else SAVED)
        return redirect("marketing:campaign", saved.slug)
    return _form_page(request, editor)


def _form_page(request: HttpRequest, editor: Editor, asks_to_start: bool = False) -> HttpResponse:
    campaign = editor.campaign
    return render_page(
        request,
        "campaigns/editor/page.html",
        f"Edit {campaign}" if campaign.pk else "New campaign",
        campaign=campaign,
        stored=editor.stored,
        draft_key=request.POST.get("draft") or get_random_string(12),
        asks_to_start=asks_to_start,
        form=editor.form,
        values=editor.values,
        fields=_fields(),
        has_number=campaign.number_id is not None,
        has_template=editor.form.fields["template"].queryset.exists(),  # type: ignore[attr-defined]
        drift=_drift(campaign),
    )


def _blank() -> Campaign:
    number = Number.in_use.values_list("pk", flat=True).first()
    return Campaign(number_id=number, retry=Policy.load().retry_default)


def posted(request: HttpRequest) -> Editor:
    """The form as it is typed so far, for a part of the page that follows it."""
    slug = request.GET.get("campaign", "")
    if not request.user.has_perm(f"campaigns.{'change' if slug else 'add'}_campaign"):
        raise PermissionDenied
    # A draft may have been discarded while its editor was open.
    campaign = Campaign.objects.filter(slug=slug.replace("\0", "")).first() if slug else None
    return Editor(campaign or _blank(), request.POST)


def _fields() -> list[str]:
    return [*checks.common_fields(), LINK]


def _preview(request: HttpRequest, draft: Campaign, versions: list[Version]) -> dict[str, Any]:
    samples = _samples(request, draft)
    index = (integer(request.POST.get("person")) or 0) % max(len(samples), 1)
    person, event = samples[index] if samples else (_made_up(), None)
    person = with_event(person, event.values if event else stand_ins(draft))
    by_language = {version.template.language: version for version in versions}
    theirs = languages.choose(list(by_language), person.language, person.country)
    version = by_language.get(request.POST.get("language", ""), by_language[theirs])
    return {
        "message": preview_message(version, person, draft),
        "person": person,
        "people": len(samples),
        "event": event,
        "index": index,
        "languages": list(by_language),
        "skipped": why_skipped(version, person) if samples else "",
        "problems": checks.value_problems(draft, versions),
    }


def _samples(request: HttpRequest, draft: Campaign) -> list[tuple[Contact, Event | None]]:
    """Real events where there are any, and else people of the audience."""
    if not request.user.has_perm("contacts.view_contact"):
        return []
    may_see = draft.on_event and request.user.has_perm("campaigns.view_event")
    if events := received.for_previews(draft.on_event) if may_see else []:
        return [(event.contact or _made_up(), event) for event in events]
    if not draft.has_audience:
        return []
    people = counting.some(draft.audience(clock.now()).order_by("pk"), SAMPLE_SIZE)
    return [(person, None) for person in people]


def _made_up() -> Contact:
    return Contact(name="Sam Sample", phone=event_requests.NOBODY)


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
