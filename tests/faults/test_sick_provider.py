"""A provider that fails or hangs costs a few people, and not the audience."""

from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns.models import Number
from deliveries.models import Attempt, Pace
from deliveries.sending import holds
from deliveries.sending.pace import Slots
from tests.factories.deliveries import AttemptFactory


@pytest.mark.parametrize("fault", [{"status": 502}, {"reset": True, "taken": False}])
def test_one_good_answer_in_ten_does_not_lift_the_brake(shop, sandbox, fault):
    shop.people(120)
    Number.objects.update(rate_override=80, sync_due_at=None)
    sandbox.script(requests=[n for n in range(1000) if n % 10 != 1], **fault)
    sale = shop.launch()
    for _ in range(4):
        shop.later(minutes=6)
    lost = shop.outcomes(sale)["unknown"]
    assert lost < 45
    assert "one at a time" in holds.back_off_on(shop.number, timezone.now())

    sandbox.clear_scripts()
    shop.later(minutes=6)
    assert shop.outcomes(sale) == {"unknown": lost, "delivered": 120 - lost}
    assert not Pace.objects.get().braked_at
    assert not holds.back_off_on(shop.number, timezone.now())


def test_a_rare_error_brakes_nothing(shop, sandbox):
    shop.people(100)
    sandbox.script(requests=range(5, 200, 10), status=502)
    sale = shop.launch()
    shop.run()
    assert shop.outcomes(sale) == {"unknown": 10, "delivered": 90}
    assert not Pace.objects.get().braked_at


@pytest.mark.parametrize(
    ("seconds_ago", "open_of_25", "slots"),
    [(1, 25, 14), (4, 3, 14), (4, 22, 0), (6, 22, 1), (40, 25, 14)],
    ids=["slow", "a few hang", "most hang", "time for a probe", "left by a dead worker"],
)
def test_overdue_answers_hold_every_worker(shop, seconds_ago, open_of_25, slots):
    now, shop.number.rate_override = timezone.now(), 80
    for n in range(25):
        Attempt.objects.filter(pk=AttemptFactory().pk).update(
            number=shop.number,
            state="sending" if n < open_of_25 else "accepted",
            started_at=now - timedelta(seconds=seconds_ago, milliseconds=n),
        )
    assert Slots(Pace(), shop.number, now, room=100).left == slots
    assert bool(holds.back_off_on(shop.number, now)) == (slots < 14)
