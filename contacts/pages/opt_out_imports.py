"""Uploading an opt-out list, and seeing who would be blocked. It then has an import's page."""

from datetime import datetime
from itertools import islice

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from contacts.imports import jobs, opt_outs, uploads
from contacts.pages.imports import BLOCK, LISTS
from core.forms import as_form_error
from core.pages import page, render_page, staff
from optouts import lists
from optouts.pages.forms import ImportForm

ROWS_CHECKED = 2000
ROWS_SHOWN = 200


@page(BLOCK)
def upload(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with as_form_error(form, "file"):
            job = uploads.receive_opt_outs(file.file, file.name, staff(request), form.choices)
            if "preview" in request.POST:
                return redirect("contacts:opt_out_preview", job.pk)
            # As a script written for release 1.0 expects.
            jobs.start(job, staff(request))
            jobs.run_first_chunk(job)
            return redirect("admin:contacts_import_change", job.pk)
    earlier = LISTS.defer("plan", "layout").order_by("-pk")[:10]
    return render_page(
        request, "optouts/import.html", "Import opt-outs", form=form, earlier=earlier
    )


@page(BLOCK)
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(LISTS, pk=pk)
    if not job.is_ready:
        return redirect("admin:contacts_import_change", pk)
    with uploads.open_table(job) as table:
        reader = opt_outs.reader(job, table)
        report = lists.preview(map(reader.read, islice(table.rows(), ROWS_CHECKED)))
    problems = report.rejected + report.warnings
    return render_page(
        request,
        "optouts/import_report.html",
        "Check before opting out",
        job=job,
        report=report,
        is_whole=report.rows >= job.total_rows,
        stops=[(s, s.at and datetime.fromisoformat(s.at)) for s in report.new[:ROWS_SHOWN]],
        problems=problems[:ROWS_SHOWN],
        more_problems=len(problems) > ROWS_SHOWN,
    )
