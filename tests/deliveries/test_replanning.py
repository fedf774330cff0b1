from datetime import time

import pytest
from django.utils import timezone

from deliveries import worker
from deliveries.runs import replanning
from tests.fixtures.shop import IST


@pytest.mark.parametrize("last_end", [time(7), time(8)], ids=["something new", "back again"])
def test_a_policy_change_in_mid_sweep_reaches_the_people_already_passed(
    shop, sandbox, monkeypatch, last_end
):
    shop.people(4)
    sandbox.script(fail=131049)
    shop.wait(hours=2)
    sale = shop.launch()
    shop.run()
    shop.policy(quiet_start=time(19), quiet_end=time(8))
    worker.work()

    monkeypatch.setattr(replanning, "CHUNK", 2)
    shop.policy(quiet_end=time(10))
    assert replanning.replan_chunk(sale.pk, timezone.now())
    assert due_hours(sale) == [10, 10, 8, 8]
    shop.policy(quiet_end=last_end)
    worker.work()
    assert due_hours(sale) == [last_end.hour] * 4


def due_hours(sale):
    return [delivery.due_at.astimezone(IST).hour for delivery in sale.deliveries.order_by("pk")]
