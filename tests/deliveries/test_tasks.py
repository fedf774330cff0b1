from itertools import permutations

import pytest
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ
from django_q.tasks import async_task

from campaigns.numbers import syncing
from deliveries import tasks


@pytest.mark.parametrize("queued", list(permutations(tasks.SCHEDULED.values())))
def test_whichever_task_is_last_in_the_queue_leaves_a_drain_behind_it(db, queued):
    for name in queued:
        async_task(name)
    for row in OrmQ.objects.order_by("pk"):
        row.delete()
        import_string(row.func())()
    assert [row.func() for row in OrmQ.objects.all()] == ["deliveries.tasks.drain"]


@pytest.mark.parametrize("slow", [False, True])
def test_only_a_drain_that_may_wait_on_the_provider_gets_the_long_timeout(shop, monkeypatch, slow):
    monkeypatch.setattr(tasks, "IDLE_SECONDS", 0.05)
    if slow:
        syncing.ask_for_sync(shop.number)
    tasks.wake()
    task = OrmQ.objects.get().task
    assert task["timeout"] == (tasks.SLOW_DRAIN_TIMEOUT if slow else tasks.DRAIN_TIMEOUT)

    syncing.ask_for_sync(shop.number)
    tasks.drain(*task["args"])
    assert syncing.due.exists(timezone.now()) is not slow
