"""The import pages: upload, columns, preview, and the import itself with its undo."""

import re
from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from contacts.imports import guessing, jobs, listing, previews, problems, undo, uploads
from contacts.imports.forms import EncodingForm, PlanForm, UploadForm
from contacts.imports.plans import Plan
from contacts.models import Import, Tag
from core import audit
from core.downloads import download
from core.forms import as_form_error
from core.guard.repeats import earlier_answer
from core.guard.stale import require_unchanged, shown_input
from core.pages import button, page, render_page, staff
from core.paging import is_id, keyset
from core.refusals import for_page
from core.text import storable
from spreadsheets import BadFile, limits

VIEW, ADD = "contacts.view_import", "contacts.add_import"
IMPORTS = Import.objects.filter(dry_run=False).select_related("user")
OF_CONTACTS = IMPORTS.filter(is_opt_outs=False)
LISTS = IMPORTS.filter(is_opt_outs=True)
BLOCK, LIFT = "optouts.import_consent", "optouts.lift_consent"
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
    except BadFile as error:
        messages.error(request, str(error))
        return redirect("admin:contacts_import_add")
    return _upload(request)


@csrf_protect
def _upload(request: HttpRequest) -> HttpResponseBase:
    if answer := earlier_answer(request):
        return answer
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, sheet, encoding = (form.cleaned_data[name] for name in ("file", "sheet", "encoding"))
        with as_form_error(form, "file"):
            job = uploads.receive(
                file.file,
                file.name,
                staff(request),
                encoding=encoding,
                sheet=sheet,
                corrects=_corrected(request, file.name),
            )
            return redirect("admin:contacts_import_columns", job.pk)
    template = "contacts/imports/upload.html"
    return render_page(request, template, "Import contacts", form=form, first=_corrected(request))


def _corrected(request: HttpRequest, filename: str = "") -> Import | None:
    """The import whose rejected rows these are, by its own link or by the download's name."""
    named = re.match(r"rejected-rows-(\d+)", filename)
    pk = request.GET.get("corrects") or (named[1] if named else "")
    return OF_CONTACTS.filter(pk=pk, rejected__gt=0, undone_by="").first() if is_id(pk) else None


@page(ADD)
def columns(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(OF_CONTACTS, pk=pk)
    if not job.is_ready:
        return redirect("admin:contacts_import_change", pk)
    with uploads.open_table(job) as table:
        sample = table.sample()
    form = PlanForm(request.POST or None, Plan.from_json(job.plan), table.header, sample)
    if form.is_valid():
        IMPORTS.filter(pk=pk, state=Import.State.DRAFT).update(plan=asdict(form.plan))
        return redirect("admin:contacts_import_preview", pk)
    doubt = "" if form.is_bound else guessing.doubt(form.plan, table.header, sample)
    template, title = "contacts/imports/columns.html", "Match the columns"
    return _draft_page(request, job, template, title, form=form, doubt=doubt)


@page(ADD)
def preview(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(OF_CONTACTS, pk=pk)
    if not job.is_ready:
        return redirect("admin:contacts_import_change", pk)
    plan, lines = Plan.from_json(job.plan), previews.lines(job)
    troubled = [(line.row, line.problem, not line.person) for line in lines if line.problem]
    return _draft_page(
        request,
        job,
        "contacts/imports/preview.html",
        "Check before importing",
        checked=len(lines),
        lines=[line for line in lines if line.person][:ROWS_SHOWN],
        rejected=sum(not line.person for line in lines),
        problems=troubled[: 2 * PROBLEMS_SHOWN],
        cautions=guessing.cautions(plan, job.layout["header"]),
    )


def _step(request: HttpRequest, pk: int) -> str:
    step = "preview" if request.POST.get("step") == "preview" else "columns"
    return reverse(f"admin:contacts_import_{step}", args=[pk])


@button(ADD, back=_step)
def change_encoding(request: HttpRequest, pk: int) -> HttpResponseBase:
    job, form = get_object_or_404(OF_CONTACTS, pk=pk), EncodingForm(request.POST)
    may_change = job.is_ready and form.is_valid() and not job.layout.get("is_converted")
    if may_change and uploads.read_again(job, form.cleaned_data["encoding"]):
        return redirect("admin:contacts_import_columns", pk)
    return redirect(_step(request, pk))


def _its_page(request: HttpRequest, pk: int) -> str:
    return reverse("admin:contacts_import_change", args=[pk])


def _undo_facts(job: Import) -> dict[str, str]:
    return {"Rows read": f"{job.rows:,}"}


@page()
def progress(request: HttpRequest, pk: int) -> HttpResponseBase:
    user, is_list = staff(request), LISTS.filter(pk=pk).exists()
    if not user.has_perm(BLOCK if is_list else VIEW):
        raise PermissionDenied
    job = get_object_or_404(IMPORTS, pk=pk)
    acts = "contacts:opt_out_act" if is_list else "admin:contacts_import_act"
    troubled = job.problems.filter(is_left_alone=False)
    found = troubled.order_by("row").values_list("row", "reason", "is_rejected")
    first = [
        row for kind in (True, False) for row in found.filter(is_rejected=kind)[:PROBLEMS_SHOWN]
    ]
    context = {
        "job": job,
        "problems": first,
        "tags": Tag.objects.filter(name__in=job.plan.get("tags", [])),
        "act_url": reverse(acts, args=[pk]),
        "may_act": job.is_opt_outs or user.has_perm(ADD),
        "may_undo": user.has_perm(LIFT if job.is_opt_outs else ADD),
        "shown": shown_input(_undo_facts(job)),
        "not_recorded": undo.NOT_RECORDED,
        "undo_summary": job.undone_by and listing.undo_summary(job),
    }
    if not job.is_at_work and (job.is_opt_outs or user.has_perm("contacts.view_contact")):
        people = keyset(request, listing.affected(job))
        context |= {"page": people, "people": listing.described(job, people.rows)}
    if request.headers.get("HX-Request"):
        return render(request, "contacts/imports/status.html", context)
    return render_page(request, "contacts/imports/progress.html", job.filename, **context)


@button(ADD, back=_its_page)
def act(request: HttpRequest, pk: int) -> HttpResponseBase:
    return _act(request, get_object_or_404(OF_CONTACTS, pk=pk))


@button(BLOCK, back=_its_page)
def act_on_list(request: HttpRequest, pk: int) -> HttpResponseBase:
    if request.POST.get("action") == "undo" and not staff(request).has_perm(LIFT):
        raise PermissionDenied
    return _act(request, get_object_or_404(LISTS, pk=pk))


def _act(request: HttpRequest, job: Import) -> HttpResponseBase:
    match request.POST.get("action"):
        case "start":
            jobs.start(job, staff(request))
            if job.is_opt_outs:
                jobs.run_first_chunk(job)
        case "undo":
            require_unchanged(request.POST, _undo_facts(job))
            undo.start(job, staff(request), storable(request.POST.get("reason", "")))
            jobs.run_first_chunk(job)
        case "stop":
            jobs.stop(job, staff(request))
        case "discard":
            jobs.discard(job)
            if job.is_opt_outs:
                return redirect("contacts:opt_out_import")
            return redirect("admin:contacts_import_changelist")
    return redirect(_its_page(request, job.pk))


@page(VIEW, ADD)
def rejected(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = get_object_or_404(OF_CONTACTS, pk=pk, pruned_at=None)
    audit.log(staff(request), job, "Downloaded the rejected rows.")
    header, rows = problems.rejected_table(job)
    worded = ([number, for_page(str(reason)), *cells] for number, reason, *cells in rows)
    return download(f"rejected-rows-{pk}", "csv", header, worded)


def _draft_page(
    request: HttpRequest, job: Import, template: str, title: str, **context: Any
) -> HttpResponseBase:
    encoding_form = EncodingForm(initial=job.layout)
    return render_page(request, template, title, job=job, encoding_form=encoding_form, **context)
