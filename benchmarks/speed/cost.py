"""What one person costs in processor time at each step, in bare requests of the same run."""

import subprocess
import time

from django.conf import settings

from benchmarks.speed.bench import Bench, baseline, measure, say, serving, wait_until
from benchmarks.speed.processor import spent_on
from deliveries.models import Delivery, Webhook

PEOPLE = 10_000
# A virtual machine's speed changes from minute to minute, so each step's least time counts.
ROUNDS = 3
LIVE_RATE = 500
# By then `serve` has started all its processes.
SETTLING = 8
BARE, IMPORT = "A bare request", "Import"
LOOP = SEND, INTAKE, APPLY = "Enrol and send", "Take in three webhooks", "Apply three statuses"


def main() -> None:
    bench = Bench(statuses=["sent", "delivered", "read"])
    rounds = [_round(bench) for _ in range(ROUNDS)]
    least = {step: min(one[step] for one in rounds) for step in rounds[0]}
    least["The whole loop, step by step"] = sum(least[step] for step in LOOP)
    least[f"The whole loop under `serve`, set to {LIVE_RATE}"] = _live(bench)
    for step, seconds in least.items():
        each = [f"{one[step] * 1e6:,.0f}" for one in rounds if step in one]
        shown = ", ".join(each) or f"{seconds * 1e6:,.0f}"
        say(step, f"{seconds / least[BARE]:.2f} ({shown} µs)")


def _round(bench: Bench) -> dict[str, float]:
    """Seconds for one person at each step, less what a process takes to start."""

    def deliver_webhooks() -> None:
        bench.sandbox.post_to(settings.PUBLIC_URL)
        wait_until(lambda: not bench.sandbox.backlog())
        bench.sandbox.post_to(None)

    spent = {BARE: _bare_requests(bench)}
    start = min(spent_on(lambda: measure("work")) for _ in range(2))
    spent[IMPORT] = (spent_on(lambda: bench.import_people(3 * PEOPLE)) - start) / 3
    bench.launch(PEOPLE)
    spent[SEND] = spent_on(lambda: measure("work")) - start
    with serving("--no-worker"):
        spent[INTAKE] = spent_on(deliver_webhooks)
    spent[APPLY] = spent_on(lambda: measure("work")) - start
    if Delivery.objects.filter(read_at=None).exists():
        raise RuntimeError("A status was lost.")
    return {step: seconds / PEOPLE for step, seconds in spent.items()}


def _live(bench: Bench) -> float:
    def run() -> None:
        bench.start(tag, LIVE_RATE)
        bench.wait_for_sends(PEOPLE)
        wait_until(lambda: not (bench.sandbox.backlog() or Webhook.objects.exists()))
        wait_until(lambda: not Delivery.objects.filter(read_at=None).exists())

    tag, _ = bench.import_people(PEOPLE)
    bench.sandbox.post_to(settings.PUBLIC_URL)
    with serving():
        time.sleep(SETTLING)
        return spent_on(run) / PEOPLE


def _bare_requests(bench: Bench) -> float:
    url = f"{bench.sandbox.api_url}/{bench.sandbox.number.phone_number_id}/messages"
    none, all_ = (
        spent_on(lambda n=count: subprocess.run(baseline("threads", url, n), check=True))
        for count in (0, PEOPLE)
    )
    bench.sandbox.take_webhooks()
    return all_ - none
