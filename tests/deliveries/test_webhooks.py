import hmac
import json
from io import BytesIO
from itertools import permutations
from unittest.mock import DEFAULT, Mock

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from campaigns.numbers import connections
from deliveries import worker
from deliveries.housekeeping import pruning
from deliveries.inbox import intake, personal
from deliveries.inbox.urls import skip_middleware
from deliveries.models import Attempt, Reply, Run, SetAside, Stray, Webhook
from optouts import ledger

URL = "/webhooks/meta/"
PHONE = "+919000000001"


@pytest.fixture
def client():
    return Client(enforce_csrf_checks=True)


def signature(body, secret="sandbox-secret"):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def envelope(number_id="200000000000001", **value):
    change = {"field": "messages", "value": {"metadata": {"phone_number_id": number_id}, **value}}
    entry = {"id": "100000000000001", "changes": [change]}
    return json.dumps({"object": "whatsapp_business_account", "entry": [entry]}).encode()


def status(message_id, name, code=None, **more):
    errors = {"errors": [{"code": code}]} if code else {}
    return {"id": message_id, "status": name, "timestamp": now(), **errors, **more}


def message(text, message_id="wamid.IN", phone=PHONE):
    content = {"type": "text", "text": {"body": text}}
    return {"id": message_id, "from": phone[1:], "timestamp": now(), **content}


def now():
    return str(int(timezone.now().timestamp()))


def post(client, body, secret="sandbox-secret"):
    headers = {"X-Hub-Signature-256": signature(body, secret)}
    return client.post(URL, body, content_type="application/json", headers=headers).status_code


def silent_send(shop):
    shop.sandbox.script(statuses=[])
    shop.person(tag=f"only-{len(shop.sandbox.requests)}")
    sale = shop.launch(tag=f"only-{len(shop.sandbox.requests)}")
    worker.work()
    return sale, shop.sandbox.requests[-1].message_id


@pytest.mark.parametrize(
    ("token", "code"), [("sandbox-verify", 200), ("wrong", 403), ("", 403), ("é", 403)]
)
def test_the_handshake_needs_the_verify_token(shop, client, token, code):
    query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "<b>42</b>"}
    response = client.get(URL, query)
    assert (response.status_code, response["Content-Type"]) == (code, "text/plain")
    assert (response.content == b"<b>42</b>") == (code == 200)


def through_view(client, body, headers):
    return client.post(URL, body, content_type="application/json", **headers).status_code


def through_shortcut(client, body, headers):
    environ = {"PATH_INFO": URL, "REQUEST_METHOD": "POST", "CONTENT_LENGTH": str(len(body))}
    lines = []
    skip_middleware(None)(
        environ | headers | {"wsgi.input": BytesIO(body)}, lambda s, _: lines.append(s)
    )
    return int(lines[0][:3])


@pytest.mark.parametrize("send", [through_view, through_shortcut])
@pytest.mark.parametrize(
    ("size", "signed", "code"),
    [
        (100, signature, 200),
        (3_200_000, signature, 200),
        (5 * 1024 * 1024 + 1, signature, 413),
        (100, lambda body: signature(body, "another"), 403),
        (100, lambda body: "sha256=é", 403),
        (100, lambda body: None, 403),
    ],
)
def test_only_a_signed_body_of_a_fair_size_is_stored(shop, client, send, size, signed, code):
    body = envelope(statuses=[]).ljust(size)
    headers = {"HTTP_X_HUB_SIGNATURE_256": value} if (value := signed(body)) else {}
    assert send(client, body, headers) == code
    assert [bytes(one.body) for one in Webhook.objects.all()] == ([body] if code == 200 else [])


@pytest.mark.parametrize("send", [through_view, through_shortcut])
@pytest.mark.parametrize(("outages", "code"), [(1, 200), (2, 503)])
def test_a_body_that_cannot_be_stored_is_tried_twice_and_then_left_to_the_provider(
    shop, client, monkeypatch, send, outages, code
):
    store = Mock(wraps=intake._writer.store, side_effect=[OperationalError] * outages + [DEFAULT])
    monkeypatch.setattr(intake._writer, "store", store)
    monkeypatch.setattr(intake, "connection", Mock())
    body = envelope(statuses=[])
    assert send(client, body, {"HTTP_X_HUB_SIGNATURE_256": signature(body)}) == code
    assert Webhook.objects.count() == (code == 200)


@pytest.mark.parametrize(
    ("method", "url", "allowed"), [("PUT", URL, "GET, POST"), ("GET", "/webhooks/kapso/", "POST")]
)
def test_other_methods_are_not_allowed(db, client, method, url, allowed):
    response = client.generic(method, url)
    assert (response.status_code, response["Allow"]) == (405, allowed)


def test_a_secret_vouches_only_for_its_own_numbers(shop, sandbox, client):
    other = sandbox.add_number(webhook_secret="other-secret")
    sandbox.connect(other)
    sale, message_id = silent_send(shop)
    news = {"statuses": [status(message_id, "delivered")]}
    assert post(client, envelope(**news), "other-secret") == 403
    assert post(client, envelope(other.phone_number_id, **news), "other-secret") == 200
    worker.work()
    assert shop.where(sale) == ("accepted", "")


def test_statuses_give_one_result_in_any_order(shop, client):
    for order in permutations(["sent", "read", "failed"]):
        sale, message_id = silent_send(shop)
        for name in (*order, "delivered", order[0]):
            post(client, envelope(statuses=[status(message_id, name, name == "failed" and 131026)]))
            worker.work()
        report, delivery = shop.report(sale), shop.delivery(sale)
        assert (delivery.outcome, report["read"], report["billable"]) == ("delivered", 1, 1)
        assert (delivery.error_code, delivery.attempts.get().error_code) == (None, 131026)
        assert delivery.contact.marketing_delivered == 1


def test_a_message_that_meta_says_was_free_is_not_billable(shop, client):
    sale, message_id = silent_send(shop)
    free = status(message_id, "sent", pricing={"type": "free_entry_point", "billable": False})
    post(client, envelope(statuses=[status(message_id, "delivered"), free]))
    worker.work()
    assert (shop.outcomes(sale), shop.report(sale)["billable"]) == ({"delivered": 1}, 0)


@pytest.mark.parametrize("tagged", [True, False])
def test_131049_ahead_of_the_sends_own_response_plans_one_retry(shop, sandbox, client, tagged):
    shop.person()
    sandbox.script(statuses=[], hang=True)
    sale = shop.launch()
    posted = []

    def overtake():
        if sandbox.taken and not posted:
            request = sandbox.taken[0]
            tag = {"biz_opaque_callback_data": request.callback} if tagged else {}
            posted.append(
                post(
                    client, envelope(statuses=[status(request.message_id, "failed", 131049, **tag)])
                )
            )
        elif posted and not Webhook.objects.exists():
            sandbox.release()

    worker.Worker(overtake).work()
    assert (Attempt.objects.get().state, *shop.where(sale)) == ("withheld", "retry_scheduled", "")
    assert not Stray.objects.exists()


def test_statuses_that_overtake_every_response_still_end_a_campaigns_slow_start(shop, sandbox):
    shop.person()
    sandbox.script(hang=True)
    sale, posted = shop.launch(), []

    def overtake():
        if posted and not Webhook.objects.exists():
            sandbox.release()
        posted.extend(shop.hear())

    worker.Worker(overtake).work()
    assert Run.objects.get(campaign=sale).proven_at


def test_a_tag_from_another_workspace_does_not_match_an_attempt_with_that_id(shop, client):
    sale, _ = silent_send(shop)
    tag = f"attempt:{Attempt.objects.get().pk}:1f"
    post(client, envelope(statuses=[status("wamid.THEIRS", "read", biz_opaque_callback_data=tag)]))
    worker.work()
    assert shop.where(sale) == ("accepted", "")


def test_a_strangers_status_does_not_cost_the_rest_of_its_body(shop, client):
    sale, message_id = silent_send(shop)
    statuses = [status("wamid.THEIRS", "read"), status(message_id, "delivered")]
    assert post(client, envelope(statuses=statuses, messages=[message("STOP")])) == 200
    worker.work()
    assert shop.where(sale) == ("delivered", "")
    assert ledger.standing(PHONE).label == "opted_out"
    assert not SetAside.objects.exists()


def test_unreadable_bodies_are_set_aside_block_nothing_and_are_gone_within_a_week(shop, client):
    for body in (b"<html>", b"\xff\x00", b"[" * 200_000, envelope(statuses=[7])):
        assert post(client, body) == 200
    post(client, envelope(messages=[message("STOP\x00\ud800")]))
    post(client, envelope(statuses=[status("wamid.THEIRS", "failed", 10**30)]))
    worker.work()
    assert SetAside.objects.count() >= 4
    assert ledger.standing(PHONE).label == "opted_out"
    assert not Webhook.objects.filter(done_at=None)
    shop.wait(days=6, hours=23)
    pruning.prune(timezone.now())
    assert [model.objects.count() for model in (Webhook, SetAside, Stray)] == [0, 0, 0]


def test_an_event_that_raises_is_set_aside_and_its_neighbours_still_count(
    shop, client, monkeypatch
):
    apply_rules = personal.actions.apply_rules

    def choke(messages):
        if any(said.text == "poison" for said in messages):
            raise ValueError
        return apply_rules(messages)

    monkeypatch.setattr(personal.actions, "apply_rules", choke)
    post(client, envelope(messages=[message("poison", "wamid.BAD"), message("STOP")]))
    worker.work()
    assert SetAside.objects.get().reason == "Applying it raised ValueError."
    assert Reply.objects.get().action == "opt_out"


@pytest.mark.parametrize("shape", [{"kapso_format": "v1"}, {"kapso_format": "v2"}, {"batch": 50}])
def test_the_loop_works_through_kapso(shop, sandbox, shape):
    kapso = sandbox.add_number(provider="kapso", webhook_secret="kapso-secret", **shape)
    capped, stops, switches = shop.people(3)
    sandbox.withhold(capped.phone)
    sale = shop.launch(number=sandbox.connect(kapso))
    shop.run()
    sandbox.person(stops.phone, kapso).write("STOP")
    sandbox.person(switches.phone, kapso).stop()
    shop.run()
    shop.later(hours=25)
    report = shop.report(sale)
    assert (shop.outcomes(sale), report["recovered"], report["opted_out"]) == (
        {"delivered": 3},
        1,
        2,
    )


@pytest.mark.parametrize(
    ("code", "legacy", "outcome"),
    [
        (131026, True, "retry_scheduled"),
        (1026, True, "retry_scheduled"),
        (131026, False, "undeliverable"),
    ],
)
def test_old_limit_codes_count_as_withheld_only_where_a_number_says_so(
    shop, sandbox, code, legacy, outcome
):
    sandbox.connect(legacy_limit_codes=legacy)
    sandbox.number.envelope = not legacy
    asha = shop.person()
    sandbox.script(fail=code)
    sale = shop.launch()
    shop.run()
    asha.refresh_from_db()
    assert shop.delivery(sale).outcome == outcome
    assert (asha.withheld_streak, asha.undeliverable_streak) == (legacy, not legacy)


def test_account_and_template_webhooks_hold_sending(shop, sandbox):
    shop.person()
    sale = shop.launch()
    sandbox.manager().change_template("hello", status="PAUSED")
    sandbox.manager().restrict()
    shop.run()
    shop.number.refresh_from_db()
    assert shop.report(sale)["reasons"] == {"queued": {"paused": 1}}
    assert shop.number.pause_reason
    connections.resume(shop.number, "tests")
    shop.run()
    assert sandbox.requests == []
    sandbox.manager().change_template("hello", status="APPROVED")
    shop.run()
    shop.later(minutes=10)
    assert shop.where(sale) == ("delivered", "")


@pytest.mark.parametrize("kind", ["button_reply", "list_reply"])
@pytest.mark.parametrize(
    "choice", [{"id": "row-2", "title": "Unsubscribe"}, {"id": "STOP", "title": "Not for me"}]
)
def test_an_interactive_reply_opts_out_by_its_label_or_its_payload(shop, client, kind, choice):
    content = {"type": "interactive", "interactive": {"type": kind, kind: choice}}
    reply = {"id": "wamid.IN", "from": PHONE[1:], "timestamp": now(), **content}
    post(client, envelope(messages=[reply]))
    worker.work()
    assert ledger.standing(PHONE).label == "opted_out"


def test_applied_bodies_are_deleted_without_being_read_again(db, django_assert_num_queries):
    with django_assert_num_queries(1):
        Webhook.objects.all().delete()
