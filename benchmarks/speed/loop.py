"""`serve`, sending and hearing three webhooks a message, at rising rates until it falls behind."""

import time
from statistics import fmean

from django.conf import settings

from benchmarks.speed.bench import Bench, say, serving, wait_until
from deliveries.models import Webhook

RATES = (80, 200, 300, 400, 500, 550, 600, 700, 800, 1000)
SECONDS = 20
# The backlog swings, since statuses are left to gather. This share of what came in is no growth.
NOISE = 0.02
# With more than this many seconds' webhooks waiting, it has fallen behind, even if it recovers.
MOST_BEHIND = 2


def main() -> None:
    bench = Bench(statuses=["sent", "delivered", "read"])
    bench.sandbox.post_to(settings.PUBLIC_URL)

    def backlog() -> int:
        return bench.sandbox.backlog() + Webhook.objects.count()

    best = 0.0
    with serving():
        for rate in RATES:
            bench.launch(rate * SECONDS, rate)
            backlogs = []
            while len(bench.sandbox.requests) < rate * SECONDS:
                backlogs.append(backlog())
                time.sleep(0.2)
            sent, quarter = bench.rate(), len(backlogs) // 4
            early, late = fmean(backlogs[quarter : 2 * quarter]), fmean(backlogs[-quarter:])
            wait_until(lambda: not backlog())
            say(f"Set to {rate} a second", f"{sent:,.0f}/s; backlog {early:,.0f}, then {late:,.0f}")
            webhooks = 3 * sent  # A second.
            if max(early, late) > MOST_BEHIND * webhooks:
                break
            # The two quarters are half of the run apart.
            if late - early <= NOISE * webhooks * SECONDS / 2:
                best = max(best, sent)
    say("The highest rate with no growing backlog", f"{best:,.0f}/s")
