"""The workers' jobs beside sending and the inbox. Each does a little, and says if it found any."""

from collections.abc import Callable
from datetime import datetime

from campaigns.messages import media
from campaigns.numbers import syncing
from contacts import imports
from core import batches, clock
from deliveries.housekeeping import alerts, conversations, pruning, supervision, weekly
from deliveries.inbox import attachments
from deliveries.runs import enrolment, releasing, replanning, winding_up
from deliveries.sending import matching, recording
from deliveries.triggers import entries

Chore = Callable[[datetime], bool]


# Not lambdas, since a chore's failures are counted under its name.
def run_imports(now: datetime) -> bool:
    return imports.run_next_chunk()


def run_batches(now: datetime) -> bool:
    return batches.run_next()


QUICK: tuple[Chore, ...] = (
    recording.recover,
    matching.adopt_strays,
    enrolment.enrol_next,
    entries.enrol_entered,
    releasing.release_next,
    replanning.replan_next,
    winding_up.wind_up_next,
    winding_up.update_states,
    run_imports,
    run_batches,
    attachments.start_next,
)
# These wait on another host, so a worker does them only while it has no sends in flight.
SLOW: tuple[Chore, ...] = (syncing.refresh_next, media.upload_next)
OCCASIONAL: tuple[Chore, ...] = (
    pruning.prune,
    conversations.prune_files,
    conversations.close_answered,
    alerts.check,
    weekly.send_if_due,
)


def do_some(*, slow: bool) -> bool:
    return _each(QUICK + SLOW if slow else QUICK)


def slow_is_due() -> bool:
    return syncing.due.exists(clock.now()) or media.due.exists(clock.now())


def do_occasional() -> bool:
    return _each(OCCASIONAL)


def _each(chores: tuple[Chore, ...]) -> bool:
    found = [supervision.run(chore) for chore in chores]
    return any(found)
