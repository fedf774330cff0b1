import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from deliveries.models import Webhook

WARNING = "looks wrong"


@pytest.fixture
def refuse(shop, sandbox):
    sandbox.person("+919000000001").write("STOP")
    [webhook] = sandbox.take_webhooks()

    def refuse(body=webhook.body, signature="sha256=" + "0" * 64):
        headers = {"X-Hub-Signature-256": signature}
        answer = shop.client.post(webhook.path, body, "application/json", headers=headers)
        assert answer.status_code == 403

    return refuse


@pytest.fixture
def warned(shop, admin_client):
    pages = ["/admin/health/", reverse("admin:campaigns_number_change", args=[shop.number.pk])]
    return lambda: {WARNING in admin_client.get(page).text for page in pages}


@pytest.mark.parametrize("cure", ["a good webhook", "a new secret", "time"])
def test_it_shows_on_the_numbers_page_and_in_health_until(shop, sandbox, refuse, warned, cure):
    refuse()
    assert warned() == {True}
    if cure == "a good webhook":
        sandbox.person("+919000000001").write("hello")
        shop.run()
    elif cure == "a new secret":
        sandbox.number.webhook_secret = "another"
        sandbox.connect()
    else:
        shop.wait(days=4)
    shop.number.refresh_from_db()
    assert not shop.number.has_wrong_secret


def test_what_is_unsigned_or_names_none_of_our_numbers_raises_no_alarm(refuse, warned):
    refuse(signature="")
    refuse(body=b'{"phone_number_id": "1"}')
    assert warned() == {False}


def test_a_run_of_refusals_writes_once(refuse):
    with CaptureQueriesContext(connection) as queries:
        for _ in range(5):
            refuse()
    assert sum(not query["sql"].startswith("SELECT") for query in queries) == 1
    assert not Webhook.objects.exists()
