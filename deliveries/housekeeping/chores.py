"""The workers' jobs beside sending and the inbox. Each does a little, and says if it found any."""

import logging
from collections.abc import Callable
from datetime import datetime

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from campaigns.messages import media
from campaigns.numbers import syncing
from contacts import imports
from core import batches
from deliveries.housekeeping import alerts, pruning, weekly
from deliveries.runs import enrolment, releasing, replanning, winding_up
from deliveries.sending import matching, recording

logger = logging.getLogger(__name__)

Chore = Callable[[datetime], bool]

QUICK: tuple[Chore, ...] = (
    recording.recover,
    matching.adopt_strays,
    enrolment.enrol_next,
    releasing.release_next,
    replanning.replan_next,
    winding_up.wind_up_next,
    winding_up.update_states,
    lambda now: imports.run_next_chunk(),
    lambda now: batches.run_next(),
)
# These wait on another host, so a worker does them only while it has no sends in flight.
SLOW: tuple[Chore, ...] = (syncing.refresh_next, media.upload_next)
OCCASIONAL: tuple[Chore, ...] = (pruning.prune, alerts.check, weekly.send_if_due)


def do_some(*, slow: bool) -> bool:
    return _each(QUICK + SLOW if slow else QUICK)


def slow_is_due() -> bool:
    return syncing.due(timezone.now()).exists() or media.due(timezone.now()).exists()


def do_occasional() -> bool:
    return _each(OCCASIONAL)


def _each(chores: tuple[Chore, ...]) -> bool:
    found = False
    for chore in chores:
        try:
            found |= chore(timezone.now())
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            # One broken chore must not hold up the inbox, or the other chores.
            logger.exception("A chore failed: %s", chore.__qualname__)
    return found
