"""Deletes what is kept only for a while."""

from datetime import datetime, timedelta

from django_q.models import Task

from campaigns.messages import media
from contacts import imports, limits
from core import batches
from core.models import Submission
from core.outbox import queue
from deliveries.models import Alert, Heartbeat, OutsideMessage, SetAside, Stray, Webhook
from deliveries.triggers import events

# A little short of the seven days that we promise, so that a late run keeps the promise too.
RAW_KEPT_FOR = timedelta(days=6, hours=20)
STRAYS_KEPT_FOR = timedelta(days=1)
SUBMISSIONS_KEPT_FOR = timedelta(days=3)
ALERTS_KEPT_FOR = timedelta(days=400)
OUTSIDE_KEPT_FOR = timedelta(days=31)
CHUNK = 2000


def prune(now: datetime) -> bool:
    imports.prune(now)
    batches.prune(now)
    media.prune(now)
    limits.free_field_names()
    # Only bodies that were applied: one that still waits, or holds sends back, may be a STOP.
    bodies = Webhook.objects.filter(received_at__lt=now - RAW_KEPT_FOR, done_at__isnull=False)
    old = [
        SetAside.objects.filter(webhook__in=bodies, holds=""),
        bodies.filter(set_aside=None),
        Stray.objects.filter(received_at__lt=now - STRAYS_KEPT_FOR),
        OutsideMessage.objects.filter(sent_at__lt=now - OUTSIDE_KEPT_FOR),
        Heartbeat.objects.filter(beat_at__lt=now - STRAYS_KEPT_FOR),
        Submission.objects.filter(at__lt=now - SUBMISSIONS_KEPT_FOR),
        Alert.objects.filter(sent_at__lt=now - ALERTS_KEPT_FOR),
        queue.expired(now),
        events.expired(now),
        # django-q prunes its successes, but never its failures.
        Task.objects.filter(stopped__lt=now - RAW_KEPT_FOR),
    ]
    found = False
    for rows in old:
        if ids := list(rows.values_list("pk", flat=True)[:CHUNK]):
            rows.filter(pk__in=ids).delete()
            found = True
    return found
