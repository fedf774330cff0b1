"""Connections to a provider: pooled, never retried, and honest about whether a request left."""

import ipaddress
import os
import ssl
import time
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError

POOL_SIZE = 400
# A send on a connection that the far end has forgotten gets no answer and becomes `unknown`,
# so an idle connection is dropped before servers and firewalls usually drop theirs.
IDLE_SECONDS = 30
# An upload may take as long as it needs, but not stand still for longer than this.
UPLOAD_SECONDS = 60
_BLOCK = 64 * 1024


class NotConnected(Exception):
    """Connecting failed, so no byte of the request was written."""


class _Connection(HTTPConnection):
    _used_at = 0.0
    _unsent: list[bytes] | None = None

    def connect(self) -> None:
        # urllib3 reports a failed TLS handshake and a failed read alike. Only here can we tell.
        try:
            super().connect()
        except (OSError, HTTPError, HTTPException, ValueError) as error:
            cause = error.__cause__ or error
            raise NotConnected(getattr(cause, "strerror", None) or str(cause)) from error

    def request(self, *args: Any, **kwargs: Any) -> None:
        """Writes head and body at once. Among hundreds of threads, each system call is dear."""
        pieces: list[bytes] = []
        self._unsent = pieces
        try:
            super().request(*args, **kwargs)
        finally:
            self._unsent = None
        data = memoryview(b"".join(pieces))
        self.send(data[:_BLOCK])
        for start in range(_BLOCK, len(data), _BLOCK):
            # urllib3 would allow the whole body only the time that it allows for connecting.
            self.sock.settimeout(UPLOAD_SECONDS)
            self.send(data[start : start + _BLOCK])

    def send(self, data: Any) -> None:
        if self._unsent is None:
            super().send(data)
        else:
            self._unsent.append(data)

    def getresponse(self) -> Any:
        self._used_at = time.monotonic()
        return super().getresponse()

    @property
    def is_connected(self) -> bool:
        return time.monotonic() - self._used_at < IDLE_SECONDS and super().is_connected


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Adapter(HTTPAdapter):
    """Gives every connection the same TLS context, as each one costs most of a megabyte."""

    def build_connection_pool_key_attributes(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        host, options = super().build_connection_pool_key_attributes(request, *args, **kwargs)
        if host["scheme"] == "https":
            options["ssl_context"] = _tls_context(_trusted_certificates())
        return host, options

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies. Naming its file here would reload it per connection."""


def open_session(url: str) -> tuple[requests.Session, HTTPConnectionPool]:
    """A session for the address, and the pool beneath it. The environment is read once, here."""
    session = requests.Session()
    session.trust_env = False
    # With none in the environment, Python asks macOS for its own, which crashes a forked process.
    if getproxies_environment() and not is_loopback(urlsplit(url).hostname or ""):
        session.proxies = requests.utils.get_environ_proxies(url)
    adapter = _Adapter(pool_maxsize=POOL_SIZE, max_retries=0)
    session.mount("https://", adapter)
    session.mount("http://", adapter)
    try:
        request = requests.Request("POST", url).prepare()
        found = adapter.get_connection_with_tls_context(request, True, session.proxies)
    except (OSError, ValueError) as error:
        # The error's own words may quote a proxy's password.
        raise NotConnected(
            f"The API address, HTTPS_PROXY or REQUESTS_CA_BUNDLE is wrong ({type(error).__name__})."
        ) from None
    pool = cast(HTTPConnectionPool, found)
    pool.ConnectionCls = cast(Any, _SecureConnection if pool.scheme == "https" else _Connection)
    return session, pool


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _trusted_certificates() -> str:
    chosen = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    return chosen or requests.utils.DEFAULT_CA_BUNDLE_PATH


@cache
def _tls_context(certificates: str) -> ssl.SSLContext:
    if Path(certificates).is_dir():
        return ssl.create_default_context(capath=certificates)
    return ssl.create_default_context(cafile=certificates)
