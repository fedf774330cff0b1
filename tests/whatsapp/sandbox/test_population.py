from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from whatsapp.sandbox import REALISTIC, FakePeople, Population, cap_durations

NOW = datetime(2027, 1, 8, 12, tzinfo=UTC)
CROWD = [f"+9190000{n:05}" for n in range(4000)]
ASHA, AMERICAN = CROWD[1], "+12025550123"


def after(hours):
    return cap_durations.between(hours, hours)


def later(hours):
    return NOW + timedelta(hours=hours)


def all_capped(lift, **more):
    return FakePeople(Population(capped=1, lift=lift, **more))


def test_by_default_everyone_gets_everything():
    people = FakePeople()
    assert {people.send(phone, NOW) for phone in [*CROWD, AMERICAN]} == {None}
    assert people.memories == {}


def test_a_seed_gives_each_person_one_fate_in_any_order():
    def fates(seed, crowd):
        people = FakePeople(REALISTIC, seed)
        return {phone: (people.send(phone, NOW), people.react(phone, NOW)) for phone in crowd}

    assert fates(1, CROWD[:500]) == fates(1, reversed(CROWD[:500])) != fates(2, CROWD[:500])


def test_the_shares_come_out_as_asked():
    people = FakePeople(REALISTIC)
    codes = Counter(people.send(phone, NOW) for phone in CROWD)
    reactions = [people.react(phone, NOW) for phone in CROWD]
    assert codes[131049] / len(CROWD) == pytest.approx(0.07, abs=0.015)
    assert codes[131026] / len(CROWD) == pytest.approx(0.01, abs=0.005)
    assert 0 < codes[130472] < codes[131026]
    assert sum(bool(each.read) for each in reactions) / len(CROWD) == pytest.approx(0.65, abs=0.03)
    assert "STOP" in {each.text for each in reactions}


def test_those_who_read_least_meet_the_cap_most():
    people = FakePeople(REALISTIC)
    by_reading = sorted(CROWD[:50], key=people.read_chance)
    assert by_reading == sorted(CROWD[:50], key=people.cap_chance, reverse=True)


@pytest.mark.parametrize(
    ("lift", "share"),
    [
        (cap_durations.daily(1 / 3), 1 / 3),
        (after(23), 1),
        (after(30), 0),
        (cap_durations.between(12, 60), 0.25),
        (cap_durations.stubborn(0.4, after(23)), 0.6),
    ],
)
def test_how_many_a_retry_after_a_day_recovers_is_the_assumptions_choice(lift, share):
    people, crowd = all_capped(lift), CROWD[:1500]
    assert {people.send(phone, NOW) for phone in crowd} == {131049}
    recovered = sum(people.send(phone, later(24)) is None for phone in crowd)
    assert recovered / len(crowd) == pytest.approx(share, abs=0.04)


def test_an_early_retry_fails_and_locks_the_person_out_for_another_day():
    people = all_capped(after(1))
    assert [people.send(ASHA, later(hours)) for hours in (0, 6, 25)] == [131049] * 3
    assert people.send(ASHA, later(49)) is None


def test_the_penalty_can_be_assumed_away():
    people = all_capped(after(1), penalty=timedelta())
    assert [people.send(ASHA, later(hours)) for hours in (0, 6)] == [131049, None]


def test_the_cap_spares_utility_open_windows_and_exempt_countries():
    people = all_capped(after(1000))
    assert people.send(ASHA, NOW, marketing=False) is None
    assert people.send(ASHA, NOW, exempt_sender=True) is None
    assert people.send("+447400123456", NOW) is None
    people.write(ASHA, NOW)
    assert [people.send(ASHA, later(hours)) for hours in (23, 24)] == [None, 131049]


def test_the_us_pause_never_lifts_and_spares_canada():
    people = FakePeople(Population(us_pause=True))
    assert [people.send(AMERICAN, later(hours)) for hours in (0, 1000)] == [131049] * 2
    assert people.send("+14165550123", NOW) is None
