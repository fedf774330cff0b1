"""The two simulations in benchmarks/, at a small size."""

from datetime import timedelta
from itertools import pairwise

import pytest

from benchmarks import forecast, policies
from benchmarks.policies import ASSUMPTIONS, LIMITS, OFFERS, POLICIES, START, Case
from deliveries.rules.facts import Offer
from whatsapp.sandbox.population import FakePeople

WEEKEND, WEEK = OFFERS.values()


@pytest.fixture(scope="module")
def phones():
    return policies.withheld_at_first(2000, seed=1)


def play(policy, phones, lasts=WEEKEND):
    return policies.play(POLICIES[policy], ASSUMPTIONS["One in three each day"], lasts, phones, 1)


def test_on_unseen_campaigns_the_forecast_beats_a_flat_average_and_its_range_holds():
    world = forecast.WORLDS["Varied audiences, pressure swings by 25%"]

    score = forecast.score(world, size=1200, campaigns=16, shops=3)

    assert score.error < 0.8 * score.flat_error
    assert 0.8 <= score.coverage < 1


@pytest.mark.parametrize("spread", [False, True])
@pytest.mark.parametrize("assumption", ASSUMPTIONS)
def test_ours_retries_twice_at_most_a_day_apart_within_the_offer(phones, assumption, spread):
    people = FakePeople(ASSUMPTIONS[assumption], 1)
    for phone in phones:
        people.send(phone, START)
        policies.ours(case := Case(people, phone, Offer(START + WEEK, LIMITS)), spread=spread)

        times = [START, *case.sent_at]
        assert 2 <= len(times) <= 3
        assert all(a + timedelta(days=1) <= b < START + WEEK for a, b in pairwise(times))


def test_each_policy_has_its_price(phones):
    at_once, daily, ours = (play(p, phones) for p in ("Three at once", "Daily for 7 days", "Soon"))

    assert (at_once["Locked out"], ours["Locked out"]) == (len(phones), 0)
    assert daily["Reached in time"] > ours["Reached in time"] > at_once["Reached in time"]
    assert daily["Delivered too late"] > 10 * ours["Delivered too late"]
    assert play("Daily until the end", phones)["Delivered too late"] < daily["Delivered too late"]
    with_windows = play("Spread with window sends", phones, WEEK)
    assert with_windows["Reached in time"] > play("Spread", phones, WEEK)["Reached in time"]


@pytest.mark.parametrize("lasts", [WEEKEND, WEEK])
@pytest.mark.parametrize("assumption", ASSUMPTIONS)
def test_spread_keeps_up_with_daily_retries_unless_caps_have_no_memory(phones, assumption, lasts):
    population = ASSUMPTIONS[assumption]
    spread, daily = (
        policies.play(POLICIES[name], population, lasts, phones, 1)["Reached in time"]
        for name in ("Spread", "Daily for 7 days")
    )

    loses = isinstance(population, policies.Afresh) and lasts == WEEK
    assert (spread < 0.92 * daily) == loses
