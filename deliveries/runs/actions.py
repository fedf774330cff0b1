"""`campaigns.states` and `campaigns.editing`, followed at once by their effect on deliveries.

Pages, commands and the API call these, so that what they show next is true.
Each step here is also a workers' chore, so one that is cut short is finished for it. Call these
outside a transaction: the work is done in chunks.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Min

from campaigns import editing, states
from campaigns.models import Campaign
from campaigns.states import Guard
from core import clock
from core.audit import Actor
from deliveries.rules.outcomes import Outcome
from deliveries.runs import enrolment, releasing, replanning, stops, winding_up

# Whoever asked waits this long for a large audience, and the workers do the rest.
PATIENCE = 2.0


@dataclass(frozen=True, slots=True)
class Replanned:
    campaign: Campaign
    # The retries that are planned now, the first of them, and how many fewer that is than before.
    planned: int
    dropped: int
    first_at: datetime | None


def launch(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    campaign = states.launch(campaign, actor, guard)
    _for_a_moment(lambda now: enrolment.enrol_chunk(campaign, now))
    return campaign


def pause(campaign: Campaign, actor: Actor) -> Campaign:
    return states.pause(campaign, actor)


def resume(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    return _refreshed(states.resume(campaign, actor, guard))


def cancel(campaign: Campaign, actor: Actor, guard: Guard = None) -> Campaign:
    campaign = states.cancel(campaign, actor, guard)
    _for_a_moment(lambda now: winding_up.wind_up_chunk(campaign.pk, now))
    return campaign


def release(campaign: Campaign, actor: Actor) -> int:
    """Queue again what a restore put in doubt. Gives how many."""
    count = releasing.begin(campaign, actor)
    _for_a_moment(lambda now: releasing.release_chunk(campaign.pk, now))
    _refreshed(campaign)
    return count


def change(campaign: Campaign, actor: Actor, guard: Guard = None, /, **options: Any) -> Replanned:
    catch_up()
    scheduled = campaign.deliveries.filter(outcome=Outcome.RETRY_SCHEDULED)
    before = scheduled.count()
    campaign = editing.change(campaign, actor, guard, **options)
    if options.get("retry") is False:
        scheduled.filter(retry_asked=True).update(retry_asked=False)
    while replanning.replan_chunk(campaign.pk, clock.now()):
        pass
    after = scheduled.aggregate(count=Count("pk"), first_at=Min("due_at"))
    dropped = max(0, before - after["count"])
    return Replanned(_refreshed(campaign), after["count"], dropped, after["first_at"])


def catch_up() -> None:
    """Take in opt-outs that were recorded a moment ago, so that what is shown next is true."""
    _for_a_moment(lambda now: stops.follow_ledger())


def _refreshed(campaign: Campaign) -> Campaign:
    winding_up.update_states(clock.now())
    campaign.refresh_from_db()
    return campaign


def _for_a_moment(step: Callable[[datetime], bool]) -> None:
    until = time.monotonic() + PATIENCE
    while step(clock.now()) and time.monotonic() < until:
        pass
