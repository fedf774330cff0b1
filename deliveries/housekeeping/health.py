"""Are the workers alive, and keeping up?"""

import os
import socket
import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max

from campaigns.models import Campaign, Number
from core import clock
from deliveries.housekeeping import supervision
from deliveries.models import Attempt, Heartbeat, SetAside, Webhook
from deliveries.sending import holds

BEAT_EVERY = 5.0
SILENT_AFTER = timedelta(seconds=90)
BEHIND_AFTER = timedelta(minutes=10)
STALLED_AFTER = timedelta(minutes=2)


@dataclass(frozen=True, slots=True)
class Health:
    beat_at: datetime | None
    webhooks_waiting: int
    oldest_webhook_at: datetime | None
    oldest_due_at: datetime | None
    last_webhook_at: datetime | None
    set_aside: int
    problem: str


class HeartbeatWriter:
    """Call it as often as you like. It writes this cluster's heartbeat every few seconds."""

    def __init__(self) -> None:
        self._next = 0.0

    def __call__(self) -> None:
        if time.monotonic() >= self._next:
            Heartbeat.objects.bulk_create(
                [Heartbeat(cluster_name(os.getpgrp()), clock.now())],
                update_conflicts=True,
                unique_fields=["cluster"],
                update_fields=["beat_at"],
            )
            self._next = time.monotonic() + BEAT_EVERY


def cluster_name(process_group_id: int) -> str:
    return f"{socket.gethostname()}:{process_group_id}"


def last_beat(cluster: str | None = None) -> datetime | None:
    beats = Heartbeat.objects.filter(cluster=cluster) if cluster else Heartbeat.objects.all()
    return beats.order_by("-beat_at").values_list("beat_at", flat=True).first()


def status(now: datetime) -> Health:
    waiting = Webhook.objects.waiting()
    beat_at = last_beat()
    oldest_webhook_at = waiting.values_list("received_at", flat=True).first()
    oldest_urgent_at = waiting.urgent().values_list("received_at", flat=True).first()
    due = _oldest_due(now)
    problem = ""
    if beat_at is None:
        problem = "No heartbeat: no worker has run. Start `serve` or `qcluster`."
    elif beat_at < now - SILENT_AFTER:
        problem = f"No heartbeat from any worker for {_minutes(now - beat_at)}."
    elif oldest_webhook_at and oldest_webhook_at < now - BEHIND_AFTER:
        problem = f"Backlog: a webhook has waited for {_minutes(now - oldest_webhook_at)}."
    elif oldest_urgent_at and oldest_urgent_at < now - STALLED_AFTER:
        problem = f"Stalled: what may be an opt-out has waited {_minutes(now - oldest_urgent_at)}."
    elif waiting.filter(failures__gt=2).exists():
        problem = "Stalled: a webhook keeps stopping its worker."
    elif SetAside.objects.holding().exists():
        problem = "Set aside: an event may be an opt-out, so sends wait until an admin has looked."
    elif chores := supervision.in_trouble(now):
        problem = f"Set aside: background work keeps failing ({', '.join(chores)}). See the log."
    elif stuck_at := _stuck_since(due, now):
        problem = f"Backlog: a message has been due for {_minutes(now - stuck_at)}."
    return Health(
        beat_at=beat_at,
        webhooks_waiting=waiting.count(),
        oldest_webhook_at=oldest_webhook_at,
        oldest_due_at=min((at for at, _ in due), default=None),
        last_webhook_at=Number.objects.aggregate(at=Max("heard_at"))["at"],
        set_aside=SetAside.objects.count(),
        problem=problem,
    )


def _stuck_since(due: list[tuple[datetime, int]], now: datetime) -> datetime | None:
    # A large campaign is due for hours at its number's rate. That is a fault only if none goes.
    lately = Attempt.objects.filter(started_at__gt=now - BEHIND_AFTER)
    for at, number_id in sorted(due):
        if at < now - BEHIND_AFTER and not lately.filter(number=number_id).exists():
            return at
    return None


def _oldest_due(now: datetime) -> list[tuple[datetime, int]]:
    """When each campaign's longest wait began, with its number."""
    found = []
    for campaign in Campaign.objects.filter(state=Campaign.State.RUNNING):
        if not (holds.hold_on(campaign, now) or holds.back_off_on(campaign.number, now)):
            due = campaign.deliveries.filter(due_at__lte=now).order_by("due_at")
            if at := due.values_list("due_at", flat=True).first():
                found.append((at, campaign.number_id))
    return found


def _minutes(span: timedelta) -> str:
    minutes = max(1, round(span / timedelta(minutes=1)))
    return "a minute" if minutes == 1 else f"{minutes:,} minutes"
