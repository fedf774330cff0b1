"""Posts the queue to the webhook address, over kept connections, until each gets a 200."""

import asyncio
from collections import Counter
from urllib.parse import urlsplit

from whatsapp.sandbox.server import read_head
from whatsapp.sandbox.simulation import Simulation
from whatsapp.sandbox.webhook_queue import SignedWebhook
from whatsapp.transport import is_loopback

TICK = 0.02  # How often the clock is read, since it may jump.
ANSWER_SECONDS = 10
LONGEST_PAUSE = 2


class WebhookSender:
    def __init__(self, simulation: Simulation, connections: int) -> None:
        self._simulation, self._queue, self._lock = simulation, simulation.webhooks, simulation.lock
        self._connections = connections
        self.url: str | None = None
        self.answers: Counter[int] = Counter()  # By HTTP status; 0 for no answer.

    def post_to(self, url: str | None) -> None:
        parts = urlsplit(url or "http://localhost")
        if parts.scheme != "http" or not is_loopback(parts.hostname or "") or parts.port == 0:
            raise ValueError("The sandbox posts only to this machine, as in http://127.0.0.1:8000.")
        self.url = url

    def backlog(self) -> int:
        with self._lock:
            self._simulation.catch_up()
            return len(self._queue.due) + len(self._queue.in_flight)

    async def run(self) -> None:
        wake = asyncio.Event()
        async with asyncio.TaskGroup() as group:
            for _ in range(self._connections):
                group.create_task(self._post_forever(wake))
            while True:
                if self.url and self.backlog():
                    wake.set()
                await asyncio.sleep(TICK)

    async def until_answered(self, message_id: str) -> None:
        """Returns once no webhook about the message is still to be posted."""
        while self.url:
            with self._lock:
                self._simulation.catch_up()
                waiting = self._queue.unanswered()
            if all(notice.part.get("id") != message_id for notice in waiting):
                return
            await asyncio.sleep(TICK)

    async def _post_forever(self, wake: asyncio.Event) -> None:
        connection, failures, webhook = _KeptConnection(), 0, None
        try:
            while True:
                with self._lock:
                    url = self.url
                    webhook = self._queue.pop() if url else None
                    if webhook:
                        self._queue.in_flight[id(webhook)] = webhook
                if not (url and webhook):
                    wake.clear()
                    await wake.wait()
                    continue
                status = await connection.post(url, webhook)
                with self._lock:
                    self.answers[status] += 1
                    del self._queue.in_flight[id(webhook)]
                    if status != 200:
                        self._queue.due.extend(webhook.notices)
                failures = 0 if status == 200 else min(failures + 1, 10)
                if failures:
                    await asyncio.sleep(min(TICK * 2**failures, LONGEST_PAUSE))
        finally:
            connection.close()
            with self._lock:  # What was on its way goes again if the sandbox is started again.
                if webhook and self._queue.in_flight.pop(id(webhook), None):
                    self._queue.due.extend(webhook.notices)


class _KeptConnection:
    def __init__(self) -> None:
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._url = ""

    async def post(self, url: str, webhook: SignedWebhook) -> int:
        if url != self._url or (self._streams and self._streams[0].at_eof()):
            self.close()
        self._url = url
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await self._exchange(url, webhook)
        except (OSError, EOFError, ValueError, IndexError, asyncio.LimitOverrunError):
            self.close()
            return 0

    async def _exchange(self, url: str, webhook: SignedWebhook) -> int:
        parts = urlsplit(url)
        if self._streams is None:
            self._streams = await asyncio.open_connection(parts.hostname, parts.port or 80)
        reader, writer = self._streams
        path = parts.path if parts.path.strip("/") else webhook.path
        own = "".join(f"{name}: {value}\r\n" for name, value in webhook.headers.items())
        head = (
            f"POST {path} HTTP/1.1\r\nHost: {parts.netloc}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(webhook.body)}\r\n{own}\r\n"
        )
        writer.write(head.encode() + webhook.body)
        start, headers = await read_head(reader)
        reusable = start.startswith("HTTP/1.1") and headers.get("connection") != "close"
        if "content-length" in headers:
            await reader.readexactly(int(headers["content-length"]))
        elif headers.get("transfer-encoding") == "chunked":
            while size := int(await reader.readline(), 16):
                await reader.readexactly(size + 2)
            await reader.readline()
        else:
            reusable = False
        if not reusable:
            self.close()
        return int(start.split(" ")[1])

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
