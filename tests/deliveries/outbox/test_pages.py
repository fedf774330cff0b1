import pytest
from playwright.sync_api import expect

from core.models import Endpoint, OutboxEvent
from deliveries import worker
from deliveries.outbox import endpoints
from tests.deliveries.outbox.test_posting import happen
from tests.factories.users import UserFactory
from tests.fixtures.guard import hidden_inputs
from tests.fixtures.shop import STAFF


@pytest.fixture
def ada(client, db):
    client.force_login(UserFactory(role="Admin"))
    return client


def press(client, receiver, button, **data):
    url = f"/admin/core/endpoint/{receiver.endpoint.pk}/{button}/"
    return client.post(url, data, follow=True).text


def test_an_event_that_used_up_its_tries_can_be_replayed(ada, receiver):
    receiver.subscribe().status = 500
    happen()
    OutboxEvent.objects.update(failures=9)
    worker.work()
    assert "1 event was given up" in ada.get(receiver.endpoint.get_absolute_url()).text

    receiver.status = 200
    assert "1 event will go again" in press(ada, receiver, "replay")
    assert "nothing to replay" in press(ada, receiver, "replay")
    assert "nothing to replay" in press(ada, receiver, "replay", event="x")
    worker.work()

    assert receiver.ids == [OutboxEvent.objects.get(state="sent").webhook_id] * 2


def test_a_stale_tab_does_not_rotate_the_secret_a_second_time(ada, receiver):
    shown = hidden_inputs(ada.get(receiver.subscribe().endpoint.get_absolute_url()))
    endpoints.rotate(STAFF, receiver.endpoint)

    assert "“Secret” has changed" in press(ada, receiver, "rotate", **shown)


def test_editing_checks_the_address_too(ada, receiver, settings):
    receiver.subscribe()
    assert "Saved." in press(ada, receiver, "edit", url=receiver.url, types="campaign.paused")
    settings.WEBHOOKS_ALLOW_PRIVATE = False

    page = press(ada, receiver, "edit", url=f"{receiver.url}/2", types="campaign.finished")

    assert "is a private address" in page
    assert Endpoint.objects.values_list("url", "types").get() == (receiver.url, ["campaign.paused"])


def test_an_admin_adds_tests_replays_and_deletes_one(sign_in, receiver):
    page = sign_in(UserFactory(role="Admin"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/admin/core/endpoint/")
    page.get_by_role("link", name="Add a webhook").first.click()
    page.get_by_label("Address").fill(receiver.url)
    page.get_by_role("button", name="Add the webhook").dblclick()
    receiver.secret = page.locator("#secret").inner_text()
    page.get_by_role("link", name="Done").click()

    receiver.status = 503
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("The test failed. HTTP 503.")).to_be_visible()
    page.get_by_role("button", name="Switch off").click()
    page.get_by_role("button", name="Replay msg_").click()
    expect(page.get_by_text("once it is switched on")).to_be_visible()
    page.get_by_role("button", name="Switch on").click()
    expect(page.get_by_text("It is on.")).to_be_visible()
    receiver.status = 200
    worker.work()
    assert [event["type"] for event in receiver.events()] == ["webhook.test"] * 2

    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("The webhook is deleted.")).to_be_visible()
    assert not Endpoint.objects.exists()
