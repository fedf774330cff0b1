from datetime import timedelta

import pytest

from deliveries import worker
from deliveries.inbox import applying
from deliveries.models import Webhook
from optouts import ledger


@pytest.fixture
def gathering(shop):
    """A worker that has just applied statuses, with more of them stored since."""
    shop.people(3)
    shop.launch()
    worker.work()
    shop.hear()
    busy = worker.Worker()
    busy._inbox_at = float("inf")
    return busy


def test_a_few_statuses_are_left_to_gather_but_work_does_not_end_on_them(gathering):
    waiting = Webhook.objects.count()
    gathering._tick()
    assert Webhook.objects.count() == waiting > 0
    gathering.work()
    assert not Webhook.objects.exists()


def test_a_whole_batch_of_statuses_is_applied_at_once(gathering, monkeypatch):
    monkeypatch.setattr(applying, "MOST_BODIES", Webhook.objects.count())
    gathering._tick()
    assert not Webhook.objects.exists()


def test_a_stop_gathers_for_a_moment_and_is_not_overtaken(shop, sandbox, gathering, monkeypatch):
    # Longer than it really is, so that a slow machine cannot outlast it.
    monkeypatch.setattr(applying, "MESSAGES_GATHER", timedelta(seconds=8))
    stopper, other = shop.people(2)
    sandbox.person(stopper.phone).write("STOP")
    shop.hear()
    sandbox.requests.clear()
    shop.launch()
    while not sandbox.requests:
        gathering._tick()
    assert not ledger.standing(stopper.phone).blocks(marketing=True)

    shop.wait(seconds=8)
    gathering._tick()
    assert ledger.standing(stopper.phone).blocks(marketing=True)
    gathering.work()
    assert [request.to for request in sandbox.requests if request.template] == [other.phone]
