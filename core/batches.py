"""Work on a list of rows: done at once if the list is short, else by workers, a batch at a time."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, ClassVar, Protocol

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from core import clock
from core.bulk import chunks, insert_rows
from core.jobs import run_step
from core.models import Batch, Job
from core.prepared import Prepared
from core.refusals import Refusal

MOST_AT_ONCE = 10_000
BATCH = 1000
# A day short of the seven that we promise, in case the workers, which prune, are down.
KEPT_FOR = timedelta(days=6)


class BulkChange(Protocol):
    """A dataclass of plain values. A stored job names its class, which therefore must not move."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def apply(self, ids: Sequence[int]) -> Counter[str]:
        """Change these rows, inside a transaction, and count what was done."""

    def finish(self, user: User, counts: Counter[str]) -> str:
        """Say what it all came to."""


def run_or_queue(change: BulkChange, ids: Sequence[int], user: User, **job: Any) -> Job | str:
    """The closing sentence, or the job that will come to it. `job` holds that job's fields."""
    if len(ids) > MOST_AT_ONCE:
        return start(change, ids, user, **job)
    counts: Counter[str] = Counter()
    for batch in chunks(ids, BATCH):
        with transaction.atomic():
            counts += change.apply(batch)
    return change.finish(user, counts)


def start(task: Any, ids: Sequence[int], user: User, size: int = 0, **fields: Any) -> Job:
    """The rows are those of this moment, however the list changes while the job runs."""
    now, batches = clock.now(), list(enumerate(chunks(ids, size or BATCH)))
    with transaction.atomic():
        job = Job.objects.create(
            task=_path(type(task)),
            arguments=asdict(task),
            user=user,
            total=len(ids),
            created_at=now,
            changed_at=now,
            **fields,
        )
        insert_rows(Batch, ["job", "number", "ids"], [(job.pk, *batch) for batch in batches])
    return job


def running(*kinds: type) -> QuerySet[Job]:
    jobs = Job.objects.filter(state=Job.State.RUNNING)
    return jobs.filter(task__in=[_path(kind) for kind in kinds]) if kinds else jobs


_running = Prepared(running)


def run_next() -> bool:
    """Do one batch of one job, taking turns among them. Says whether there was any."""
    return _running.exists() and run_step(running().order_by("changed_at"), _step, _give_up)


def stop(job: Job, reason: str) -> bool:
    stopped = running().filter(pk=job.pk).update(state=Job.State.STOPPED, outcome=reason)
    if stopped:
        job.batches.all().delete()
    return bool(stopped)


def output(job: Job) -> Iterator[bytes]:
    """A finished export's pieces. One that is deleted meanwhile fails, and is never cut short."""
    for number in range(job.next_batch):
        yield zlib.decompress(job.batches.get(number=number).output or b"")


def delete_exports(reason: str) -> None:
    exports = Job.objects.exclude(filename="")
    exports.update(state=Job.State.STOPPED, outcome=reason)
    Batch.objects.filter(job__in=exports).delete()


def prune(now: datetime) -> None:
    for job in Job.objects.filter(created_at__lte=now - KEPT_FOR):
        job.delete()


def _step(job: Job) -> None:
    task, batches = import_string(job.task)(**job.arguments), job.batches.all()
    if (batch := batches.filter(number=job.next_batch).first()) is None:
        return
    try:
        # An export only reads, so it holds no lock while it does.
        piece = zlib.compress(task.encode(batch.ids), 1) if job.filename else b""
        with transaction.atomic():
            # Someone else may have done this batch, or stopped the job.
            mine = running().filter(pk=job.pk, next_batch=batch.number)
            if not mine.update(next_batch=batch.number + 1, changed_at=clock.now()):
                return
            job.done += len(batch.ids)
            if job.filename:
                batches.filter(pk=batch.pk).update(output=piece, ids=[])
            else:
                job.counts = Counter(job.counts) + task.apply(batch.ids)
                batch.delete()
            if job.done == job.total:
                job.state = Job.State.FINISHED
                job.outcome = "" if job.filename else task.finish(job.user, job.counts)
            job.save(update_fields=["done", "counts", "state", "outcome"])
    except Refusal as refusal:
        stop(job, str(refusal))


def _give_up(job: Job) -> None:
    stop(job, "It kept failing, so it was stopped. The server's log has the cause.")


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
