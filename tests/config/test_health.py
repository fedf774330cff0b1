from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from deliveries.models import Heartbeat, SetAside, Webhook
from tests.factories.campaigns import NumberFactory
from tests.factories.users import UserFactory

pytestmark = pytest.mark.django_db


def beat(minutes_ago=0):
    Heartbeat.objects.create(cluster="a", beat_at=timezone.now() - timedelta(minutes=minutes_ago))


def webhook(minutes_ago=0):
    received_at = timezone.now() - timedelta(minutes=minutes_ago)
    return Webhook.objects.create(provider="meta", body=b"{}", received_at=received_at)


def answer(client, path):
    response = client.get(path)
    return response.status_code, response.text.partition(":")[0].strip()


def test_the_root_leads_to_the_dashboard(client):
    assert client.get("/").url == "/admin/"


def test_the_web_process_is_well_without_workers(client):
    assert answer(client, "/healthz") == (200, "ok")
    assert answer(client, "/healthz/workers") == (503, "No heartbeat")


def test_workers_are_well_while_they_beat_and_keep_up(client):
    beat()
    assert answer(client, "/healthz/workers") == (200, "ok")
    webhook(minutes_ago=30)
    assert answer(client, "/healthz/workers") == (503, "Backlog")


def test_an_old_heartbeat_is_no_heartbeat(client):
    beat(minutes_ago=10)
    assert answer(client, "/healthz/workers") == (
        503,
        "No heartbeat from any worker for 10 minutes.",
    )


@pytest.mark.parametrize("path", ["/healthz", "/healthz/workers"])
def test_a_database_that_is_down_is_a_503_without_its_details(client, path):
    def refuse(*args):
        raise OperationalError("connection to db.internal failed")

    with connection.execute_wrapper(refuse):
        assert answer(client, path) == (503, "The database does not answer.")


def test_the_page_shows_what_needs_an_admin(client):
    beat()
    NumberFactory(pause_reason="The token has expired.")
    SetAside.objects.create(
        webhook=webhook(), reason="No id", excerpt="<b>hello</b>", received_at=timezone.now()
    )
    client.force_login(UserFactory(role="Admin"))
    page = client.get("/admin/health/").text
    for words in ("The workers are running", "The token has expired.", "No id", "&lt;b&gt;hello"):
        assert words in page


def test_the_page_leaves_out_what_is_in_order(client):
    beat()
    number = NumberFactory(heard_at=timezone.now())
    client.force_login(UserFactory(role="Admin"))

    page = client.get("/admin/health/").text

    assert "The workers are running" in page
    assert number.display_phone not in page
    assert "set aside" not in page
