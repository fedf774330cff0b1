"""What the check and the retry plan say will happen, held against what the workers then do."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from campaigns.models import Number
from deliveries.reports.preview import preview
from deliveries.runs import actions
from tests.fixtures.shop import STAFF


def from_now(**span):
    return timezone.now() + timedelta(**span)


def play_out(shop, campaign):
    """Launch it, and wake the workers whenever something is due until the offer is over."""
    campaign = actions.launch(campaign, STAFF)
    shop.run()
    while (now := timezone.now()) < campaign.offer_ends_at:
        due = campaign.deliveries.exclude(due_at=None).values_list("due_at", flat=True)
        shop.later(seconds=max(0, (min([*due, campaign.offer_ends_at]) - now).total_seconds()) + 1)
    return shop.report(campaign)


def test_nobody_is_promised_an_offer_that_ends_before_quiet_hours_do(shop):
    shop.people(8)
    night = shop.draft(starts_at=from_now(hours=4), offer_ends_at=from_now(hours=13))

    found = preview(night, timezone.now())

    assert (found.sendable, found.skipped, found.waiting) == (0, {"quiet_hours": 8}, {})


def test_a_cooldown_that_ends_in_time_may_run_into_quiet_hours_that_do_not(shop):
    shop.person(last_withheld_at=from_now(hours=-20))

    def ending(hours):
        return preview(shop.draft(offer_ends_at=from_now(hours=hours)), timezone.now())

    assert ending(10).skipped == {"cooldown": 1}
    assert ending(15).waiting == {"cooldown": 1}


@pytest.mark.parametrize(("hours", "sendable"), [(20, 3), (30, 6), (60, 8)])
def test_the_daily_limit_lets_through_only_those_who_get_a_place_in_time(shop, hours, sendable):
    shop.people(8)
    Number.objects.update(messaging_limit=3)
    shop.number.refresh_from_db()

    found = preview(shop.draft(offer_ends_at=from_now(hours=hours)), timezone.now())

    assert (found.audience, found.sendable, found.waiting.total()) == (8, sendable, sendable - 3)
    assert found.skipped["messaging_limit"] == 8 - sendable


@pytest.mark.parametrize("seed", range(8))
def test_a_launch_does_what_its_preview_said(shop, seed):
    pick = random.Random(seed)
    limit, zones = pick.choice([None, 4, 7]), ["Asia/Kolkata", "Europe/London", "America/Sao_Paulo"]
    if limit:  # Across zones, the count hangs on which of those who are awake gets a place.
        zones = [pick.choice(zones)]
    for _ in range(3):
        shop.person(time_zone=pick.choice(zones)).tags.add(*shop.person(tag="early").tags.all())
    shop.launch(tag="early", offer_ends_at=from_now(hours=1))
    shop.run()
    shop.later(hours=pick.randrange(2, 23), minutes=20)
    for _ in range(8):
        streak = pick.choice([0, 0, 1, 3])
        ago = pick.randrange(1, 170 if streak == 3 else 30)
        shop.person(
            time_zone=pick.choice(zones),
            withheld_streak=streak,
            last_withheld_at=from_now(hours=-ago) if streak else None,
        )
    Number.objects.update(messaging_limit=limit, sync_due_at=None)
    shop.number.refresh_from_db()
    draft = shop.draft(offer_ends_at=from_now(hours=pick.choice([2, 8, 15, 27, 50]), minutes=25))

    said = preview(draft, timezone.now())
    done = play_out(shop, draft)

    assert (said.audience, said.sendable) == (done["audience"], done["outcomes"]["delivered"])
    if not limit:
        assert said.skipped == done["reasons"].get("skipped", {})


@pytest.fixture
def resting(shop):
    """Someone withheld in three campaigns, the last of which ends in six days, and that one."""
    person = shop.person()
    shop.sandbox.withhold(person.phone, times=3)
    for _ in range(2):
        shop.launch(retry=False)
        shop.run()
        shop.later(hours=24, minutes=1)
    campaign = shop.launch(offer_ends_at=from_now(days=6))
    shop.run()
    return person, campaign


def test_no_retry_is_planned_for_someone_who_rests_until_after_the_offer(shop, resting):
    _, campaign = resting

    assert shop.where(campaign) == ("withheld", "offer_ended")
    assert shop.delivery(campaign).reason_label == "The next retry would not fit"
    shop.later(days=6)
    assert shop.delivery(campaign).reason_label == "The offer ended first"


def test_a_later_end_plans_the_retry_for_when_the_rest_is_over(shop, resting):
    _, campaign = resting

    done = actions.change(campaign, STAFF, offer_ends_at=from_now(days=9))

    assert done.planned == 1
    assert done.first_at == shop.delivery(campaign).withheld_at + timedelta(days=7)


def test_a_shorter_rest_brings_the_retry_back(shop, resting):
    _, campaign = resting

    shop.policy(resting_days=2)
    shop.run()

    assert shop.where(campaign) == ("retry_scheduled", "resting")


def test_a_message_that_arrives_ends_the_rest_and_brings_the_retry_back(shop, resting):
    person, campaign = resting
    shop.launch(only_on_reply=True)
    shop.sandbox.person(person.phone).write("Anything new?")
    shop.run()

    shop.later(minutes=6)

    delivery = shop.delivery(campaign)
    assert delivery.due_at == delivery.withheld_at + timedelta(hours=24)
    shop.later(hours=24)
    assert shop.where(campaign) == ("delivered", "")


def test_another_campaign_being_withheld_moves_the_planned_retry_at_once(shop):
    shop.sandbox.withhold(shop.person().phone, times=3)
    first = shop.launch()
    shop.run()
    shop.later(hours=24, minutes=1)
    shop.wait(hours=25)

    other = shop.launch(retry=False)
    shop.run()

    assert shop.where(first) == ("retry_scheduled", "cooldown")
    assert shop.delivery(first).due_at == shop.delivery(other).withheld_at + timedelta(hours=24)
