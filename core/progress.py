"""The page of a job: how far it is, and then its result or its file."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from core import audit, batches
from core.downloads import download_finished
from core.models import Job
from core.pages import button, page, render_page, staff
from core.refusals import Refusal


def answer(result: Job | str) -> HttpResponse | str:
    """What a button returns for `batches.run_or_queue`."""
    return redirect(result) if isinstance(result, Job) else result


@page()
def show(request: HttpRequest, pk: int) -> HttpResponse:
    job = _job(request, pk)
    template = "reprise/job_status.html" if "HX-Request" in request.headers else "reprise/job.html"
    return render_page(
        request, template, job.title, job=job, until=job.created_at + batches.KEPT_FOR
    )


@page()
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    job = _job(request, pk)
    if not job.filename:
        raise Http404("This job makes no file.")
    if job.state != Job.State.FINISHED:
        return redirect(job)
    audit.log(staff(request), job, "Downloaded the export.")
    return download_finished(job)


@button(back=lambda request, pk: _job(request, pk).get_absolute_url())
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    job = _job(request, pk)
    if not batches.stop(job, f"Stopped by {request.user}."):
        raise Refusal("It had already ended.")
    audit.log(staff(request), job, "Stopped the job.")
    return redirect(job)


def _job(request: HttpRequest, pk: int) -> Job:
    job = get_object_or_404(Job, pk=pk)
    if not request.user.has_perms(job.permissions):
        raise PermissionDenied
    return job
