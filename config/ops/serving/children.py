"""The processes that make up a running Reprise."""

import logging

from django.conf import settings
from django.db import Error, connection

from config.ops.serving import ports
from config.ops.serving.supervisor import Child, python
from deliveries.housekeeping import health

logger = logging.getLogger(__name__)


def web(host: str, port: int) -> Child:
    # Each thread keeps a connection, of which PostgreSQL has few. On SQLite the threads are how
    # many webhooks can share one turn at the write lock.
    threads = 128 if connection.vendor == "sqlite" else 16
    address = ports.address_of(host)
    server = python("config.ops.serving.web", address, port, settings.WEB_WORKERS, threads)
    return Child("web server", server, grace_seconds=15)


def cluster() -> Child:
    return Child("worker cluster", python("config", "qcluster"), heartbeat=_heartbeat)


def _heartbeat(process_group: int) -> object:
    try:
        return health.last_beat(health.cluster_name(process_group))
    except Error as error:
        logger.warning("Cannot read the workers' heartbeat: %s", error)
        connection.close()
        # Counts as a change, since a new cluster would not bring the database back.
        return object()
