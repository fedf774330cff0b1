"""The segment builder, and the counts that it and the list ask for."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from contacts import segments
from contacts.models import Segment
from contacts.models.segments import resolved
from contacts.pages.listing import described
from contacts.segments import counting
from contacts.segments.forms import SegmentForm
from contacts.segments.wording import Wording
from core import audit, clock
from core.admin import with_note
from core.forms import as_form_error
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from core.refusals import Refusal

LIST = "admin:contacts_segment_changelist"


@page("contacts.view_segment")
def count(request: HttpRequest, pk: int) -> HttpResponse:
    size = counting.size(get_object_or_404(Segment, pk=pk).contacts(clock.now()))
    return HttpResponse(with_note(size, "Estimated") if size.is_estimate else str(size))


@page("contacts.add_segment")
def new(request: HttpRequest) -> HttpResponse:
    return _build(request, Segment(), may_edit=True)


@page("contacts.view_segment")
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method != "POST":
        segment = get_object_or_404(Segment, pk=pk)
        may_edit = request.user.has_perm("contacts.change_segment") and not segment.is_builtin
        return _build(request, segment, may_edit=may_edit)
    if not request.user.has_perm("contacts.change_segment"):
        raise PermissionDenied
    with transaction.atomic():
        segments.lock_all()
        if stored := Segment.objects.filter(pk=pk).first():
            if stored.is_builtin:
                raise PermissionDenied
            return _build(request, stored, may_edit=True)
    form = SegmentForm(_typed(request), Segment())
    form.add_error(None, "Someone deleted this segment meanwhile. Save again to make a new one.")
    return _show(request, form, may_edit=True)


@page("contacts.view_segment")
def preview(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """Who would be in the segment as the form now has it, or, for a GET, as it is saved."""
    if request.method == "POST" or not pk:
        form = SegmentForm(_typed(request), Segment.objects.filter(pk=pk or 0).first() or Segment())
        del form.fields["name"]
        if not form.is_valid():
            return render(request, "contacts/segment_preview.html", {"form": form})
        group = resolved(form.cleaned_data["rules"])
    else:
        group = get_object_or_404(Segment, pk=pk).conditions()
    found = counting.preview(group, clock.now(), exactly="exactly" in request.GET)
    context = {"size": found.size, "warnings": Wording().warnings(group)}
    if request.user.has_perm("contacts.view_contact"):
        context |= {"rows": described(found.sample), "unread": found.unread}
    return render(request, "contacts/segment_preview.html", context)


def _back(request: HttpRequest, pk: int) -> str:
    is_there = Segment.objects.filter(pk=pk).exists()
    return reverse("admin:contacts_segment_change", args=[pk]) if is_there else reverse(LIST)


@button("contacts.delete_segment", back=_back)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    if not (segment := Segment.objects.filter(pk=pk).first()):
        raise Refusal("This segment has been deleted already.")
    if segment.is_builtin:
        raise Refusal("A ready-made segment cannot be deleted.")
    require_unchanged(request.POST, _facts(segment))
    try:
        with transaction.atomic():
            audit.log(staff(request), segment, "Deleted the segment.")
            segment.delete()
    except ProtectedError as error:
        users = sorted(f"{user._meta.verbose_name}: {user}" for user in error.protected_objects)
        raise Refusal(f"It is in use, so it cannot be deleted ({'; '.join(users[:5])}).") from None
    messages.success(request, f"“{segment}” is deleted. Its people stay as contacts.")
    return redirect(LIST)


def _build(request: HttpRequest, segment: Segment, *, may_edit: bool) -> HttpResponse:
    form = SegmentForm(request.POST or None, segment)
    if form.is_valid():
        changed = Segment(pk=segment.pk, slug=segment.slug, name=form.cleaned_data["name"])
        with as_form_error(form):
            segments.save(changed, form.cleaned_data["rules"])
            audit.log(staff(request), changed, "Saved the segment.")
            messages.success(request, f"“{changed}” is saved.")
            return redirect(LIST)
    return _show(request, form, may_edit=may_edit)


def _show(request: HttpRequest, form: SegmentForm, *, may_edit: bool) -> HttpResponse:
    segment = form.segment
    return render_page(
        request,
        "contacts/segment.html",
        segment.name or "New segment",
        form=form,
        segment=segment,
        may_edit=may_edit,
        shown=shown_input(_facts(segment)),
        preview_url=reverse("contacts:preview", args=[segment.pk] if segment.pk else []),
    )


def _typed(request: HttpRequest) -> dict[str, str]:
    """Without what the page showed, for a form that saves nothing."""
    return {name: request.POST.get(name, "") for name in ("name", "rules")}


def _facts(segment: Segment) -> dict[str, str]:
    return {"Name": segment.name, "Who is in it": Wording().of_segment(segment)}
