"""One workspace of a given size: import, launch, send, export, and then every main page."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Mod

from benchmarks.speed import pages
from benchmarks.speed.bench import Bench, Cost, measure, say
from campaigns.models import Campaign, Number
from contacts.models import Contact
from core import clock
from core.bulk import chunks, insert_rows, read_rows
from deliveries.models import Attempt, Delivery, Reply

WORKERS = 2  # As many as a cluster has.
# The workers would enrol and send together. This enrols alone, so that each has its own figure.
LAUNCH = """
from django.utils import timezone
from deliveries.runs import actions
from deliveries.runs import enrolment
actions.launch(Campaign.objects.get(), "benchmark")
while enrolment.enrol_next(clock.now()):
    pass
"""


def main(size: str, most_sends: str) -> None:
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
    sends = min(people, int(most_sends))
    first = campaign.deliveries.earliest("pk").pk
    rest = campaign.deliveries.filter(pk__gte=first + sends)
    if rest.update(due_at=clock.now() + timedelta(days=1)):
        _settle_tables()
    sent = threading.Event()
    threading.Thread(target=_stand_in_for_webhooks, args=[sent], daemon=True).start()
    with ThreadPoolExecutor(WORKERS) as pool:
        seconds, megabytes = zip(*pool.map(measure, ["work"] * WORKERS), strict=True)
    report(f"Send to {sends:,}", Cost(max(seconds), max(megabytes)), sends)
    sent.set()
    if not len({request.to for request in bench.sandbox.taken}) == len(bench.ticks()) == sends:
        raise RuntimeError("Not everyone was sent exactly one message.")
    _make_up_attempts(campaign, rest)
    report("Export", measure("campaign", "export", campaign.slug))

    _make_up_messages(campaign.number)
    _make_up_results()
    pages.time_all(campaign, bench.draft(tag, "next"))


def _stand_in_for_webhooks(sent: threading.Event) -> None:
    """No statuses come in this part, and sending would hold for want of them."""
    while not sent.wait(30):
        Number.objects.update(unheard=0, unheard_since=None)
        connection.close()


def _make_up_attempts(campaign: Campaign, unsent: QuerySet[Delivery]) -> None:
    now = clock.now()
    same = (campaign.pk, campaign.number_id, campaign.template_id, "first", now, True, "new", "IN")
    fields = (
        "campaign",
        "number",
        "template",
        "kind",
        "started_at",
        "marketing",
        "tier",
        "country",
    )
    with transaction.atomic():
        for rows in chunks(list(unsent.values_list("pk", "contact")), 20_000):
            insert_rows(
                Attempt,
                ("delivery", "contact", "state", *fields),
                ((*row, "accepted", *same) for row in rows),
            )
        unsent.update(outcome="accepted", due_at=None, sent_at=now, requests=1, marketing=True)


def _make_up_messages(number: Number) -> None:
    """Everyone has written once, a second apart. One in ten still waits for an answer."""
    now, same = clock.now(), (number.pk, "text", "Is it in stock?", "nothing")
    fields = ("message_id", "contact", "address", "at", "handled_at")
    for rows in chunks(read_rows(Contact.objects.all(), ["pk", "phone"], 20_000), 20_000):
        with transaction.atomic():
            insert_rows(
                Reply,
                (*fields, "number", "kind", "text", "action"),
                (
                    (
                        f"wamid.{pk}",
                        pk,
                        phone,
                        now - timedelta(seconds=pk),
                        now if pk % 10 else None,
                        *same,
                    )
                    for pk, phone in rows
                ),
            )


def _make_up_results() -> None:
    """Of each hundred: 60 read, 31 more delivered, 7 withheld, one undeliverable and one failed."""
    now = clock.now()
    shares = [
        ((0, 59), "delivered", "delivered", None),
        ((60, 90), "delivered", "delivered", None),
        ((91, 97), "retry_scheduled", "withheld", 131049),
        ((98, 98), "undeliverable", "undeliverable", 131026),
        ((99, 99), "failed", "failed", 132012),
    ]
    for span, outcome, state, code in shares:
        both = {"error_code": code, "delivered_at": None if code else now}
        both["read_at"] = now if span[0] == 0 else None
        Attempt.objects.alias(lot=Mod("contact_id", 100)).filter(lot__range=span).update(
            state=state, failed_at=now if code else None, **both
        )
        Delivery.objects.alias(lot=Mod("contact_id", 100)).filter(lot__range=span).update(
            outcome=outcome,
            billable=not code,
            withheld_at=now if state == "withheld" else None,
            due_at=F("sent_at") + timedelta(days=1) if state == "withheld" else None,
            **both,
        )
    readers = Contact.everyone.alias(lot=Mod("pk", 100)).filter(lot__lt=60)
    readers.update(last_read_at=now, last_engaged_at=now)
    _settle_tables()


def _settle_tables() -> None:
    """What autovacuum would soon do, after the benchmark's own sweeping updates."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")
