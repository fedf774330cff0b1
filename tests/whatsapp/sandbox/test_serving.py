import re
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests

from tests.whatsapp.sending import ASHA, send, template
from whatsapp import payloads, webhooks
from whatsapp.client import Account, Client

ROOT = Path(__file__).parents[3]
COMMAND = [sys.executable, "-m", "whatsapp.sandbox"]


class Site(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.refusals.pop() if self.server.refusals else 200
        signature = self.headers["X-Hub-Signature-256"]
        if status == 200 and webhooks.verify("meta", body, signature, "sandbox-secret"):
            self.server.heard += [(self.path, e.status) for e in webhooks.parse("meta", body)]
        if status:
            self.wfile.write(f"HTTP/1.1 {status} X\r\n".encode() + self.server.ending)
        self.close_connection = not status or self.server.ending == b"\r\n"


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.heard, server.refusals, server.ending = [], [], b"Content-Length: 2\r\n\r\nok"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.fixture
def http():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.mark.parametrize(
    "ending",
    [
        b"Content-Length: 2\r\n\r\nok",
        b"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
        b"\r\n",
    ],
)
def test_signed_webhooks_are_posted_until_each_gets_a_200(sandbox, site, ending):
    site.ending, site.refusals = ending, [500, None, 403]
    sandbox.post_to(site.url)
    for _ in range(5):
        send(sandbox)
    sandbox.wait_for_webhooks()
    path = "/webhooks/meta/"
    assert sorted(site.heard) == [(path, "delivered")] * 5 + [(path, "sent")] * 5
    assert sandbox.counts()["webhook_answers"] == {200: 10, 500: 1, 403: 1, 0: 1}


def test_a_webhook_can_beat_the_response(sandbox, site):
    sandbox.post_to(f"{site.url}/hook")
    sandbox.script(fail=131049, early=True)
    send(sandbox)
    assert site.heard == [("/hook", "failed")]


def test_waiting_for_held_webhooks_says_so(sandbox):
    send(sandbox)
    with pytest.raises(ValueError, match="being held"):
        sandbox.wait_for_webhooks()


def test_webhooks_go_only_to_this_machine(sandbox):
    with pytest.raises(ValueError, match="only to this machine"):
        sandbox.post_to("http://shop.example")


def test_a_request_that_is_not_http_gets_a_400(sandbox):
    with socket.create_connection(("127.0.0.1", sandbox.port)) as connection:
        connection.sendall(b"hello\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_it_is_steered_and_inspected_over_http(sandbox, http):
    control = f"{sandbox.url}/sandbox/"
    http.post(control + "script", json={"requests": [2], "fail": 131026}).raise_for_status()
    http.post(control + "write", json={"person": ASHA, "text": "Hello"}).raise_for_status()
    send(sandbox, content=payloads.text("Hi"))
    send(sandbox)
    counts = http.get(control).json()
    assert (counts["taken"], counts["delivered"], counts["codes"]) == (2, 1, {"131026": 1})
    assert [each["n"] for each in http.get(control + "requests?after=1").json()["requests"]] == [2]


@pytest.mark.parametrize(
    ("route", "options", "status"),
    [
        ("write", {"json": {"text": "Hello"}}, 400),
        ("write", {"json": {"person": "nobody", "text": "Hello"}}, 400),
        ("script", {"json": {"explode": True}}, 400),
        ("script", {"json": {"delay": "long"}}, 400),
        ("script", {"json": [1]}, 400),
        ("save", {"json": {}}, 404),
        ("script", {"data": "{}"}, 415),
    ],
)
def test_a_wrong_order_is_refused_and_changes_nothing(sandbox, http, route, options, status):
    response = http.post(f"{sandbox.url}/sandbox/{route}", **options)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert send(sandbox).message_id


@contextmanager
def process(*arguments):
    command = [*COMMAND, "--port", "0", *arguments]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as running:
        try:
            yield re.search(r"http://\S+", running.stdout.readline().decode())[0]
        finally:
            running.terminate()
    assert running.returncode == 0


def test_as_a_process_it_keeps_its_state_when_stopped(sandbox, tmp_path):
    state = tmp_path / "state.json"
    with process("--state", str(state), "--population", "perfect") as url:
        number = sandbox.number
        account = Account("meta", f"{url}/v25.0", number.phone_number_id, "1", number.token)
        with closing(Client(account)) as client:
            message_id = client.send(payloads.envelope(ASHA, template(), "")).message_id
    assert message_id in state.read_text()


def test_a_port_in_use_is_refused_without_a_traceback(sandbox):
    arguments = [*COMMAND, "--port", str(sandbox.port)]
    ended = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert ended.stderr.startswith(f"The sandbox cannot use port {sandbox.port}")
