import json
import os
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.whatsapp.sending import ASHA, client_of, send, template
from whatsapp import payloads, transport
from whatsapp.client import Account, Client, check_api_url
from whatsapp.results import Accepted, NoAnswer, NotSent, NumberInfo, ProviderError, Refused

BODY = payloads.envelope(ASHA, template(), "attempt-1")
TOKEN = "a-secret-token"
TAKEN = {"messages": [{"id": "wamid.1"}]}


class Canned(BaseHTTPRequestHandler):
    """A provider that says whatever the test likes; the last answer repeats."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.requestline, self.client_address[1]))
        answers = self.server.answers
        status, body = answers.pop(0) if len(answers) > 1 else answers[0]
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"HTTP/1.1 {status} X\r\nLocation: /moved\r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + body)

    do_GET = do_POST = do_CONNECT = answer


@pytest.fixture
def provider():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Canned)
    server.seen, server.answers = [], [(200, TAKEN)]
    clients = []

    def connect(*answers, scheme="http"):
        server.answers = list(answers) or server.answers
        url = f"{scheme}://localhost:{server.server_port}/v25.0"
        clients.append(Client(Account("meta", url, "2", "1", TOKEN)))
        return clients[-1]

    server.connect = connect
    threading.Thread(target=server.serve_forever, args=[0.005]).start()
    yield server
    for client in clients:
        client.close()
    server.shutdown()
    server.server_close()


@pytest.fixture
def certificate(provider, tmp_path):
    """Puts the provider behind TLS, with a certificate that nobody trusts yet."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    dates = now - timedelta(days=1), now + timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "localhost.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(signed.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    accept = provider.get_request

    def accept_securely():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    provider.get_request = accept_securely
    return path


def test_an_accepted_message_has_its_id_and_the_persons_canonical_phone(sandbox):
    result = send(sandbox, "+5541980000001")
    assert result == Accepted(sandbox.requests[0].message_id, wa_id="+5541980000001")
    assert sandbox.requests[0].body["to"] == "+5541980000001"
    assert sandbox.requests[0].callback == "attempt-1"


def test_a_user_id_is_sent_as_the_recipient(sandbox):
    user_id = sandbox.person(ASHA).user_id
    assert send(sandbox, user_id).user_id == user_id
    assert "to" not in sandbox.requests[0].body
    assert sandbox.requests[0].to == ASHA


def test_a_message_held_for_pacing_is_accepted(sandbox):
    sandbox.script(held=True)
    assert send(sandbox).held


def test_kapso_gets_the_token_as_an_api_key(sandbox):
    kapso = sandbox.add_number(provider="kapso", token="kapso-key")
    assert isinstance(send(sandbox, number=kapso), Accepted)
    with closing(Client(replace(sandbox.account(kapso), provider="meta"))) as client:
        assert client.send(BODY).code == 190


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"error": 132012}, 132012),
        ({"error": 134102, "status": 500}, 134102),
        ({"error": 0}, 0),
        ({"status": 429}, 130429),
        ({"status": 429, "html": True}, 130429),
        ({"status": 401}, 190),
        ({"status": 403}, 190),
        ({"status": 404}, None),
    ],
)
def test_an_explicit_no_is_a_refusal(sandbox, fault, code):
    sandbox.script(**fault)
    result = send(sandbox)
    assert (type(result), result.code) == (Refused, code)
    assert result.detail


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 500},
        {"status": 504, "html": True},
        {"status": 200, "html": True},
        {"reset": True},
    ],
)
def test_a_message_that_may_have_gone_is_unanswered_and_not_repeated(sandbox, fault):
    sandbox.script(**fault)
    assert isinstance(send(sandbox), NoAnswer)
    assert len(sandbox.requests) == 1


def test_a_timeout_is_unanswered_and_its_late_answer_is_not_taken_for_the_next(sandbox):
    sandbox.script(requests=1, hang=True)
    with client_of(sandbox, read_seconds=0.3) as client:
        assert client.send(BODY) == NoAnswer("The provider did not answer in time.")
        sandbox.release()
        result = client.send(BODY)
    assert getattr(result, "message_id", None) != sandbox.requests[0].message_id


@pytest.mark.parametrize(
    "answer",
    [
        (200, {"messages": []}),
        (200, {"messages": [{"id": {}}], "contacts": 7}),
        (200, b"[" * 100_000),
        (502, {"error": {"code": 502}}),
        (303, b""),
    ],
)
def test_an_answer_that_proves_nothing_is_no_answer(provider, answer):
    assert isinstance(provider.connect(answer).send(BODY), NoAnswer)


def test_a_redirect_is_not_followed(provider):
    client = provider.connect((307, b""))
    assert isinstance(client.send(BODY), Refused)
    with pytest.raises(ProviderError, match="HTTP 307"):
        client.number()
    assert len(provider.seen) == 2


def test_no_connection_means_not_sent():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = Client(
            Account("meta", f"http://127.0.0.1:{closed.getsockname()[1]}", "2", "1", "t")
        )
        assert isinstance(client.send(BODY), NotSent)
        with pytest.raises(ProviderError, match=r"Could not connect to 127\.0\.0\.1"):
            client.number()


def test_an_untrusted_certificate_means_not_sent(provider, certificate):
    result = provider.connect(scheme="https").send(BODY)
    assert isinstance(result, NotSent)
    assert "certificate" in result.detail
    assert provider.seen == []


def test_the_ca_bundle_is_read_once_from_the_environment(provider, certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    client = provider.connect(scheme="https")
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    assert client.send(BODY) == Accepted("wamid.1")


def test_a_missing_ca_bundle_is_named_and_nothing_is_sent(provider, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    result = provider.connect(scheme="https").send(BODY)
    assert isinstance(result, NotSent)
    assert "REQUESTS_CA_BUNDLE" in result.detail


def test_a_proxy_that_will_not_tunnel_means_not_sent(provider, monkeypatch):
    monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{provider.server_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert isinstance(provider.connect((407, b""), scheme="https").send(BODY), NotSent)
    assert provider.seen[0][0].startswith("CONNECT localhost:")


@pytest.mark.parametrize(("idle_seconds", "connections"), [(30, 1), (0, 3)])
def test_a_connection_is_kept_until_idle(provider, monkeypatch, idle_seconds, connections):
    monkeypatch.setattr(transport, "IDLE_SECONDS", idle_seconds)
    client = provider.connect()
    for _ in range(3):
        client.send(BODY)
    assert len({port for _, port in provider.seen}) == connections


def test_a_provider_that_restarted_costs_no_message(sandbox):
    with client_of(sandbox) as client:
        client.send(BODY)
        sandbox.stop()
        sandbox.start()
        assert isinstance(client.send(BODY), Accepted)


def test_threads_that_share_a_client_each_get_their_own_answer(sandbox):
    people = [f"+9190000{n:05}" for n in range(200)]
    with client_of(sandbox) as client, ThreadPoolExecutor(40) as pool:
        results = pool.map(lambda to: client.send(payloads.envelope(to, template(), "")), people)
        assert [result.wa_id for result in results] == people


def test_the_token_is_in_no_message(provider):
    error = {"error": {"code": 190, "message": f"Malformed access token {TOKEN}"}}
    client = provider.connect((401, error))
    assert client.send(BODY) == Refused(190, "Malformed access token [token]")
    assert TOKEN not in repr(client.account)


@pytest.mark.parametrize("token", ["", "two\nlines", "ключ"])
def test_an_impossible_token_is_refused_without_a_request(sandbox, token):
    with closing(Client(replace(sandbox.account(), token=token))) as client:
        assert client.send(BODY).code == 190
    assert sandbox.requests == []


def test_any_text_survives_the_trip(sandbox):
    send(sandbox, content=payloads.text('नमस्ते "Zoë" 👍 \ud800'))
    assert sandbox.requests[0].text == 'नमस्ते "Zoë" 👍 \ud800'


@pytest.mark.parametrize(
    ("rate", "tier", "limit"),
    [(80, "TIER_250", 250), (1000, "TIER_UNLIMITED", None), (20, "TIER_100K", 100_000)],
)
def test_a_numbers_rate_and_limit_are_read(sandbox, rate, tier, limit):
    sandbox.number.rate, sandbox.number.tier = rate, tier
    with client_of(sandbox) as client:
        info = client.number()
    assert info == NumberInfo("+918000000001", "Sandbox Shop", "GREEN", rate, limit, "CONNECTED")


def test_a_refused_field_costs_only_itself_and_the_older_limit_stands_in(sandbox):
    sandbox.number.rate, sandbox.number.tier = 20, "TIER_1K"
    sandbox.number.refused_fields = ["status", "whatsapp_business_manager_messaging_limit"]
    with client_of(sandbox) as client:
        assert client.number() == NumberInfo("+918000000001", "Sandbox Shop", "GREEN", 20, 1000, "")


def test_an_upload_may_stall_for_longer_than_connecting_may_take(provider, monkeypatch):
    def answer_late(handler):
        time.sleep(0.5)
        handler.answer()

    monkeypatch.setattr(Canned, "do_POST", answer_late)
    monkeypatch.setattr("whatsapp.client.CONNECT_SECONDS", 0.2)
    client = provider.connect((200, {"id": "7"}))
    assert client.upload_media("list.pdf", "application/pdf", bytes(30 * 2**20)) == "7"


def test_the_system_is_never_asked_for_its_proxies(provider, monkeypatch):
    def crash(*arguments):
        raise AssertionError("On macOS this ends a forked process.")

    monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    monkeypatch.setattr("requests.utils.getproxies", crash)
    monkeypatch.setattr("requests.utils.proxy_bypass", crash)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    assert provider.connect().send(BODY) == Accepted("wamid.1")


def test_three_hundred_templates_come_in_three_pages(sandbox):
    manager = sandbox.manager()
    manager.templates.clear()
    for n in range(300):
        manager.add_template(f"sale_{n}", "Our sale is on.")
    with client_of(sandbox) as client:
        assert len({each["name"] for each in client.templates()}) == 300
    assert sandbox.calls == ["GET message_templates"] * 3


@pytest.mark.parametrize(
    "second_page",
    [
        (500, b""),
        (200, {"paging": {}}),
        (200, {"data": [], "paging": {"next": "/more", "cursors": {"after": "a"}}}),
    ],
)
def test_a_list_of_templates_is_whole_or_an_error(provider, second_page):
    first_page = {"data": [{"name": "a"}], "paging": {"next": "/more", "cursors": {"after": "a"}}}
    with pytest.raises(ProviderError):
        list(provider.connect((200, first_page), second_page).templates())
    assert provider.seen[1][0].startswith("GET /v25.0/1/message_templates?")
    assert "after=a" in provider.seen[1][0]


def test_a_management_error_keeps_metas_code_and_words(sandbox):
    with client_of(sandbox) as client, pytest.raises(ProviderError, match="not supported") as error:
        client.upload_media("tool.exe", "application/x-msdownload", b"MZ")
    assert error.value.code == 100


@pytest.mark.parametrize(
    "url", ["https://api.example/v25.0", "http://127.0.0.1:8001/v25.0", "http://[::1]/v25.0/"]
)
def test_an_api_address_is_https_or_this_machines(url):
    assert check_api_url(url) is None


@pytest.mark.parametrize(
    "url",
    [
        "",
        "api.example/v25.0",
        "http://api.example/v25.0",
        "http://localhost.example/v25.0",
        "https://user:password@api.example/v25.0",
        "https://api.example/v25.0?key=1",
        "https://api.example:port/v25.0",
        "https://api.example/v 25",
    ],
)
def test_any_other_api_address_is_refused(url):
    with pytest.raises(ValueError, match="The API address"):
        check_api_url(url)
