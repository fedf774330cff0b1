"""Rules of identity, consent, time and engagement, from the webhook to the next send."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from contacts.engagement import Tier, tier


@pytest.mark.parametrize(
    ("phone", "neighbour"),
    [
        ("+5541980000001", "+554130000001"),
        ("+525512345678", "+525512345679"),
        ("+5491123456789", "+5491123456788"),
    ],
)
def test_a_stop_in_whatsapps_spelling_opts_out_that_one_person(shop, sandbox, phone, neighbour):
    stopped, other = (shop.person(phone=p, time_zone="Asia/Kolkata") for p in (phone, neighbour))
    sandbox.person(phone).write("STOP")
    shop.run()
    sale = shop.launch()
    shop.run()
    assert shop.where(sale, stopped) == ("skipped", "opted_out")
    assert shop.where(sale, other) == ("delivered", "")


def test_a_resume_that_comes_again_after_a_later_stop_lifts_nothing(shop, sandbox):
    asha = shop.person()
    sandbox.person(asha.phone).resume()
    resume = sandbox.take_webhooks()
    shop.hear(resume)
    shop.wait(seconds=100)
    sandbox.person(asha.phone).stop()
    shop.later(minutes=1)
    shop.hear(resume)
    sale = shop.launch()
    shop.run()
    assert shop.where(sale) == ("skipped", "opted_out")


def test_a_start_in_another_zone_is_kept_to_the_minute(shop, settings):
    settings.TIME_ZONE = "UTC"
    shop.person(time_zone="Pacific/Auckland")
    sale = shop.launch(starts_at="2027-01-09T15:50+13:00")
    until_the_start = datetime(2027, 1, 9, 2, 50, tzinfo=UTC) - timezone.now()
    shop.later(seconds=until_the_start.total_seconds() - 60)
    assert shop.sandbox.requests == []
    shop.later(minutes=1)
    assert shop.outcomes(sale) == {"delivered": 1}


def test_withheld_messages_do_not_make_a_person_inactive(shop, sandbox):
    shop.policy(cap_hours=0, cap_per_week=0, resting_days=0)
    unseen, ignoring = shop.people(2)
    sandbox.withhold(unseen.phone, times=None)
    sandbox.script(to=ignoring.phone, statuses=["sent", "delivered"])
    for _ in range(3):
        shop.launch(retry=False)
        shop.run()
        shop.wait(hours=48)
    for person, expected in ((unseen, Tier.NEW), (ignoring, Tier.INACTIVE)):
        person.refresh_from_db()
        assert tier(person.last_engaged_at, person.marketing_delivered, timezone.now()) == expected
