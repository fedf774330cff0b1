"""Long jobs: rows that any worker may lease for a step, and another take over if it dies."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import F, Model, Q, QuerySet

from core import clock

logger = logging.getLogger(__name__)
M = TypeVar("M", bound=Model)

LEASE = timedelta(seconds=15)
MOST_FAILURES = 5


def lease(due: QuerySet[M], field: str, until: datetime, **changes: object) -> M | None:
    """Take the first due row by moving its time on, which is also when a failure is tried again."""
    rows = due.model._default_manager
    while found := due.values("pk", field).first():
        if rows.filter(**found).update(**{field: until}, **changes):
            return rows.filter(pk=found["pk"]).first()
    return None


def run_step(jobs: QuerySet[M], step: Callable[[M], None], give_up: Callable[[M], None]) -> bool:
    """Do a step of the first free job, if any. Its model has `leased_until` and `failures`.

    A step counts as failed until it returns, so one that kills its worker is given up on too.
    A slow step can outlast its lease, so it must be safe to run twice.
    """
    now = clock.now()
    free = jobs.filter(Q(leased_until=None) | Q(leased_until__lte=now))
    job: Any = lease(free, "leased_until", now + LEASE, failures=F("failures") + 1)
    if job is None:
        return False
    try:
        if job.failures > MOST_FAILURES:
            raise RuntimeError("Its workers keep dying or hanging.")
        step(job)
    except Exception:
        # One job's fault must not end a worker that has others.
        logger.exception("A step failed: %s", job)
        if job.failures < MOST_FAILURES:
            return True
        give_up(job)
    jobs.model._default_manager.filter(pk=job.pk).update(leased_until=None, failures=0)
    return True
