"""`serve`, sending and hearing three webhooks a message, at rising rates until it falls behind."""

import time

from django.conf import settings

from benchmarks.speed.bench import Bench, say, serving, wait_until
from deliveries.models import Webhook

RATES = (80, 200, 300, 350, 400, 450, 500, 600, 700, 800, 1000, 1200)
SECONDS = 15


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
                time.sleep(0.5)
            sent, left = bench.rate(), sum(backlogs[-4:]) / 4
            wait_until(lambda: not backlog())
            say(f"Set to {rate} a second", f"{sent:,.0f}/s, ending {left:,.0f} webhooks behind")
            # Under half a second's webhooks at the end is a backlog that does not grow.
            if left > sent * 3 / 2:
                break
            best = max(best, sent)
            if sent < rate * 0.6:
                break
    say("The highest rate with no growing backlog", f"{best:,.0f}/s")
