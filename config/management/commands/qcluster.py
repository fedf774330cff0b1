import os
import signal
from types import FrameType
from typing import Any

from django_q.cluster import Cluster
from django_q.management.commands import qcluster


class StoppableCluster(Cluster):
    def sig_handler(self, signum: int, frame: FrameType | None) -> None:
        # SIGTERM to the whole group, as a service manager sends it, ends the sentinel too, and
        # django-q would wait for ever for its answer. The workers finish their sends regardless.
        if signum == signal.SIGTERM and self.sentinel:
            self.sentinel.join(timeout=2)
        super().sig_handler(signum, frame)


class Command(qcluster.Command):
    def handle(self, *, run_once: bool, cluster_name: str | None, **_: Any) -> None:
        if cluster_name:
            os.environ["Q_CLUSTER_NAME"] = cluster_name
        cluster = StoppableCluster()
        cluster.start()
        if run_once:
            cluster.stop()
