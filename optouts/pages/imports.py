"""Importing an opt-out list: upload it, see who would be blocked, and confirm."""

from datetime import datetime, timedelta

from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.formatting import counted
from core.forms import as_form_error
from core.pages import page, render_page, staff
from core.refusals import for_page
from optouts import lists
from optouts.list_rows import Stop
from optouts.pages.forms import ImportForm

# A page must answer while the browser waits. The command has no such limit.
MOST_UPLOADED_ROWS = 50_000
ROWS_SHOWN = 200
PREVIEW_LASTS = timedelta(hours=1)
SALT = "optouts.import"


@page("optouts.import_consent")
def import_list(request: HttpRequest) -> HttpResponse:
    if "previewed" in request.POST:
        return _confirm(request)
    form, is_preview = (
        ImportForm(request.POST or None, request.FILES or None),
        "preview" in request.POST,
    )
    if form.is_valid():
        upload = form.cleaned_data["file"]
        with as_form_error(form, "file"):
            report = lists.import_file(
                upload.file,
                upload.name,
                staff(request),
                form.choices,
                dry_run=is_preview,
                most_rows=MOST_UPLOADED_ROWS,
            )
            return _show(request, report, upload.name, is_preview)
    return render_page(
        request, "optouts/import.html", "Import opt-outs", form=form, most_rows=MOST_UPLOADED_ROWS
    )


def _show(
    request: HttpRequest, report: lists.Report, filename: str, is_preview: bool
) -> HttpResponse:
    problems = [(row, for_page(reason)) for row, reason in report.rejected + report.warnings]
    # The page carries the opt-outs themselves, so that confirming does just what was shown.
    previewed = [filename, [stop._replace(name="") for stop in report.stops]]
    return render_page(
        request,
        "optouts/import_report.html",
        "Check before opting out" if is_preview else "Imported opt-outs",
        report=report,
        filename=filename,
        is_preview=is_preview,
        notes=list(map(for_page, report.notes)),
        stops=[(s, s.at and datetime.fromisoformat(s.at)) for s in report.new[:ROWS_SHOWN]],
        problems=problems[:ROWS_SHOWN],
        more_problems=len(problems) > ROWS_SHOWN,
        previewed=signing.dumps(previewed, salt=SALT, compress=True),
    )


def _confirm(request: HttpRequest) -> HttpResponse:
    try:
        filename, rows = signing.loads(request.POST["previewed"], salt=SALT, max_age=PREVIEW_LASTS)
    except signing.BadSignature:
        messages.error(
            request, "That preview is too old, so nobody was opted out. Upload it again."
        )
        return redirect("optouts:import")
    stops = [Stop(*row) for row in rows]
    lists.import_stops(stops, filename, staff(request))
    numbers = len({address for stop in stops for address in stop.addresses})
    messages.success(request, f"Opted out from {filename}: {counted(numbers, 'number,numbers')}.")
    return redirect("admin:optouts_consent_changelist")
