from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deliveries.rules.forecast import EXEMPT, IN_WINDOW, Cell, Count, Model, cell_of, fit

ENGAGED, INACTIVE = Cell("engaged", "IN"), Cell("inactive", "IN")


def campaign(withheld, tried=2000):
    return {ENGAGED: Count(tried, withheld)}


def width(model, people):
    low, _, high = model.expect({ENGAGED: people})
    return high - low


@pytest.mark.parametrize("history", [[], [campaign(30, tried=299)]])
def test_too_little_history_gives_no_model(history):
    assert fit(history) is None


def test_the_forecast_follows_the_mix_of_the_audience():
    model = fit([{ENGAGED: Count(1000, 20), INACTIVE: Count(1000, 300)}] * 5)

    assert model.expect({ENGAGED: 1000}).mid == pytest.approx(20, abs=1)
    assert model.expect({INACTIVE: 1000}).mid == pytest.approx(300, abs=1)


def test_a_group_never_seen_gets_the_average():
    assert fit([campaign(200)] * 3).chance(INACTIVE) == pytest.approx(0.1, abs=0.001)


def test_two_people_do_not_make_their_group_unlikely():
    model = fit([{ENGAGED: Count(1000, 50), INACTIVE: Count(2, 2)}])

    assert not model.is_unlikely(INACTIVE)


def test_a_country_moves_the_chance_of_its_people():
    brazil = Cell("engaged", "BR")
    model = fit([{ENGAGED: Count(1000, 200), brazil: Count(1000, 40)}] * 5)

    assert model.chance(ENGAGED) == pytest.approx(0.20, abs=0.01)
    assert model.chance(brazil) == pytest.approx(0.04, abs=0.01)
    assert model.chance(Cell("engaged", "MX")) == pytest.approx(0.12, abs=0.01)


@pytest.mark.parametrize("free", [{"exempt": True}, {"in_window": True}])
def test_nothing_is_expected_where_the_limit_is_off(free):
    cell = cell_of("inactive", "DE", **{"lately": True, "exempt": False, "in_window": False} | free)

    assert fit([campaign(400)] * 3).expect({cell: 5000}) == (0, 0, 0)


@pytest.mark.parametrize("group", [EXEMPT, IN_WINDOW])
def test_what_was_really_withheld_there_still_counts(group):
    model = fit([{Cell(group): Count(1000, 100)}] * 3)

    assert model.chance(Cell(group)) == pytest.approx(0.1, abs=0.002)


def test_campaigns_that_differed_widen_the_interval():
    steady = fit([campaign(200)] * 8)
    uneven = fit([campaign(100), campaign(300)] * 4)

    assert width(uneven, 100_000) > 3 * width(steady, 100_000)


def test_a_huge_audience_does_not_make_the_forecast_certain():
    low, mid, high = fit([campaign(100_000, tried=1_000_000)] * 12).expect({ENGAGED: 1_000_000})

    assert low < 0.9 * mid < 1.1 * mid < high


def test_one_campaign_gives_a_wider_interval_than_many():
    assert width(fit([campaign(200)]), 5000) > 3 * width(fit([campaign(200)] * 12), 5000)


def test_one_huge_campaign_does_not_drown_the_others():
    model = fit([campaign(500_000, tried=1_000_000), *[campaign(200)] * 3])

    assert model.chance(ENGAGED) == pytest.approx(0.2, abs=0.001)


def test_none_withheld_so_far_is_no_promise():
    assert fit([campaign(0, tried=400)]).expect({INACTIVE: 10_000}).high > 10


def test_a_sample_gives_the_same_middle_and_a_wider_interval():
    model = fit([campaign(200)] * 12)
    whole, sampled = model.expect({ENGAGED: 1000}), model.expect({ENGAGED: 10}, scale=100)

    assert sampled.mid == whole.mid
    assert sampled.low < whole.low < whole.high < sampled.high


def test_only_those_far_above_the_average_are_unlikely():
    assert fit([{ENGAGED: Count(1800, 90), INACTIVE: Count(200, 90)}]).is_unlikely(INACTIVE)
    assert not fit([{ENGAGED: Count(1000, 400), INACTIVE: Count(1000, 500)}]).is_unlikely(INACTIVE)


cells = st.builds(Cell, st.sampled_from(["new", "engaged", EXEMPT]), st.sampled_from(["", "IN"]))
counts = st.integers(1, 10**6).flatmap(lambda n: st.builds(Count, st.just(n), st.integers(0, n)))


@given(
    st.lists(st.dictionaries(cells, counts, min_size=1), max_size=14),
    st.dictionaries(cells, st.integers(0, 10**6)),
)
def test_any_history_gives_an_interval_that_fits_the_audience(history, people):
    model = fit([campaign(3, tried=300), *history])

    low, mid, high = model.expect(people)

    assert 0 <= low <= mid <= high <= sum(people.values())
    assert Model(**asdict(model)) == model
