"""The pages for segments."""

from collections.abc import Iterator

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from contacts import segments
from contacts.engagement import Tier
from contacts.models import Contact, Segment
from contacts.models.conditions import TagMode
from contacts.pages.listing import described
from contacts.segments.forms import SegmentForm
from core import audit, clock
from core.formatting import counted, people
from core.forms import as_form_error
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from core.paging import keyset
from core.refusals import Refusal

SAMPLE = 8
TIERS = {
    Tier.ENGAGED: "a read, a reply or a click within 30 days",
    Tier.COOLING: "their latest sign of interest is between 31 and 90 days old",
    Tier.INACTIVE: "silent for 90 days, though at least three offers have reached them",
    Tier.NEW: "too early to tell: no recent sign of interest, but two offers at most so far",
}
PERIODS = {
    "read_days": "read a message",
    "not_read_days": "read nothing",
    "replied_days": "replied",
    "not_replied_days": "did not reply",
    "withheld_days": "had a message withheld",
    "not_withheld_days": "had none withheld",
}


@page("contacts.view_segment")
def index(request: HttpRequest) -> HttpResponse:
    related = ["tag_tests__tag", "field_tests", "exclusions__excluded"]
    found = keyset(request, Segment.objects.prefetch_related(*related))
    rows = [(segment, "; ".join(_in_words(segment)) or "everyone") for segment in found.rows]
    return render_page(request, "contacts/segments.html", "Segments", page=found, rows=rows)


@page("contacts.view_segment")
def count(request: HttpRequest, pk: int) -> HttpResponse:
    return HttpResponse(people(get_object_or_404(Segment, pk=pk).contacts(clock.now()).count()))


@page("contacts.add_segment")
def new(request: HttpRequest) -> HttpResponse:
    return _build(request, Segment(), may_edit=True)


@page("contacts.view_segment")
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    segment = get_object_or_404(Segment, pk=pk)
    may_edit = request.user.has_perm("contacts.change_segment") and not segment.is_builtin
    if request.method == "POST" and not may_edit:
        raise PermissionDenied
    return _build(request, segment, may_edit=may_edit)


@page("contacts.view_segment", "contacts.view_contact")
def preview(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """Who would be in the segment as the form now has it, or, for a GET, as it is saved."""
    segment = get_object_or_404(Segment, pk=pk) if pk else Segment()
    if request.method == "POST" or not pk:
        form = SegmentForm(request.POST, segment)
        del form.fields["name"]
        if not form.is_valid():
            return render(request, "contacts/segment_preview.html", {"form": form})
        conditions = form.conditions()
    else:
        conditions = segment.conditions()
    members = Contact.objects.filter(conditions.as_filter(clock.now()))
    sample = list(members.order_by("-pk")[:SAMPLE])
    size = members.count() if len(sample) == SAMPLE else len(sample)
    context = {"size": size, "rows": described(sample), "unread": segments.unread(conditions)}
    return render(request, "contacts/segment_preview.html", context)


@button("contacts.delete_segment", back=lambda request, pk: reverse("contacts:segment", args=[pk]))
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    segment = get_object_or_404(Segment, pk=pk, is_builtin=False)
    require_unchanged(request.POST, _facts(segment))
    try:
        with transaction.atomic():
            audit.log(staff(request), segment, "Deleted the segment.")
            segment.delete()
    except ProtectedError as error:
        users = sorted(f"{user._meta.verbose_name}: {user}" for user in error.protected_objects)
        raise Refusal(f"It is in use, so it cannot be deleted ({'; '.join(users[:5])}).") from None
    messages.success(request, f"“{segment}” is deleted. Its people stay as contacts.")
    return redirect("contacts:segments")


def _build(request: HttpRequest, segment: Segment, *, may_edit: bool) -> HttpResponse:
    form, title = SegmentForm(request.POST or None, segment), segment.name or "New segment"
    shown = shown_input(_facts(segment)) if segment.pk else ""
    if form.is_valid():
        segment.name = form.cleaned_data["name"]
        with as_form_error(form):
            segments.save(segment, form.conditions(), form.cleaned_data["excluded"])
            audit.log(staff(request), segment, "Saved the segment.")
            messages.success(request, f"“{segment}” is saved.")
            return redirect("contacts:segments")
    return render_page(
        request,
        "contacts/segment.html",
        title,
        form=form,
        segment=segment,
        may_edit=may_edit,
        shown=shown,
        field_names=_field_names(),
    )


def _facts(segment: Segment) -> dict[str, str]:
    return {"Name": segment.name, "Who is in it": "; ".join(_in_words(segment)) or "everyone"}


def _field_names() -> list[str]:
    """Suggestions only, so the oldest and newest contacts are enough to look at."""
    fields = Contact.objects.values_list("fields", flat=True)
    return sorted(
        {key for end in ("pk", "-pk") for row in fields.order_by(end)[:500] for key in row}
    )


def _in_words(segment: Segment) -> Iterator[str]:
    if len(segment.tiers) == 1:
        yield TIERS[Tier(segment.tiers[0])]
    elif segment.tiers:
        yield " or ".join(segment.tiers)
    for name, verb in PERIODS.items():
        if days := getattr(segment, name):
            yield f"{verb}{_in_the_last(days)}"
    if segment.words:
        words = " or ".join(map(str.upper, segment.words))
        yield f"replied {words}{_in_the_last(segment.word_days)}"
    if segment.window_open is not None:
        yield f"{'wrote' if segment.window_open else 'did not write'} to us in the last 24 hours"
    if segment.countries:
        yield f"in {' or '.join(segment.countries)}"
    if segment.not_countries:
        yield f"not in {' or '.join(segment.not_countries)}"
    if segment.consent:
        yield segment.get_consent_display().lower()
    if segment.ads:
        yield f"came from ad {' or '.join(segment.ads)}"
    elif segment.from_ad is not None:
        yield f"{'came' if segment.from_ad else 'did not come'} from an ad"
    for mode in TagMode:
        if tags := [test.tag.name for test in segment.tag_tests.all() if test.mode == mode]:
            names = (" and " if mode == TagMode.ALL else " or ").join(tags)
            yield f"{'not ' if mode == TagMode.NONE else ''}tagged {names}"
    yield from map(str, segment.field_tests.all())
    yield from (f"not in “{exclusion.excluded}”" for exclusion in segment.exclusions.all())


def _in_the_last(days: int | None) -> str:
    return f" in the last {counted(days, 'day,days')}" if days else ""
