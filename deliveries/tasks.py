"""What django-q runs. A task carries no state, so one that is lost or runs twice does no harm."""

import time
from typing import Any

from django_q.brokers import get_broker
from django_q.models import Schedule
from django_q.tasks import async_task

from deliveries.housekeeping import chores, health
from deliveries.worker import Worker
from optouts.keywords import actions

DRAIN_SECONDS = 30
# A short task, so that a cluster which is asked to stop while it is idle does so soon.
IDLE_SECONDS = 2
DRAIN_TIMEOUT = 90
# For a drain that may end with a large upload. This is still less than the cluster's `retry`.
SLOW_DRAIN_TIMEOUT = 280
SCHEDULED = {
    "Wake the drains": "deliveries.tasks.wake",
    "Alerts, reports and pruning": "deliveries.tasks.tidy",
}


def drain(slow_chores: bool = False) -> None:
    wake()
    actions.warm_up()
    Worker(health.HeartbeatWriter(), slow_chores).drain(DRAIN_SECONDS, IDLE_SECONDS)


def wake(**signal: Any) -> None:
    """Every task calls this, so whichever is last in the queue leaves a drain behind it."""
    if not get_broker().queue_size():
        slow = chores.slow_is_due()
        timeout = SLOW_DRAIN_TIMEOUT if slow else DRAIN_TIMEOUT
        async_task("deliveries.tasks.drain", slow, save=False, timeout=timeout)


def tidy() -> None:
    wake()
    until = time.monotonic() + DRAIN_SECONDS
    while chores.do_occasional() and time.monotonic() < until:
        pass


def create_schedules() -> None:
    for name, func in SCHEDULED.items():
        Schedule.objects.update_or_create(
            name=name, defaults={"func": func, "schedule_type": Schedule.MINUTES, "minutes": 1}
        )
