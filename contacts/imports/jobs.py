"""An import's life: started, run by workers or in the foreground, stopped, and cleared away."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from contacts.imports import chunks, undo, uploads
from contacts.imports.plans import Plan
from contacts.models import Import
from contacts.models.imports import SILENCE
from core import audit, clock
from core.batches import KEPT_FOR
from core.jobs import run_step
from core.prepared import Prepared
from core.refusals import Refusal
from spreadsheets import Table
from spreadsheets.cells import tidy

State = Import.State

ROWS_PER_DELETE = 20_000
PIECES_PER_DELETE = 40


def start(job: Import, actor: audit.Actor) -> None:
    """Hand a draft to the workers, or a stopped import again. Asking twice changes nothing."""
    if job.state not in (State.DRAFT, State.STOPPED):
        return
    if not job.has_upload:
        raise Refusal(uploads.GONE)
    if not job.is_opt_outs:
        Plan.from_json(job.plan).check()
    waiting = Import.objects.filter(pk=job.pk, state=job.state, has_upload=True)
    if waiting.update(
        state=State.RUNNING,
        failures=0,
        stop_reason="",
        changed_at=clock.now(),
        is_recorded=job.is_recorded or not job.rows,
    ):
        audit.log(actor, job, "Started the import.")


def stop(job: Import, actor: audit.Actor) -> None:
    if _stop(job, f"Stopped by {actor}."):
        audit.log(actor, job, "Stopped the import.")


def discard(job: Import) -> None:
    """Delete a draft and its upload."""
    drafts = Import.objects.filter(pk=job.pk, state=State.DRAFT)
    if drafts.update(has_upload=False):
        delete(job)


def delete(job: Import) -> None:
    _clear(job)
    job.delete()


def run_next_chunk() -> bool:
    """Do one step of one import, taking turns among them. Says whether there was any."""
    return _live.exists() and run_step(_live.queryset().order_by("changed_at"), _step, _give_up)


def run_first_chunk(job: Import) -> None:
    """For a page, so that a short list or undo is done by the time that it answers."""
    run_step(_live.queryset().filter(pk=job.pk), _step, _give_up)


def is_taking_consent() -> bool:
    """Campaigns wait while an opt-out list is read, or a file's opt-ins are taken back."""
    return _taking_consent.exists(clock.now() - SILENCE)


@Prepared
def _taking_consent(alive_since: datetime) -> QuerySet[Import]:
    # A command that was killed must not hold them for ever.
    is_alive = Q(has_upload=True) | Q(changed_at__gt=alive_since)
    blocking = Q(is_alive, is_opt_outs=True, state=State.RUNNING)
    undoing = Q(is_opt_outs=False, state=State.UNDOING, stop_reason="")
    return Import.objects.filter(blocking | undoing)


@Prepared
def _live() -> QuerySet[Import]:
    reading = Q(state__in=[State.RUNNING, State.FINISHED], has_upload=True)
    return Import.objects.filter(reading | Q(state=State.UNDOING, stop_reason=""))


def _step(job: Import) -> None:
    if job.state == State.UNDOING:
        _sweep(job)
        undo.advance(job)
        return
    if job.state == State.FINISHED:
        Import.objects.filter(pk=job.pk, has_upload=True).update(has_upload=_sweep(job))
        return
    try:
        with uploads.open_table(job) as table:
            chunks.advance(job, table)
    except Refusal as refusal:
        _stop(job, str(refusal))


def _give_up(job: Import) -> None:
    undoing = Import.objects.filter(pk=job.pk, state=State.UNDOING)
    undoing.update(stop_reason="The undo could not be finished. The log has the cause.")
    _stop(job, f"The rows from {job.next_row} could not be saved. The log has the cause.")


def run_here(
    table: Table,
    filename: str,
    plan: dict[str, Any],
    *,
    dry_run: bool = False,
    is_opt_outs: bool = False,
) -> Iterator[Import]:
    """Import an open file in the foreground, giving the job after each step."""
    job = Import.objects.create(
        filename=tidy(filename)[:255],
        state=State.RUNNING,
        dry_run=dry_run,
        layout=asdict(table.layout),
        plan=plan,
        is_opt_outs=is_opt_outs,
        is_recorded=not dry_run,
    )
    if not dry_run:
        audit.log(audit.COMMAND_LINE, job, "Started the import.")
    try:
        while job.state == State.RUNNING:
            job = chunks.advance(job, table)
            yield job
    finally:
        _stop(job, "The command was interrupted. It is safe to run it again.")
    while _sweep(job):
        pass
    if job.state != State.FINISHED:
        raise Refusal(f"The import ended after {job.rows:,} rows. {job.stop_reason}")


def prune(now: datetime) -> None:
    """Delete what old imports hold of their files. The counts of those that ran are kept."""
    for job in Import.objects.filter(pruned_at=None, created_at__lte=now - KEPT_FOR):
        _stop(job, "The import did not finish before its file was deleted.")
        Import.objects.filter(pk=job.pk).update(has_upload=False)
        if job.state == State.DRAFT or job.dry_run:
            delete(job)
        else:
            _clear(job)
            Import.objects.filter(pk=job.pk).update(pruned_at=now)


def _stop(job: Import, reason: str) -> bool:
    running = Import.objects.filter(pk=job.pk, state=State.RUNNING)
    return bool(running.update(state=State.STOPPED, stop_reason=reason))


def _clear(job: Import) -> None:
    while _sweep(job) or _delete_some(job.problems.order_by("is_rejected", "row"), ROWS_PER_DELETE):
        pass


def _sweep(job: Import) -> bool:
    """Delete some of what only a running import needs, and say whether there was any."""
    return _delete_some(job.pieces.order_by("number"), PIECES_PER_DELETE) or _delete_some(
        job.seen.order_by("pk"), ROWS_PER_DELETE
    )


def _delete_some(rows: QuerySet[Any], most: int) -> bool:
    deleted, _ = rows.model.objects.filter(pk__in=rows.values("pk")[:most]).delete()
    return bool(deleted)
