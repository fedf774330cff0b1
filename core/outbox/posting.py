"""Signs and posts events, on threads that never touch the database.

It uses `http.client`, which follows no redirect and reads no proxy from the environment. Either
would lead to an address that we have not checked.
"""

import socket
import ssl
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse
from threading import Thread
from typing import Any, NamedTuple
from zlib import crc32

from django.conf import settings
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from standardwebhooks import Webhook
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from core.outbox import addresses
from core.outbox.retries import LONGEST_RETRY_AFTER, Answer
from core.refusals import Refusal

LANES = 8
# Seconds. No request starts later than this into a turn, so what was checked for it is still true.
STARTING = 2.0
TIMEOUT = 15.0
CONNECT_TIMEOUT = 5.0
MOST_READ = 64 * 1024
TIMED_OUT = Answer(error="No answer in time.")


class Post(NamedTuple):
    webhook_id: str
    subject: str
    body: str


class PostingThread(Thread):
    """A turn: posts some of one endpoint's events, and ends on time whatever the receiver does.

    Afterwards `answers` has those that were tried, by their id.
    """

    def __init__(self, url: str, secrets: Sequence[str], posts: Sequence[Post]) -> None:
        super().__init__(daemon=True)
        self.answers: dict[str, Answer] = {}
        # Events about one subject share a lane, and so keep their order.
        shares: dict[int, list[Post]] = {}
        for post in posts:
            shares.setdefault(crc32(post.subject.encode()) % LANES, []).append(post)
        self._lanes = [_Lane(url, secrets, share) for share in shares.values()]

    def run(self) -> None:
        for lane in self._lanes:
            lane.start()
        deadline = time.monotonic() + STARTING + TIMEOUT
        for lane in self._lanes:
            lane.join(max(0, deadline - time.monotonic()))
            self.answers |= lane.answers
            lane.cut_off()


class _Lane(Thread):
    """Posts one event after another over one connection."""

    def __init__(self, url: str, secrets: Sequence[str], posts: Sequence[Post]) -> None:
        super().__init__(daemon=True)
        self._url, self._posts = url, posts
        self._signers = [Webhook(secret) for secret in secrets]
        self._connection: _Connection | None = None
        self.answers: dict[str, Answer] = {}

    def run(self) -> None:
        last_start = time.monotonic() + STARTING
        try:
            self._connection = _Connection(self._url, settings.WEBHOOKS_ALLOW_PRIVATE)
        except Refusal as refusal:
            self.answers[self._posts[0].webhook_id] = Answer(error=str(refusal))
            return
        with closing(self._connection) as connection:
            for post in self._posts:
                self.answers[post.webhook_id] = TIMED_OUT  # It stands if the lane is cut off.
                self.answers[post.webhook_id] = answer = connection.post(post, self._sign(post))
                connection.skip_body()
                if answer.means_slow_down or time.monotonic() > last_start:
                    return

    def cut_off(self) -> None:
        if self._connection:
            self._connection.cut_off()

    def _sign(self, post: Post) -> dict[str, str]:
        now = datetime.now(UTC)  # The receiver compares it with its own clock, not the demo's.
        signatures = (signer.sign(post.webhook_id, now, post.body) for signer in self._signers)
        return {
            "content-type": "application/json",
            "user-agent": "Reprise",
            "webhook-id": post.webhook_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signatures),
        }


class _Connection(HTTPConnection):
    """Connects only to an address that it has just checked."""

    def __init__(self, url: str, allow_private: bool) -> None:
        self._target = addresses.parse(url, allow_private=allow_private)
        self._allow_private, self._is_cut_off = allow_private, False
        # A second handle on the socket, since TLS takes the first over.
        self._handle: socket.socket | None = None
        self._response: HTTPResponse | None = None
        self.default_port = addresses.PORTS["https" if self._target.is_secure else "http"]
        super().__init__(self._target.host, self._target.port)

    def post(self, post: Post, headers: dict[str, str]) -> Answer:
        self._response = None
        try:
            self.request("POST", self._target.path, post.body.encode(), headers)
            self._response = response = self.getresponse()
        except Refusal as refusal:
            return Answer(error=str(refusal))
        except TimeoutError:
            return TIMED_OUT
        except OSError as error:
            return Answer(error=f"The connection failed: {error.strerror or 'it was closed'}.")
        except (HTTPException, ValueError):
            return Answer(error="The answer was not HTTP.")
        answer = Answer(response.status)
        if answer.succeeded:
            return answer
        return answer._replace(retry_after=_retry_after(response.getheader("Retry-After", "0")))

    def skip_body(self) -> None:
        """A short one is read, so that the connection can be used again. It changes nothing."""
        if response := self._response:
            with closing(response), suppress(OSError, HTTPException, ValueError):
                if not response.will_close:
                    response.read(MOST_READ)
                    if response.isclosed():
                        return
        self.close()

    def connect(self) -> None:
        *others, last = addresses.resolve(self._target, allow_private=self._allow_private)
        for family, address in others:
            with suppress(OSError):
                return self._connect_to(family, address)
        return self._connect_to(*last)

    def _connect_to(self, family: int, address: Any) -> None:
        self._release()
        self._handle = handle = socket.socket(family)
        if self._is_cut_off:
            raise TimeoutError
        handle.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        handle.settimeout(CONNECT_TIMEOUT)
        handle.connect(address)
        handle.settimeout(TIMEOUT)
        sock = handle.dup()
        if self._target.is_secure:
            sock = _tls().wrap_socket(sock, server_hostname=self.host)
        self.sock = sock

    def cut_off(self) -> None:
        """From another thread. A socket's timeout never fires on a receiver that drips bytes."""
        self._is_cut_off = True
        if handle := self._handle:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        super().close()
        self._release()

    def _release(self) -> None:
        if self._handle:
            self._handle.close()


def _retry_after(header: str) -> timedelta:
    try:
        seconds = Retry().parse_retry_after(header)
    except (InvalidHeader, ValueError, OverflowError):
        seconds = 0
    return timedelta(seconds=min(seconds, LONGEST_RETRY_AFTER.total_seconds()))


@cache
def _tls() -> ssl.SSLContext:
    """It trusts the system's authorities, and those that `requests` brings."""
    context = ssl.create_default_context()
    context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    return context
