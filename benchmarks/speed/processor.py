"""Processor time, of the product and its database. The sandbox lives in this process, uncounted."""

import os
from collections.abc import Callable
from contextlib import suppress

import psutil
from django.db import connection


def spent_on(work: Callable[[], object]) -> float:
    before = spent()
    work()
    return spent() - before


def spent() -> float:
    """Seconds so far. A process that has ended is counted in its parent."""
    processes = psutil.Process().children(recursive=True)
    if connection.vendor == "postgresql":
        server = psutil.Process(connection.cursor().connection.info.backend_pid).parent()
        processes += [server, *server.children()]
    own = os.times()
    return own.children_user + own.children_system + sum(map(_spent_by, processes))


def _spent_by(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        times = process.cpu_times()
        return times.user + times.system + times.children_user + times.children_system
    return 0
