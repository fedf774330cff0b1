"""Sending while people write, and what their messages cost: one to a body, and 25,000 in one."""

import json
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import requests
from django.conf import settings

from benchmarks.speed.bench import Bench, say, serving, wait_until
from deliveries.inbox import applying, intake
from deliveries.models import Reply, Webhook
from deliveries.runs import stops
from whatsapp import webhooks

RATE, REPLIES, SECONDS = 80, 60, 15
# One reply in this many is a STOP, from someone near the end of the queue.
STOP_EVERY = 10
SMALL, LARGE = 1000, 25_000
# A send that was claimed before its STOP was stored may start this much later.
IN_FLIGHT = 1.0


def main() -> None:
    bench = Bench()
    secret, ids = bench.sandbox.number.webhook_secret, count()

    def body(text: str, phones: Iterable[str]) -> bytes:
        content = {"timestamp": str(int(time.time())), "type": "text", "text": {"body": text}}
        value = {
            "metadata": {"phone_number_id": bench.sandbox.number.phone_number_id},
            "messages": [{"id": f"wamid.{next(ids)}", "from": p[1:], **content} for p in phones],
        }
        return json.dumps(
            {"entry": [{"changes": [{"field": "messages", "value": value}]}]}
        ).encode()

    def cost(label: str, messages: int, bodies: list[bytes]) -> None:
        signers, before, longest = intake.signers(), Reply.objects.count(), 0.0
        for raw in bodies:
            signature = {"HTTP_X_HUB_SIGNATURE_256": "sha256=" + webhooks.sign(raw, secret)}
            intake.receive("meta", raw, signature, signers)
        began = last = time.process_time()
        while applying.apply_batch() | stops.follow_ledger():
            longest, last = max(longest, time.process_time() - last), time.process_time()
        if Reply.objects.count() - before != messages:
            raise RuntimeError("A message was lost.")
        each = (last - began) / messages
        say(label, f"{each * 1000:.2f} ms of processor time each; longest step {longest:.2f} s")

    sale = bench.launch(RATE * SECONDS, RATE)
    stopped_at: dict[str, float] = {}

    def write(phone: str, is_stop: bool) -> None:
        raw = body("STOP" if is_stop else "Thanks", [phone])
        headers = {"X-Hub-Signature-256": "sha256=" + webhooks.sign(raw, secret)}
        url = f"{settings.PUBLIC_URL}/webhooks/meta/"
        requests.post(url, raw, headers=headers, timeout=60).raise_for_status()
        if is_stop:
            stopped_at[phone] = time.monotonic()

    posts = []
    with serving(), ThreadPoolExecutor(16) as pool:
        bench.wait_for_sends(RATE)
        queue = sale.deliveries.order_by("due_at", "rank", "pk")
        phones = [str(phone) for phone in queue.values_list("contact__phone", flat=True)]
        began, sent = time.monotonic(), bench.sandbox.requests
        for n in range(REPLIES * (SECONDS - 3)):
            time.sleep(max(0, began + n / REPLIES - time.monotonic()))
            is_stop = n % STOP_EVERY == 0
            phone = phones.pop() if is_stop else sent[n % len(sent)].to
            posts.append(pool.submit(write, phone, is_stop))
        for post in posts:
            post.result()
        ended = time.monotonic()
        wait_until(lambda: not (Webhook.objects.exists() or queue.exclude(due_at=None).exists()))
    offers = [request for request in sent if request.template]
    if any(one.tick > stopped_at.get(one.to, one.tick) + IN_FLIGHT for one in offers):
        raise RuntimeError("A send overtook a STOP.")
    rate = sum(began <= tick < ended for tick in bench.ticks()) / (ended - began)
    heard = REPLIES * (SECONDS - 3) / (ended - began)
    say(f"Set to {RATE}, with {heard:.0f} replies a second", f"{rate:.0f}/s: {rate / RATE:.0%}")

    cost("Replies, one to a body", SMALL, [body("Thanks", [p]) for p in phones[:SMALL]])
    cost("STOPs, one to a body", SMALL, [body("STOP", [p]) for p in phones[:SMALL]])
    strangers = (f"+9198{n:08}" for n in range(LARGE))
    cost(f"{LARGE:,} STOPs in one body", LARGE, [body("STOP", strangers)])
