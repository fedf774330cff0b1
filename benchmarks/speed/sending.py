"""Sending with no rate in the way, beside bare threads and beside a task for each message."""

import subprocess

from django_q.models import Schedule
from django_q.tasks import async_task

from benchmarks.speed.bench import Bench, baseline, measure, reprise, running, say

MESSAGES = 20_000
TASKS = 300


def main() -> None:
    bench = Bench()
    url = f"{bench.sandbox.api_url}/{bench.sandbox.number.phone_number_id}/messages"
    Schedule.objects.all().delete()

    for number in range(TASKS):
        async_task("benchmarks.speed.baselines.one_message", url, number, save=False)
    with running(baseline("cluster"), WORKERS="4"):
        bench.wait_for_sends(TASKS)
    tasks = bench.rate()
    say("One django-q task a message, 4 workers", f"{tasks:,.1f}/s")

    bench.sandbox.requests.clear()
    subprocess.run(baseline("threads", url, MESSAGES), check=True)
    threads = bench.rate()
    say("Bare threads and requests, no database", f"{threads:,.0f}/s")

    def compare(label: str) -> None:
        ours = bench.rate()
        say(
            label, f"{ours:,.0f}/s: {ours / threads:.2f} of threads, {ours / tasks:.0f} times tasks"
        )

    bench.launch(MESSAGES)
    measure("work")
    compare("Reprise, one worker")
    bench.launch(MESSAGES)
    with running(reprise("qcluster")):
        bench.wait_for_sends(MESSAGES)
    compare("Reprise, a cluster of two workers")
