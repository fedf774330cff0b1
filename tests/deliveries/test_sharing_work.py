"""A worker with sends in flight leaves the inbox to another, but only if there is one."""

from core import clock, jobs
from deliveries import worker
from deliveries.inbox import applying
from deliveries.models import Webhook


def test_statuses_are_left_to_others_for_longer_than_a_message(shop, sandbox, client):
    asha = shop.person()
    shop.launch()
    worker.work()
    assert not applying.is_neglected()

    sandbox.deliver(client)
    assert not applying.is_neglected()
    shop.wait(seconds=2)
    assert applying.is_neglected()

    worker.work()
    sandbox.person(asha.phone).write("STOP")
    sandbox.deliver(client)
    shop.wait(seconds=0.3)
    assert applying.is_neglected()


def test_a_worker_that_took_a_batch_and_died_is_not_waited_for(shop, sandbox, client):
    sandbox.person(shop.person().phone).write("STOP")
    sandbox.deliver(client)
    Webhook.objects.update(leased_until=clock.now() + jobs.LEASE)
    assert not applying.is_neglected()
    shop.wait(seconds=2)
    assert applying.is_neglected()


def test_sends_give_way_while_another_worker_is_far_behind_with_statuses(shop, monkeypatch):
    shop.person()
    shop.launch()
    worker.work()
    shop.hear()
    shop.person(tag="new")
    later = shop.launch(tag="new")
    monkeypatch.setattr(applying, "apply_batch", lambda: False)
    waiting = Webhook.objects.count()

    monkeypatch.setattr(worker, "FAR_BEHIND", waiting)
    worker.work()
    assert shop.outcomes(later) == {"queued": 1}
    monkeypatch.setattr(worker, "FAR_BEHIND", waiting + 1)
    worker.work()
    assert shop.outcomes(later) == {"accepted": 1}
