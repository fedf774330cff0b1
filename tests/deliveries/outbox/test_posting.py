"""Getting an event to a receiver that may be slow, broken or not where it said."""

import io
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.management import CommandError, call_command
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from core.models import Endpoint, OutboxAttempt, OutboxEvent
from core.outbox import posting, publishing, queue
from deliveries import worker
from deliveries.housekeeping import alerts, pruning
from deliveries.housekeeping.restoring import after_restore
from deliveries.outbox import endpoints
from deliveries.outbox.dispatch import Dispatcher
from optouts import keyring
from tests.factories.users import UserFactory
from tests.fixtures.shop import STAFF


def happen(count=1):
    publishing.publish(
        publishing.OutgoingEvent("contact.opted_in", str(n), {}) for n in range(count)
    )


def later(clock, **span):
    clock.shift(timedelta(**span))
    worker.work()


def last_answer():
    return OutboxAttempt.objects.latest("pk").answer


def test_the_command_prints_the_secret_alone_and_stores_it_encrypted(receiver, settings):
    call_command("webhook", "add", receiver.url, stdout=(out := io.StringIO()))
    [receiver.secret] = out.getvalue().splitlines()
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "new-key-" * 8
    keyring.rewrap()
    settings.SECRET_KEY_FALLBACKS = []
    happen()
    call_command("work", stdout=io.StringIO())

    assert [event["type"] for event in receiver.events()] == ["contact.opted_in"]
    assert receiver.secret[6:] not in repr(Endpoint.objects.values().get())
    assert set(endpoints.TYPES) - set(Endpoint.objects.get().types) == {"message.received"}


def test_the_command_refuses_an_unknown_event_and_a_second_copy(receiver):
    with pytest.raises(CommandError, match=r"no event “sent”.*delivery\.delivered"):
        call_command("webhook", "add", receiver.url, "--event", "sent")
    receiver.subscribe()
    with pytest.raises(CommandError, match="twice"):
        call_command("webhook", "add", receiver.url)


def test_a_backlog_goes_once_each_over_few_connections(receiver):
    receiver.subscribe()
    happen(250)
    worker.work()

    assert len(receiver.ids) == len(set(receiver.ids)) == 250
    assert receiver.connections < 125
    assert OutboxAttempt.objects.count() == queue.ATTEMPTS_KEPT


def test_a_failed_event_goes_again_later_with_the_same_id_and_bytes(clock, receiver):
    receiver.subscribe().status = 500
    happen()
    worker.work()
    later(clock, seconds=6)
    receiver.status = 204
    later(clock, minutes=1)
    assert len(receiver.requests) == 2

    later(clock, minutes=5)
    later(clock, days=1)

    assert len(receiver.requests) == 3
    assert len({(one.headers["webhook-id"], one.body) for one in receiver.requests}) == 1
    assert Endpoint.objects.get().failing_since is None


def test_retry_after_holds_back_the_whole_endpoint(clock, receiver):
    receiver.subscribe().answer = lambda handler: handler.reply(429, Retry_After=3600)
    happen()
    worker.work()
    happen()
    later(clock, minutes=59)
    assert len(receiver.requests) == 1

    later(clock, minutes=2)
    assert len(receiver.requests) > 1


def test_an_endpoint_that_keeps_failing_is_switched_off_with_one_alert(
    clock, receiver, settings, mailoutbox, client
):
    settings.EMAIL_URL = "consolemail://"
    client.force_login(UserFactory(role="Admin"))
    receiver.subscribe().status = 500
    happen()
    for _ in range(6):
        later(clock, days=1)
        alerts.check(timezone.now())

    assert len(receiver.requests) == 4
    [mail] = mailoutbox
    assert "failed for 3 days. The last: HTTP 500." in mail.body
    assert "/hook" not in mail.subject + mail.body
    assert "is switched off" in client.get("/admin/").text

    receiver.status = 200
    endpoints.switch_on(STAFF, Endpoint.objects.get())
    later(clock, hours=3)
    assert OutboxEvent.objects.get().state == "sent"


def test_410_switches_it_off_at_once(receiver):
    receiver.subscribe().status = 410
    happen()
    worker.work()

    assert "410" in Endpoint.objects.get().off_reason


def test_what_a_dead_worker_held_goes_again_but_not_while_it_may_be_alive(clock, receiver):
    receiver.subscribe()
    happen()
    assert len(list(queue.lease_due(timezone.now()))) == 1
    worker.work()
    assert receiver.requests == []

    later(clock, minutes=2)

    assert len(receiver.events()) == 1


def test_a_hanging_receiver_holds_up_neither_whatsapp_nor_another_endpoint(shop, new_receiver):
    shop.person()
    hanging, quick = new_receiver().subscribe(), new_receiver().subscribe()
    hanging.answer = lambda handler: hanging.released.wait() and handler.reply(200)
    happen()
    launched = []

    def on_step():
        if hanging.requests and not launched:
            launched.append(shop.launch())
        if shop.sandbox.taken and quick.requests:
            hanging.released.set()

    # A drain that is past its time, too, goes on sending while it waits.
    worker.Worker(on_step).drain(longest=0.5, longest_idle=0.5)

    assert hanging.released.is_set()
    assert hanging.endpoint.attempts.earliest("pk").succeeded


@pytest.mark.parametrize(
    ("head", "more", "answer"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a", "No answer in time."),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 60000\r\n\r\n", b"a", "HTTP 200."),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n", b"a" * 2**16, "HTTP 200."),
        (b"SSH-2.0\r\n", b"", "The answer was not HTTP."),
    ],
    ids=["dripped head", "dripped body", "endless body", "not http"],
)
def test_a_turn_ends_whatever_the_receiver_sends(receiver, monkeypatch, head, more, answer):
    def drip(handler):
        handler.wfile.write(head)
        while not receiver.released.wait(0.01):
            handler.wfile.write(more)

    if more == b"a":
        monkeypatch.setattr(posting, "STARTING", 0)
        monkeypatch.setattr(posting, "TIMEOUT", 2)
    receiver.subscribe().answer = drip

    assert str(endpoints.send_test(receiver.endpoint)) == answer


def test_a_dead_receiver_is_not_tried_for_every_event(receiver):
    receiver.subscribe().answer = lambda handler: setattr(handler, "close_connection", True)
    happen(100)
    worker.work()

    assert len(receiver.requests) <= 2 * posting.LANES
    assert OutboxEvent.objects.filter(state="waiting").count() == 100
    assert last_answer() == "The connection failed: it was closed."


def test_neither_a_redirect_nor_a_proxy_is_followed(new_receiver, monkeypatch):
    receiver, elsewhere = new_receiver().subscribe(), new_receiver()
    receiver.answer = lambda handler: handler.reply(307, Location=elsewhere.url)
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, elsewhere.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    happen()
    worker.work()

    assert last_answer() == "HTTP 307, a redirect, which is not followed."
    assert elsewhere.connections == 0


def test_a_name_that_leads_to_loopback_is_refused_when_added_and_on_connecting(
    receiver, settings, names
):
    settings.WEBHOOKS_ALLOW_PRIVATE = False
    url = f"https://shop.test:{receiver.server_port}/"
    endpoints.add(STAFF, url)
    names.add("shop.test")
    happen()
    worker.work()

    assert "shop.test leads to a private address" in last_answer()
    assert receiver.connections == 0
    with pytest.raises(CommandError, match="leads to a private address"):
        call_command("webhook", "add", url + "other")


def test_turning_the_setting_off_stops_an_endpoint_that_it_allowed(receiver, settings):
    receiver.subscribe()
    settings.WEBHOOKS_ALLOW_PRIVATE = False

    assert "private address" in str(endpoints.send_test(receiver.endpoint))
    assert receiver.connections == 0


def test_https_needs_a_trusted_certificate_for_that_name(receiver, names, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=shop.test"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("shop.test")]), False)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (file := tmp_path / "shop.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, pkcs8, serialization.NoEncryption())
    )
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(file)
    receiver.get_request = lambda: (server.wrap_socket(receiver.socket.accept()[0], True), None)
    names |= {"shop.test", "other.test"}
    shop, other = (
        endpoints.add(STAFF, f"https://{host}.test:{receiver.server_port}/")[0]
        for host in ("shop", "other")
    )

    assert "certificate verify failed" in str(endpoints.send_test(shop))
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    monkeypatch.setattr(posting, "_tls", posting._tls.__wrapped__)
    assert endpoints.send_test(shop).succeeded
    assert "mismatch" in str(endpoints.send_test(other))


def test_the_old_secret_signs_for_a_day_after_a_rotation(clock, receiver):
    old = Webhook(receiver.subscribe().secret)
    new = Webhook(endpoints.rotate(STAFF, receiver.endpoint))

    def verified_by(webhook):
        endpoints.send_test(receiver.endpoint)
        return webhook.verify(receiver.requests[-1].body, receiver.requests[-1].headers)["type"]

    assert verified_by(old) == verified_by(new) == "webhook.test"
    clock.shift(timedelta(hours=25))
    assert verified_by(new) == "webhook.test"
    with pytest.raises(WebhookVerificationError):
        verified_by(old)


def test_an_endpoint_deleted_during_its_turn_leaves_nothing_behind(receiver):
    receiver.subscribe()
    happen()
    (dispatcher := Dispatcher()).start_turns(timezone.now())
    endpoints.delete(STAFF, receiver.endpoint)
    while dispatcher.outstanding:
        dispatcher.record_turns(timezone.now())

    assert not OutboxEvent.objects.exists()
    assert not OutboxAttempt.objects.exists()


def test_old_events_are_pruned_unless_they_are_still_being_offered(clock, new_receiver):
    _, failing, off = (new_receiver().subscribe() for _ in range(3))
    failing.status = 500
    endpoints.switch_off(STAFF, off.endpoint)
    happen()
    worker.work()

    pruning.prune(timezone.now() + timedelta(days=13))
    assert OutboxEvent.objects.count() == 3
    pruning.prune(timezone.now() + timedelta(days=15))
    assert OutboxEvent.objects.get().endpoint == failing.endpoint


def test_a_restore_switches_endpoints_off_and_keeps_what_waits(receiver):
    receiver.subscribe()
    happen()
    after_restore(timezone.now())
    worker.work()

    assert receiver.requests == []
    assert "restored from a backup" in Endpoint.objects.get().off_reason
    assert OutboxEvent.objects.get().state == "waiting"


def test_two_workers_post_each_event_once_after_a_change_of_key(workspace, receiver):
    workspace.env["WEBHOOKS_ALLOW_PRIVATE"] = "on"
    receiver.secret = workspace.run("webhook", "add", receiver.url).stdout.strip()
    phones = [f"+9190000{n:05}" for n in range(300)]
    (workspace.folder / "people.csv").write_text("\n".join(["phone", *phones]))
    workspace.run("contacts", "import", "people.csv", "--consent", "Checkout")
    workspace.run("rotatekey")

    workers = [workspace.start("work") for _ in range(2)]

    assert [one.wait() for one in workers] == [0, 0]
    assert sorted(data["phone"] for data in receiver.data()) == phones
