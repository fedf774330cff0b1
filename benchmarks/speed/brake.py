"""What a sick provider costs, and that a slow or unlucky one is not braked."""

import time
from typing import Any

from benchmarks.speed.bench import Bench, reprise, running, say, wait_until
from campaigns.models import Campaign
from deliveries.models import Pace
from deliveries.rules.outcomes import Outcome, State

RATE = 80
PEOPLE = 900
SICK_FOR = 45
HEALTHY: dict[str, dict[str, Any]] = {
    "Baseline: a healthy provider": {},
    "Answers after 1 second": {"delay": 1},
    "502 on one send in 25": {"status": 502, "requests": range(5, 10**6, 25)},
}


def main() -> None:
    bench = Bench()
    with running(reprise("qcluster")):
        for label, script in HEALTHY.items():
            campaign = _launch(bench, script)
            _finish(campaign)
            say(label, f"{bench.rate() / RATE:.1%} of the rate")
        for label, script in {
            "502 on nine sends in ten": {
                "status": 502,
                "requests": {n for n in range(10**5) if n % 10 != 1},
            },
            "Every send hangs": {"hang": True, "taken": False, "requests": range(50, 10**6)},
        }.items():
            campaign = _launch(bench, script)
            time.sleep(SICK_FOR)
            bench.sandbox.clear_scripts()
            bench.sandbox.release()
            bench.sandbox.script(statuses=[])
            healed = time.monotonic()
            _finish(campaign)
            lost = campaign.deliveries.filter(outcome=Outcome.UNKNOWN).count()
            after = time.monotonic() - healed
            say(
                f"{label}, for {SICK_FOR} s",
                f"{lost} of {PEOPLE} unknown; done {after:.0f} s later",
            )


def _launch(bench: Bench, script: dict[str, Any]) -> Campaign:
    Pace.objects.all().delete()
    bench.sandbox.clear_scripts()
    bench.sandbox.script(statuses=[], **script)
    bench.sandbox.script(statuses=[])
    return bench.launch(PEOPLE, RATE)


def _finish(campaign: Campaign) -> None:
    wait_until(lambda: not campaign.deliveries.filter(outcome=Outcome.QUEUED).exists())
    wait_until(lambda: not campaign.attempts.filter(state=State.SENDING).exists())
