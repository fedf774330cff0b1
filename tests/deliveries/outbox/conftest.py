import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

from deliveries.outbox import endpoints
from tests.fixtures.shop import STAFF


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body)
        self.server.requests.append(request)
        with suppress(OSError):
            self.server.answer(self)

    def reply(self, status, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": 0, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *args):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.connections, self.status = [], 0, 200
        self.answer = lambda handler: handler.reply(self.status)
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"

    def server_bind(self):
        # Without its parent's look-up of this host's name.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request, address):
        self.connections += 1
        return True

    def subscribe(self, *types):
        self.endpoint, self.secret = endpoints.add(STAFF, self.url, types or endpoints.TYPES)
        return self

    def events(self, type=None):
        """What came, each verified as a real receiver would."""
        events = [Webhook(self.secret).verify(one.body, one.headers) for one in self.requests]
        return [event for event in events if type in (None, event["type"])]

    def data(self, type=None):
        return [event["data"] for event in self.events(type)]

    @property
    def types(self):
        return sorted(json.loads(request.body)["type"] for request in self.requests)

    @property
    def ids(self):
        return [request.headers["webhook-id"] for request in self.requests]


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The names that lead to loopback. No other is found, and none is asked of a real resolver."""
    known = {"127.0.0.1", "localhost"}

    def getaddrinfo(host, port, *args, **kwargs):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


@pytest.fixture
def new_receiver(db, settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    started = []

    def new_receiver():
        started.append(receiver := Receiver())
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        return receiver

    yield new_receiver
    for receiver in started:
        receiver.released.set()
        receiver.shutdown()
        receiver.server_close()


@pytest.fixture
def receiver(new_receiver):
    return new_receiver()
