"""Runs the sandbox's event loop in a thread of its own, on loopback only."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Callable, Coroutine

from whatsapp.sandbox.server import Call, Connection, Response


class Listener:
    def __init__(
        self,
        port: int,
        handle: Callable[[Call], Response],
        background: Callable[[], Coroutine[None, None, None]],
    ) -> None:
        # Bound here, so that a port in use raises in the caller's thread.
        self._socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        self._handle = handle
        self._loop = asyncio.new_event_loop()
        self._background = background
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="sandbox", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        connections: set[Connection] = set()
        server = await self._loop.create_server(
            lambda: Connection(self._handle, connections), sock=self._socket, backlog=2048
        )
        background = asyncio.create_task(self._background())
        await self._stopping.wait()
        server.close()
        for connection in list(connections):
            connection.transport.abort()
        background.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await background
