"""What one person costs in processor time at each step, in bare requests of the same run."""

import subprocess
import time

from django.conf import settings

from benchmarks.speed.bench import Bench, baseline, measure, say, serving, wait_until
from benchmarks.speed.processor import spent_on
from deliveries.models import Delivery, Webhook

PEOPLE = 10_000
LIVE_RATE = 500
# By then `serve` has started all its processes.
SETTLING = 8


def main() -> None:
    bench = Bench(statuses=["sent", "delivered", "read"])
    bare = _bare_request(bench)
    say("A bare request", f"{bare * 1e6:,.0f} µs")
    start = min(spent_on(lambda: measure("work")) for _ in range(3))

    def report(label: str, seconds: float, people: int = PEOPLE) -> float:
        say(label, f"{seconds / people / bare:.2f} ({seconds / people * 1e6:,.0f} µs)")
        return seconds

    def deliver_webhooks() -> None:
        bench.sandbox.post_to(settings.PUBLIC_URL)
        wait_until(lambda: not bench.sandbox.backlog())

    report("Import", spent_on(lambda: bench.import_people(5 * PEOPLE)) - start, 5 * PEOPLE)
    bench.launch(PEOPLE)
    total = report("Enrol and send", spent_on(lambda: measure("work")) - start)
    with serving("--no-worker"):
        total += report("Take in three webhooks", spent_on(deliver_webhooks))
    total += report("Apply three statuses", spent_on(lambda: measure("work")) - start)
    _require_all_read()
    report("The whole loop, step by step", total)

    def run_live() -> None:
        bench.start(tag, LIVE_RATE)
        bench.wait_for_sends(PEOPLE)
        wait_until(lambda: not (bench.sandbox.backlog() or Webhook.objects.exists()))
        wait_until(lambda: not Delivery.objects.filter(read_at=None).exists())

    tag, _ = bench.import_people(PEOPLE)
    with serving():
        time.sleep(SETTLING)
        report(f"The whole loop under `serve`, set to {LIVE_RATE}", spent_on(run_live))


def _bare_request(bench: Bench) -> float:
    url = f"{bench.sandbox.api_url}/{bench.sandbox.number.phone_number_id}/messages"
    none, all_ = (
        spent_on(lambda n=count: subprocess.run(baseline("threads", url, n), check=True))
        for count in (0, PEOPLE)
    )
    bench.sandbox.take_webhooks()
    return (all_ - none) / PEOPLE


def _require_all_read() -> None:
    if Delivery.objects.filter(read_at=None).exists():
        raise RuntimeError("A status was lost.")
