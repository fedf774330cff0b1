"""The part of the editor that follows the event that is named."""

from difflib import get_close_matches

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from campaigns import received
from campaigns.pages import event_requests
from campaigns.pages.editor import posted
from core.pages import page


@page()
@require_POST
def panel(request: HttpRequest) -> HttpResponse:
    """Its pieces go to different places on the page, each of which selects its own."""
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
