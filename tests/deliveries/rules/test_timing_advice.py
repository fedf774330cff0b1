import pytest

from deliveries.rules.timing_advice import Finding, Retries, advise


def second(day, sent, arrived):
    return Retries(day, sent, arrived, second=True)


@pytest.mark.parametrize(
    ("history", "finding"),
    [
        ([], None),
        ([Retries(1, 20, 20)], None),
        ([Retries(1, 40, 33)], None),
        ([Retries(1, 400, 380)], Finding.EARLY_IS_ENOUGH),
        ([Retries(1, 400, 40), second(3, 360, 350)], Finding.EARLY_IS_ENOUGH),
        ([Retries(1, 400, 40)], None),
        ([Retries(1, 400, 40), second(3, 360, 2)], None),
        ([Retries(1, 400, 130), second(3, 270, 150)], Finding.STILL_LIFTING),
        ([Retries(1, 400, 130), Retries(6, 100, 90)], Finding.LATE_IS_BETTER),
        ([Retries(1, 400, 130), Retries(6, 40, 16)], None),
        ([Retries(6, 100, 90)], None),
        ([Retries(2, 400, 200), second(6, 200, 3)], Finding.LATE_IS_USELESS),
    ],
)
def test_a_timing_is_favoured_only_beyond_chance(history, finding):
    advice = advise(history, soon_ends=3)
    assert (advice and advice.finding) == finding
