"""The import pages: upload, columns, preview, and progress."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from contacts.imports import guessing, jobs, previews, problems, uploads
from contacts.imports.forms import EncodingForm, PlanForm, UploadForm
from contacts.imports.plans import Plan
from contacts.models import Import, Tag
from core import audit
from core.downloads import download
from core.forms import as_form_error
from core.pages import button, page, render_page, staff
from core.refusals import for_page
from spreadsheets import Unreadable, limits

VIEW, ADD = "contacts.view_import", "contacts.add_import"
IMPORTS = Import.objects.filter(dry_run=False).select_related("user")
ROWS_SHOWN = 10
PROBLEMS_SHOWN = 20
# What a browser wraps around the file itself.
FORM_BYTES = 64 * 1024


@page(ADD)
@csrf_exempt
def upload(request: HttpRequest) -> HttpResponseBase:
    # Checking the token reads the whole body, so the size is checked first.
    length = request.META.get("CONTENT_LENGTH") or "0"
    try:
        limits.check_size(int(length) - FORM_BYTES if length.isdecimal() else 0)
    except Unreadable as error:
        messages.error(request, str(error))
        return redirect("admin:contacts_import_add")
    return _upload(request)


@csrf_protect
def _upload(request: HttpRequest) -> HttpResponseBase:
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, sheet, encoding = (form.cleaned_data[name] for name in ("file", "sheet", "encoding"))
        with as_form_error(form, "file"):
            job = uploads.receive(
                file.file, file.name, staff(request), encoding=encoding, sheet=sheet
            )
            return redirect("admin:contacts_import_columns", job.pk)
    return render_page(request, "contacts/imports/upload.html", "Import contacts", form=form)


@page(ADD)
def columns(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(IMPORTS, pk=pk)
    if not job.is_ready:
        return redirect("admin:contacts_import_change", pk)
    with uploads.open_table(job) as table:
        sample = table.sample()
    form = PlanForm(request.POST or None, Plan.from_json(job.plan), table.header, sample)
    if form.is_valid():
        IMPORTS.filter(pk=pk, state=Import.State.DRAFT).update(plan=asdict(form.plan))
        return redirect("admin:contacts_import_preview", pk)
    doubt = "" if form.is_bound else for_page(guessing.doubt(form.plan, table.header, sample))
    template, title = "contacts/imports/columns.html", "Match the columns"
    return render_page(request, template, title, form=form, doubt=doubt, **_how_it_is_read(job))


@page(ADD)
def preview(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(IMPORTS, pk=pk)
    if not job.is_ready:
        return redirect("admin:contacts_import_change", pk)
    plan, lines = Plan.from_json(job.plan), previews.lines(job)
    troubled = [line for line in lines if line.problem]
    return render_page(
        request,
        "contacts/imports/preview.html",
        "Check before importing",
        plan=plan,
        checked=len(lines),
        lines=[line for line in lines if line.person][:ROWS_SHOWN],
        rejected=sum(not line.person for line in lines),
        problems=_shown((line.row, line.problem, not line.person) for line in troubled),
        cautions=list(map(for_page, guessing.cautions(plan, job.layout["header"]))),
        **_how_it_is_read(job),
    )


def _step(request: HttpRequest, pk: int) -> str:
    step = "preview" if request.POST.get("step") == "preview" else "columns"
    return reverse(f"admin:contacts_import_{step}", args=[pk])


@button(ADD, back=_step)
def change_encoding(request: HttpRequest, pk: int) -> HttpResponseBase:
    job, form = get_object_or_404(IMPORTS, pk=pk), EncodingForm(request.POST)
    may_change = job.is_ready and form.is_valid() and not job.layout.get("is_converted")
    if may_change and uploads.read_again(job, form.cleaned_data["encoding"]):
        return redirect("admin:contacts_import_columns", pk)
    return redirect(_step(request, pk))


@page(VIEW)
def progress(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(IMPORTS, pk=pk)
    found = job.problems.order_by("row").values_list("row", "reason", "is_rejected")
    first = [
        row for kind in (True, False) for row in found.filter(is_rejected=kind)[:PROBLEMS_SHOWN]
    ]
    context = {
        "job": job,
        "problems": _shown(first),
        "tags": Tag.objects.filter(name__in=job.plan["tags"]),
    }
    if request.headers.get("HX-Request"):
        return render(request, "contacts/imports/status.html", context)
    return render_page(request, "contacts/imports/progress.html", job.filename, **context)


@button(ADD, back=lambda request, pk: reverse("admin:contacts_import_change", args=[pk]))
def act(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(IMPORTS, pk=pk)
    match request.POST.get("action"):
        case "start":
            jobs.start(job, staff(request))
        case "stop":
            jobs.stop(job, staff(request))
        case "discard":
            jobs.discard(job)
            return redirect("admin:contacts_import_changelist")
    return redirect("admin:contacts_import_change", pk)


@page(VIEW, ADD)
def rejected(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(IMPORTS, pk=pk, pruned_at=None)
    audit.log(staff(request), job, "Downloaded the rejected rows.")
    header, rows = problems.rejected_table(job)
    worded = ([number, for_page(str(reason)), *cells] for number, reason, *cells in rows)
    return download(f"rejected-rows-{pk}", "csv", header, worded)


def _how_it_is_read(job: Import) -> dict[str, Any]:
    return {
        "job": job,
        "notes": list(map(for_page, job.layout["notes"])),
        "encoding_form": EncodingForm(initial=job.layout),
    }


def _shown(found: Iterable[tuple[int, str, bool]]) -> list[dict[str, Any]]:
    return [
        {"row": row, "reason": for_page(reason), "is_rejected": is_rejected}
        for row, reason, is_rejected in islice(found, 2 * PROBLEMS_SHOWN)
    ]
