"""django-q's command, but able to stop when SIGTERM reaches its whole process group.

That signal ends the sentinel too, and the original can wait for ever on a dead sentinel's answer.
The workers finish their sends either way.
"""

import os
import signal
import time
from typing import Any

from django_q.cluster import Cluster
from django_q.management.commands import qcluster

from core.commands import BaseCommand


class Command(BaseCommand, qcluster.Command):
    def handle(self, *, run_once: bool, cluster_name: str | None, **_: Any) -> None:
        if cluster_name:
            os.environ["Q_CLUSTER_NAME"] = cluster_name
        cluster = Cluster()
        # Only noted here: inside a handler, a sentinel that was just reaped still looks alive.
        signals: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda received, _: signals.append(received))
        try:
            cluster.start()
        except RuntimeError:
            if not signals:
                raise
        while cluster.sentinel.is_alive() and not signals and not run_once:
            time.sleep(0.2)
        if signal.SIGTERM in signals:
            cluster.sentinel.join(timeout=2)
        cluster.stop()
