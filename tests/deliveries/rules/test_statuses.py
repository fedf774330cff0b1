from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deliveries.rules.outcomes import State
from deliveries.rules.statuses import Receipt, from_status, merge, state_of, status_time
from deliveries.rules.streaks import PastAttempt, streaks
from deliveries.rules.windows import window_opened_at
from tests.deliveries.rules.given import NOW, hours

CODES = [131049, 131026, 131050, 130472, 131042, 131000, 130429, 135000, 999, None]
statuses = st.builds(
    from_status,
    st.sampled_from(["sent", "delivered", "read", "failed", "failed"]),
    st.integers(0, 3).map(hours),
    code=st.sampled_from(CODES),
    free=st.booleans(),
)
responses = st.sampled_from([Receipt("wamid.A", NOW), Receipt(held=True), Receipt(unanswered=True)])


@given(st.lists(statuses | responses, min_size=1, max_size=8), st.booleans(), st.data())
def test_any_order_and_repetition_of_statuses_gives_one_result(heard, legacy, data):
    def fold(pieces):
        return reduce(lambda a, b: merge(a, b, legacy=legacy), pieces, Receipt())

    again = data.draw(st.permutations(heard + data.draw(st.lists(st.sampled_from(heard)))))
    assert fold(again) == fold(heard)


@pytest.mark.parametrize(
    ("heard", "state"),
    [
        ("sent", "accepted"),
        ("read", "delivered"),
        ("read delivered sent", "delivered"),
        ("sent 131049", "withheld"),
        ("131049 delivered", "delivered"),
        ("131026", "undeliverable"),
        ("130472", "experiment"),
        ("131050", "opted_out"),
        ("131049 131050", "opted_out"),
        ("131042", "paused"),
        ("132015", "paused"),
        ("130429", "throttled"),
        ("1", "glitch"),
        ("132012", "failed"),
        ("424242", "failed"),
    ],
)
def test_what_the_statuses_add_up_to(heard, state):
    pieces = [
        from_status("failed", NOW, code=int(word)) if word.isdigit() else from_status(word, NOW)
        for word in heard.split()
    ]
    assert state_of(reduce(merge, pieces, Receipt(unanswered=True))) == state


@pytest.mark.parametrize(("claimed", "kept"), [(1, 1), (-9, 0), (9, 2), (None, 2)])
def test_a_status_time_is_kept_between_the_send_and_its_arrival(claimed, kept):
    assert status_time(claimed and hours(claimed), NOW, hours(2)) == hours(kept)


@pytest.mark.parametrize(
    ("newest_first", "withheld", "undeliverable"),
    [
        ("withheld:3 withheld:2 withheld:1", 3, 0),
        ("withheld:1 withheld:1 withheld:1", 1, 0),
        ("withheld:3 delivered:2 withheld:2 withheld:1", 1, 0),
        ("undeliverable:2 undeliverable:1", 0, 2),
        ("undeliverable:3 delivered:2 undeliverable:1", 0, 1),
    ],
)
def test_streaks_count_campaigns_and_end_at_a_delivery(newest_first, withheld, undeliverable):
    pairs = (word.split(":") for word in newest_first.split())
    found = streaks([PastAttempt(State(state), int(id_), True, NOW) for state, id_ in pairs], None)
    assert (found.withheld, found.undeliverable) == (withheld, undeliverable)


def test_undeliverable_attempts_count_only_within_thirty_days_and_since_being_cleared():
    def dead(*ago):
        return [PastAttempt(State.UNDELIVERABLE, 1, True, hours(-24 * days)) for days in ago]

    assert streaks(dead(0, 31), None).undeliverable == 1
    assert streaks(dead(0, 2, 3), hours(-24)).undeliverable == 1


def test_a_message_inside_a_window_extends_it():
    assert window_opened_at([hours(-80), hours(-40), hours(-20), NOW]) == hours(-40)
    assert window_opened_at([]) is None
