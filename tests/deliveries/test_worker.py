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


def test_a_stop_is_never_left_to_gather(shop, sandbox, gathering):
    sandbox.person("+919000000001").write("STOP")
    shop.hear()
    gathering._tick()
    assert ledger.standing("+919000000001").blocks(marketing=True)
