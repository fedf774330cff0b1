"""The sandbox's HTTP server, on loopback only.

It and the client in `webhook_sender` are our own because the benchmark shares its processors with
the product. For one send and its three webhooks they measured 0.25 ms of processor time, against
0.65 ms for the standard library's and 0.7 ms for aiohttp's: at 1,000 a second, 0.4 of a core more.
"""

import asyncio
import json
import logging
import socket
import struct
import threading
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from http.client import responses
from typing import NamedTuple

logger = logging.getLogger(__name__)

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

    def encode(self) -> bytes:
        wait = "" if self.retry_after is None else f"Retry-After: {self.retry_after}\r\n"
        return (
            f"HTTP/1.1 {self.status} {responses.get(self.status, 'Unknown')}\r\n{wait}"
            f"Content-Type: {self.content_type}\r\nContent-Length: {len(self.body)}\r\n\r\n"
        ).encode() + self.body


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
            converse = partial(_converse, handle)
            server = await asyncio.start_server(converse, sock=listener, backlog=2048)
            task = asyncio.create_task(background())
            await self._stopping.wait()
            server.close()
            task.cancel()  # The runner cancels the conversations.

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(serve())

        self._thread = threading.Thread(target=run, name="sandbox", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()


async def _converse(handle: Handler, reader: StreamReader, writer: StreamWriter) -> None:
    """Answers one connection's requests, until either end closes it."""
    try:
        while True:
            call = await _read_call(reader)
            answer = await _answer(handle, call)
            if answer.reset:
                # Closing with no lingering sends a TCP reset.
                raw = writer.get_extra_info("socket")
                raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                return
            writer.write(answer.encode())
            if call.headers.get("connection", "").lower() == "close":
                return
    except (ValueError, asyncio.LimitOverrunError) as error:
        writer.write(Response.of({"error": str(error)}, 400).encode())
    except (OSError, EOFError, asyncio.CancelledError):
        writer.transport.abort()
    finally:
        writer.close()


async def _read_call(reader: StreamReader) -> Call:
    start, headers = await read_head(reader)
    length = int(headers.get("content-length", 0))
    if "transfer-encoding" in headers or not 0 <= length <= LONGEST_BODY:
        raise ValueError("The body needs a Content-Length, of at most 101 MB.")
    method, target, _ = start.split(" ")
    return Call(method, target, headers, await reader.readexactly(length))


async def _answer(handle: Handler, call: Call) -> Response:
    answer = None
    try:
        answer = handle(call)
        if answer.first:
            await answer.first()
    except Exception:
        logger.exception("The sandbox, or a script's call, failed")
    if answer and answer.delay:
        await asyncio.sleep(answer.delay)
    return answer or Response.of({"error": "The sandbox failed. See its log."}, 500)


async def read_head(reader: StreamReader) -> tuple[str, dict[str, str]]:
    """The first line, and the headers by lower-case name."""
    head = await reader.readuntil(b"\r\n\r\n")
    start, *lines = head.decode("latin-1").rstrip().split("\r\n")
    pairs = (line.partition(":") for line in lines)
    return start, {name.lower(): value.strip() for name, _, value in pairs}
