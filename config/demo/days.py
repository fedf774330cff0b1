"""Moving the demo's clock while, or before, its workers run."""

import time
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from config.demo import carts, customers
from config.demo.clock import in_daytime
from core import clock
from deliveries.housekeeping import health
from deliveries.models import Attempt, Delivery, Heartbeat
from deliveries.rules.outcomes import Outcome, State

LONGEST_WAIT = 8.0


def move_to(moment: datetime) -> None:
    settings.DEMO_CLOCK.set(moment)  # type: ignore[misc]


def skip() -> int:
    """Go a day ahead, and say how many retries that made due."""
    # A send in flight across the jump would outlive its lease, and turn `unknown`.
    _let_workers_finish()
    with transaction.atomic():
        now = clock.now()
        then = in_daytime(now + timedelta(days=1))
        due = Delivery.objects.filter(outcome=Outcome.RETRY_SCHEDULED, due_at__lte=then).count()
        # The workers did not sleep for a day: they are no staler.
        Heartbeat.objects.update(beat_at=F("beat_at") + (then - now))
        _wake_workers()
        move_to(then)
    carts.leave(6)
    _let_workers_finish()
    customers.buy_after_retries()
    carts.come_back()
    return due


def resume() -> None:
    """Time stands still while the demo is off, so that its offers do not run out unseen."""
    now = clock.now()
    stopped_at = health.last_beat() or now
    move_to(in_daytime(min(now, stopped_at + timedelta(minutes=1))))
    _wake_workers()
    # These belong to a cluster that has ended.
    OrmQ.objects.all().delete()


def _wake_workers() -> None:
    Schedule.objects.update(next_run=timezone.now())  # django-q keeps real time.


def _let_workers_finish() -> None:
    until, quiet = time.monotonic() + LONGEST_WAIT, 0
    # Twice running, as a status may be on its way from the sandbox.
    while quiet < 2 and time.monotonic() < until:
        time.sleep(0.2)
        state = health.status(clock.now())
        sending = Attempt.objects.filter(state=State.SENDING).exists()
        quiet = 0 if sending or state.oldest_due_at or state.webhooks_waiting else quiet + 1
