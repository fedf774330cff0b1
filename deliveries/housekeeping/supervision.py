"""Runs a chore so that one which keeps failing is shown, and one which kills workers is left out.

Counting costs two writes, so a process counts a chore only until it has seen it end well. One
that kills its worker is met again by a new process, which counts it.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError

from core import clock, jobs
from core.bulk import insert_rows, is_deadlock
from deliveries.models import Chore

logger = logging.getLogger(__name__)

LEFT_OUT_FOR = timedelta(hours=1)
_ended_well: set[str] = set()


def run(chore: Callable[[datetime], bool]) -> bool:
    """Whether it found work. A broken chore must not hold up the inbox, or the other chores."""
    name = f"{chore.__module__}.{chore.__name__}"
    result = _try(name, chore) if name in _ended_well else _try_counted(name, chore)
    if isinstance(result, OperationalError | InterfaceError):
        raise result
    if isinstance(result, Exception):
        logger.error("A chore failed: %s", name, exc_info=result)
    return result is True


def in_trouble(now: datetime) -> list[str]:
    recent = Chore.objects.filter(set_aside_at__gt=now - 2 * LEFT_OUT_FOR)
    return list(recent.order_by("name").values_list("name", flat=True))


def _try(name: str, chore: Callable[[datetime], bool]) -> bool | Exception:
    _ended_well.discard(name)
    try:
        found = bool(chore(clock.now()))
    except Exception as error:
        return error
    _ended_well.add(name)
    return found


def _try_counted(name: str, chore: Callable[[datetime], bool]) -> bool | Exception:
    insert_rows(Chore, ["name"], [[name]])
    row, now = Chore.objects.filter(name=name), clock.now()
    results: list[bool | Exception] = []
    if not jobs.run_step(row, lambda _: results.append(_try(name, chore)), lambda _: None):
        # Another worker has it, or died with it. `work` must not end before it has had its turn.
        return row.filter(set_aside_at=None).exists()
    if not results:
        row.update(set_aside_at=now, leased_until=now + LEFT_OUT_FOR)
        return False
    [result] = results
    row.update(
        set_aside_at=now if isinstance(result, Exception) and not is_deadlock(result) else None
    )
    return result
