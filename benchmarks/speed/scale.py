"""One workspace of a given size: import, launch, send and export."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection

from benchmarks.speed.bench import Bench, Cost, measure, say
from campaigns.models import Number
from core import clock
from core.bulk import analyze
from deliveries.models import Delivery

WORKERS = 2  # As many as a cluster has.
# The workers would enrol and send together. This enrols alone, so that each has its own figure.
LAUNCH = """
from core import clock
from deliveries.runs import actions, enrolment
actions.launch(Campaign.objects.get(), "benchmark")
while enrolment.enrol_next(clock.now()):
    pass
"""


def main(size: str, most_sends: str = "") -> None:
    bench, people = Bench(), int(size)
    idle = measure("shell", "--command", "pass")

    def report(label: str, cost: Cost, count: int = people) -> None:
        each = (cost.seconds - idle.seconds) / count * 1e6
        say(label, f"{cost.seconds:,.1f} s, {each:,.0f} µs a person, {cost.megabytes:,.0f} MB")

    tag, cost = bench.import_people(people)
    report("Import", cost)
    campaign = bench.draft(tag)
    report("Launch", measure("shell", "--command", LAUNCH))
    # The rest are held back, still queued in the campaign, for a run that has no time for them.
    sends = min(people, int(most_sends or size))
    first = campaign.deliveries.earliest("pk").pk
    rest = campaign.deliveries.filter(pk__gte=first + sends)
    if rest.update(due_at=clock.now() + timedelta(days=1)):
        analyze(Delivery)
    sent = threading.Event()
    threading.Thread(target=_stand_in_for_webhooks, args=[sent], daemon=True).start()
    with ThreadPoolExecutor(WORKERS) as pool:
        seconds, megabytes = zip(*pool.map(measure, ["work"] * WORKERS), strict=True)
    report(f"Send to {sends:,}", Cost(max(seconds), max(megabytes)), sends)
    sent.set()
    if not len({request.to for request in bench.sandbox.taken}) == len(bench.ticks()) == sends:
        raise RuntimeError("Not everyone was sent exactly one message.")
    report("Export", measure("campaign", "export", campaign.slug))


def _stand_in_for_webhooks(sent: threading.Event) -> None:
    """No statuses come in this part, and sending would hold for want of them."""
    while not sent.wait(30):
        Number.objects.update(unheard=0, unheard_since=None)
        connection.close()
