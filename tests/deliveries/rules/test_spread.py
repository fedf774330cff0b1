from dataclasses import replace
from datetime import UTC, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deliveries.rules.hours import QuietHours
from deliveries.rules.outcomes import Outcome, Position, Reason
from deliveries.rules.retries import Withheld, keep_wait, plan_retry, retries_that_fit
from tests.deliveries.rules.given import NOW, hours, offer, person


def spread(ends=7 * 24, **fields):
    return offer(ends, spread_from=NOW, **fields)


@pytest.mark.parametrize(
    ("sale", "due"),
    [
        pytest.param(spread(), [62, 146], id="a week: Monday 08:00, then Thursday 20:00"),
        pytest.param(spread(max_retries=1), [146], id="a lone retry is the last call"),
        pytest.param(spread(53), [24, 48], id="a weekend: the wait passes the last call"),
        pytest.param(spread(45), [40.5], id="so is the only one that fits"),
        pytest.param(spread(25), [], id="none fits"),
        pytest.param(spread(21 * 24), [192, 480], id="a long offer leaves only a day"),
        pytest.param(spread(100, limits={"quiet_hours": QuietHours()}), [36, 90], id="any hour"),
        pytest.param(
            spread(limits={"quiet_hours": QuietHours(time(1), time(6))}),
            [60, 150],
            id="quiet from after midnight",
        ),
    ],
)
def test_the_last_retry_is_a_last_call(sale, due):
    assert retries_that_fit(NOW, sale, person()) == [hours(at) for at in due]


def test_a_retry_that_staff_ask_for_waits_only_the_day():
    assert plan_retry(Withheld(NOW, 1, asked=True), spread(), person(), NOW).due_at == hours(24)


def test_a_known_wait_moves_the_last_call():
    capped = person(marketed_at=(hours(140),))
    plan = plan_retry(Withheld(hours(62), 1), spread(), capped, hours(141))
    assert plan == Position(Outcome.RETRY_SCHEDULED, Reason.FREQUENCY_CAP, hours(160))


@pytest.mark.parametrize(("changed", "due"), [(offer(), 110), (spread(110), 98)])
def test_a_new_timing_or_an_earlier_end_brings_a_retry_forward(changed, due):
    withheld = Withheld(hours(62), 1)
    old, new = (plan_retry(withheld, one, person(), hours(63)) for one in (spread(), changed))
    assert keep_wait(old, new, changed).due_at == hours(due)


@given(
    start=st.integers(0, 365 * 24),
    lasts=st.floats(0, 900),
    late=st.floats(0, 200),
    most=st.integers(1, 9),
    quiet=st.lists(st.builds(time, st.integers(0, 23), st.sampled_from([0, 30])), min_size=2,
                   max_size=2, unique=True) | st.just([]),
    zone=st.sampled_from(["Asia/Kolkata", "Europe/London", "Pacific/Auckland"]).map(ZoneInfo),
)  # fmt: skip
def test_spread_keeps_the_three_limits_and_retries_whoever_soon_would(
    start, lasts, late, most, quiet, zone
):
    began, night, who = hours(start).astimezone(UTC), QuietHours(*quiet), person(zone=zone)
    soon = offer(limits={"quiet_hours": night}, max_retries=most)
    soon = replace(soon, ends_at=began + timedelta(hours=lasts))
    sent_at = began + timedelta(hours=late)

    times = retries_that_fit(sent_at, replace(soon, spread_from=began), who)

    assert len(retries_that_fit(sent_at, soon, who)) <= len(times) <= min(most, 2)
    for before, at in pairwise([sent_at, *times]):
        assert before + timedelta(hours=24) <= at < soon.ends_at - timedelta(hours=1)
        assert night.next_allowed(at, zone) == at
