from itertools import permutations

import pytest
from django.utils.module_loading import import_string
from django_q.models import OrmQ
from django_q.tasks import async_task

from deliveries import tasks


@pytest.mark.parametrize("queued", list(permutations(tasks.SCHEDULED.values())))
def test_whichever_task_is_last_in_the_queue_leaves_a_drain_behind_it(db, queued):
    for name in queued:
        async_task(name)
    for row in OrmQ.objects.order_by("pk"):
        row.delete()
        import_string(row.func())()
    assert [row.func() for row in OrmQ.objects.all()] == ["deliveries.tasks.drain"]
