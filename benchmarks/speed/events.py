"""The shop's events through `serve`: how soon one is acted on, and how many are taken a second."""

import time
from statistics import median

import requests
from django.conf import settings

from benchmarks.speed import seed
from benchmarks.speed.bench import ACTOR, Bench, say, serving, wait_until
from benchmarks.speed.copies import phone
from benchmarks.speed.processor import spent
from config.api import keys
from config.api.models import KeyScope
from config.api.values import MOST_PEOPLE

BROADCAST = 100_000
SINGLE, IN_BULK = 20, 10_000
# One event in this many is an order, which cancels that person's cart.
ORDER_EVERY = 4


def main() -> None:
    bench = Bench(statuses=["sent", "delivered", "read"])
    bench.import_people(SINGLE + 2 * IN_BULK)
    tag, _ = bench.import_people(BROADCAST)
    seed.start_carts()
    shop = requests.Session()
    shop.headers["Authorization"] = f"Bearer {keys.issue(ACTOR, 'Shop', [KeyScope.EVENTS])[1]}"

    def post(path: str, body: object) -> requests.Response:
        response = shop.post(f"{settings.PUBLIC_URL}/api/v1/{path}", json=body, timeout=60)
        response.raise_for_status()
        return response

    def post_in_bulk(first: int) -> float:
        began = time.monotonic()
        for start in range(first, first + IN_BULK, MOST_PEOPLE):
            events = [_event(n, n % ORDER_EVERY == 1) for n in range(start, start + MOST_PEOPLE)]
            if post("events/bulk", {"events": events}).json()["created"] != len(events):
                raise RuntimeError("An event was not taken.")
        return IN_BULK / (time.monotonic() - began)

    bench.sandbox.post_to(settings.PUBLIC_URL)
    with serving():
        bench.start(tag, rate=1000)
        posted = {}
        for n in range(SINGLE):  # From the launch on, so that some meet the enrolling.
            time.sleep(1)
            posted[phone(n)] = time.monotonic()
            post("events", _event(n))

        def waits() -> list[float]:
            sent = bench.sandbox.requests
            return [one.tick - posted[one.to] for one in sent if one.to in posted]

        wait_until(lambda: len(waits()) == SINGLE)
        say(
            f"From event to send, beside a broadcast at {bench.rate():,.0f}/s",
            f"median {median(waits()):.1f} s, longest {max(waits()):.1f} s",
        )
        say("In bulk, beside that broadcast", f"{post_in_bulk(SINGLE):,.0f}/s")
        bench.sandbox.post_to(None)
    with serving("--no-worker"):
        before = spent()
        rate = post_in_bulk(SINGLE + IN_BULK)
        each = (spent() - before) / IN_BULK
        say("In bulk, alone", f"{rate:,.0f}/s, {each * 1e6:,.0f} µs of processor time each")


def _event(n: int, is_order: bool = False) -> dict[str, object]:
    return {
        "idempotency_key": f"event-{n}",
        "name": seed.ORDERED if is_order else seed.CART_LEFT,
        "phone": phone(n - is_order),
        "values": {"item": "Blue kurta", "amount": 1499},
        "link": f"https://shop.example/cart/{n}",
    }
