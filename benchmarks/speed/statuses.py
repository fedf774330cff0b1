"""Applying stored statuses in sets, beside the same code given one to a transaction."""

import time
from unittest.mock import patch

from django.db import transaction

from benchmarks.speed.bench import Bench, measure, say
from deliveries.inbox import applying, intake
from deliveries.models import Delivery

PEOPLE = 10_000
ONE_BY_ONE = 1500


def main() -> None:
    bench = Bench(statuses=["sent", "delivered", "read"], latency=0)
    bench.launch(PEOPLE)
    measure("work")
    webhooks, signers = bench.sandbox.take_webhooks(), intake.signers()

    def rate(start: int, stop: int) -> float:
        with transaction.atomic():
            for webhook in webhooks[start:stop]:
                signature = {"HTTP_X_HUB_SIGNATURE_256": webhook.headers["X-Hub-Signature-256"]}
                intake.receive("meta", webhook.body, signature, signers)
        began = time.monotonic()
        while applying.apply_batch():
            pass
        return (stop - start) / (time.monotonic() - began)

    with patch.object(applying, "MOST_BODIES", 1):
        each = rate(0, ONE_BY_ONE)
    sets = rate(ONE_BY_ONE, len(webhooks))
    if Delivery.objects.filter(read_at=None).exists():
        raise RuntimeError("A status was lost.")
    say("A transaction for each", f"{each:,.0f}/s")
    say("Reprise", f"{sets:,.0f}/s: {sets / each:.0f} times")
