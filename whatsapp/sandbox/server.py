"""The sandbox's HTTP server, on loopback only.

It and the client in `webhook_sender` are our own because the benchmark shares its processors with
the product. For one send and its three webhooks they measured 0.23 ms of processor time, against
0.66 ms for the standard library's and 0.63 ms for aiohttp's: at 1,000 a second, 0.4 of a core more.
"""

import asyncio
import json
import logging
import socket
import struct
import threading
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from http.client import responses
from typing import NamedTuple, cast

logger = logging.getLogger(__name__)

LONGEST_HEAD = 64 * 1024
LONGEST_BODY = 101 * 2**20  # A document, and the form around it.


class Call(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]  # By lower-case name.
    body: bytes


@dataclass(slots=True)
class Response:
    status: int
    body: bytes
    content_type: str = "application/json"
    delay: float = 0
    retry_after: int | None = None
    reset: bool = False  # Drop the connection instead.
    first: Callable[[], Awaitable[None]] | None = None  # Awaited before anything is written.

    @classmethod
    def of(cls, document: object, status: int = 200) -> "Response":
        return cls(status, json.dumps(document).encode())


Handler = Callable[[Call], Response]


class Server:
    """Serves in a thread of its own, whose event loop also runs `background`."""

    def __init__(
        self, port: int, handle: Handler, background: Callable[[], Coroutine[None, None, None]]
    ) -> None:
        # Bound here, so that a port in use raises in the caller's thread.
        listener = socket.create_server(("127.0.0.1", port), backlog=2048)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = listener.getsockname()[1]
        self._loop, self._stopping = asyncio.new_event_loop(), asyncio.Event()

        async def serve() -> None:
            connections: set[Connection] = set()
            server = await self._loop.create_server(
                lambda: Connection(handle, connections), sock=listener, backlog=2048
            )
            task = asyncio.create_task(background())
            await self._stopping.wait()
            server.close()
            for connection in list(connections):
                connection.transport.abort()
            task.cancel()

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(serve())

        self._thread = threading.Thread(target=run, name="sandbox", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()


class Connection(asyncio.Protocol):
    def __init__(self, handle: Handler, connections: set["Connection"]) -> None:
        self._handle = handle
        self._connections = connections
        self._buffer = bytearray()
        self._closing = False
        self._waiting: asyncio.Task[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.discard(self)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        try:
            call = self._take_call()
        except ValueError as error:
            self._closing = True
            self._write(Response.of({"error": str(error)}, 400))
            return
        if call is None:
            return
        self._closing = call.headers.get("connection", "").lower() == "close"
        try:
            answer = self._handle(call)
        except Exception:
            logger.exception("The sandbox failed to handle a request")
            answer = Response.of({"error": "The sandbox failed. See its log."}, 500)
        if answer.first:
            self._waiting = asyncio.create_task(self._write_after(answer.first, answer))
        elif answer.delay:
            asyncio.get_running_loop().call_later(answer.delay, self._write, answer)
        else:
            self._write(answer)

    def _take_call(self) -> Call | None:
        end = self._buffer.find(b"\r\n\r\n", 0, LONGEST_HEAD)
        if end < 0:
            if len(self._buffer) >= LONGEST_HEAD:
                raise ValueError("The headers are too long.")
            return None
        start, headers = read_head(bytes(self._buffer[:end]))
        length = int(headers.get("content-length", 0))
        if "transfer-encoding" in headers or not 0 <= length <= LONGEST_BODY:
            raise ValueError("The body needs a Content-Length, of at most 101 MB.")
        if len(self._buffer) < end + 4 + length:
            return None
        method, target, _ = start.split(" ")
        body = bytes(self._buffer[end + 4 : end + 4 + length])
        del self._buffer[: end + 4 + length]
        return Call(method, target, headers, body)

    async def _write_after(self, first: Callable[[], Awaitable[None]], answer: Response) -> None:
        try:
            await first()
        except Exception:
            logger.exception("A script's call failed")
        await asyncio.sleep(answer.delay)
        self._write(answer)

    def _write(self, answer: Response) -> None:
        if self.transport.is_closing():
            return
        if answer.reset:
            # Closing with no lingering sends a TCP reset.
            raw = self.transport.get_extra_info("socket")
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.transport.abort()
            return
        wait = "" if answer.retry_after is None else f"Retry-After: {answer.retry_after}\r\n"
        head = (
            f"HTTP/1.1 {answer.status} {responses.get(answer.status, 'Unknown')}\r\n{wait}"
            f"Content-Type: {answer.content_type}\r\nContent-Length: {len(answer.body)}\r\n\r\n"
        )
        self.transport.write(head.encode() + answer.body)
        if self._closing:
            self.transport.close()


def read_head(head: bytes) -> tuple[str, dict[str, str]]:
    """The first line, and the headers by lower-case name."""
    start, *lines = head.decode("latin-1").rstrip().split("\r\n")
    pairs = (line.partition(":") for line in lines)
    return start, {name.lower(): value.strip() for name, _, value in pairs}
