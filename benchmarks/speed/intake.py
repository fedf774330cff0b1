"""Taking webhooks in, beside a plain Django view in the same server."""

import asyncio
import time

from benchmarks.speed.bench import PORT, Bench, measure, say, serving
from deliveries.models import Webhook

CONNECTIONS = 16
SECONDS = 8


def main() -> None:
    bench = Bench(statuses=["delivered"])
    bench.launch(1)
    measure("work")
    [webhook] = bench.sandbox.take_webhooks()
    headers = {**webhook.headers, "Host": "127.0.0.1", "Content-Length": len(webhook.body)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())

    rates = {}
    with serving("--no-worker"):
        for path in ("/plain/", webhook.path):
            request = f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode() + webhook.body
            began, before = time.monotonic(), Webhook.objects.count()
            answered = asyncio.run(_flood(request))
            rates[path] = answered / (time.monotonic() - began)
            if Webhook.objects.count() - before != answered:
                raise RuntimeError("A webhook that got a 200 was not stored.")
    plain, ours = rates.values()
    say("A plain view that checks and inserts", f"{plain:,.0f}/s")
    say("Reprise", f"{ours:,.0f}/s: {ours / plain:.1f} times")


async def _flood(request: bytes) -> int:
    until = time.monotonic() + SECONDS
    return sum(await asyncio.gather(*(_post_until(request, until) for _ in range(CONNECTIONS))))


async def _post_until(request: bytes, until: float) -> int:
    reader, writer = await asyncio.open_connection("127.0.0.1", PORT)
    count = 0
    while time.monotonic() < until:
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if not head.startswith(b"http/1.1 200"):
            raise RuntimeError(head.decode())
        await reader.readuntil(b"0\r\n\r\n" if b"chunked" in head else b"OK")
        count += 1
    writer.close()
    return count
