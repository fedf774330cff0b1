from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deliveries.rules import gate
from deliveries.rules.gate import Stop, Wait
from deliveries.rules.hours import QuietHours
from deliveries.rules.outcomes import Reason
from tests.deliveries.rules.given import NIGHT, NOW, hours, offer, person

DEAD = {"undeliverable_streak": 2, "last_undeliverable_at": hours(-24)}
RESTING = {"withheld_streak": 3, "last_withheld_at": hours(-48)}

STOPS = [
    ({"cancelled": True}, {}, Reason.CANCELLED),
    ({"ends": 0}, {}, Reason.OFFER_ENDED),
    ({}, {"opted_out": True}, Reason.OPTED_OUT),
    ({}, {"opted_in": False}, Reason.NO_CONSENT),
    ({"limits": {"exclude_inactive": True}}, {"inactive": True}, Reason.INACTIVE),
    ({}, {"holdout": True}, Reason.HOLDOUT),
    ({}, {"converted": True}, Reason.CONVERTED),
    ({}, DEAD, Reason.UNDELIVERABLE),
    ({}, {"in_us": True}, Reason.US_PAUSED),
]


@pytest.mark.parametrize("row", range(len(STOPS)))
def test_the_first_stop_that_applies_is_the_reason_and_comes_before_any_wait(row):
    of_offer, of_person = {}, {"last_withheld_at": NOW}
    for more_of_offer, more_of_person, _ in STOPS[row:]:
        of_offer, of_person = of_offer | more_of_offer, of_person | more_of_person
    verdict = gate.check(offer(**of_offer), person(**of_person), NOW, unfit=Reason.TOO_LONG)
    assert verdict == Stop(STOPS[row][2])


@pytest.mark.parametrize("unfit", [Reason.MISSING_VALUE, Reason.TOO_LONG])
def test_a_text_that_cannot_be_filled_in_is_a_stop(unfit):
    assert gate.check(offer(), person(last_withheld_at=NOW), NOW, unfit=unfit) == Stop(unfit)


@pytest.mark.parametrize(
    ("facts", "reason", "until", "stale"),
    [
        ({"review_since": hours(-1)}, Reason.REVIEW, 71, None),
        ({"last_withheld_at": hours(-1)}, Reason.COOLDOWN, 23, None),
        (RESTING, Reason.RESTING, 120, Reason.RESTING),
        (RESTING | {"last_withheld_at": hours(-1)}, Reason.COOLDOWN, 167, Reason.RESTING),
        (RESTING | {"last_withheld_at": hours(-144)}, Reason.RESTING, 24, None),
        ({"marketed_at": (hours(-1),)}, Reason.FREQUENCY_CAP, 19, None),
        # The cap lifts at 04:00, and the true time is when the quiet hours end.
        ({"marketed_at": (hours(-10),)}, Reason.FREQUENCY_CAP, 14, None),
        (
            {"marketed_at": (hours(-96), hours(-72), hours(-48))},
            *(Reason.FREQUENCY_CAP, 72, Reason.FREQUENCY_CAP),
        ),
        ({"sooner_offer_due": True}, Reason.FREQUENCY_CAP, 1 / 60, None),
        ({"zone": ZoneInfo("Asia/Tokyo")}, Reason.QUIET_HOURS, 10.5, None),
    ],
)
def test_a_marketing_wait_says_why_and_until_when(facts, reason, until, stale):
    assert gate.check(offer(), person(**facts), NOW) == Wait(reason, hours(until), stale)
    assert gate.check(offer(marketing=False), person(**facts), NOW) is None


@pytest.mark.parametrize(
    ("limits", "facts"),
    [
        ({}, {}),
        ({}, {"in_us": True, "wrote_at": hours(-23)}),
        ({"us_paused": False}, {"in_us": True}),
        ({}, DEAD | {"undeliverable_streak": 1}),
        ({}, DEAD | {"last_undeliverable_at": hours(-30 * 24)}),
        ({}, {"review_since": hours(-72)}),
        ({}, {"last_withheld_at": hours(-24)}),
        ({}, RESTING | {"withheld_streak": 2}),
        ({"rest": timedelta()}, RESTING),
        ({}, {"marketed_at": (hours(-48), hours(-20))}),
        ({"cap_gap": timedelta(), "cap_per_week": 0}, {"marketed_at": (NOW,) * 5}),
        ({"quiet_hours": QuietHours()}, {"zone": ZoneInfo("Asia/Tokyo")}),
    ],
)
def test_a_message_goes_just_outside_each_rule(limits, facts):
    assert gate.check(offer(limits=limits), person(**facts), NOW) is None


def test_the_inactive_still_get_utility_messages_and_offers_once_they_write():
    rule = {"exclude_inactive": True}
    assert gate.check(offer(), person(inactive=True), NOW) is None
    assert gate.check(offer(limits=rule, marketing=False), person(inactive=True), NOW) is None
    assert gate.check(offer(limits=rule), person(inactive=True, wrote_at=hours(-1)), NOW) is None


def test_the_daily_limit_holds_utility_messages_too():
    verdict = gate.check(offer(marketing=False), person(), NOW, limit_frees_at=hours(5))
    assert verdict == Wait(Reason.MESSAGING_LIMIT, hours(5))


@pytest.mark.parametrize("facts", [{"counted_today": True}, {"wrote_at": hours(-1)}])
def test_the_daily_limit_does_not_hold_someone_who_would_not_count(facts):
    assert gate.check(offer(), person(**facts), NOW, limit_frees_at=hours(5)) is None


def test_a_window_send_skips_the_cooldown_and_only_staff_skip_our_cap():
    capped = person(**RESTING | {"last_withheld_at": NOW}, marketed_at=(hours(-1),))
    automatic = gate.check(offer(), capped, NOW, heeded=gate.AUTOMATIC_WINDOW_WAITS)
    assert automatic.reason is Reason.FREQUENCY_CAP
    assert gate.check(offer(), capped, NOW, heeded=gate.STAFF_WINDOW_WAITS) is None


def test_quiet_hours_within_one_day_hold_only_that_part_of_it():
    siesta = QuietHours(time(13), time(15))
    day = datetime(2027, 1, 8, tzinfo=UTC)
    allowed = [siesta.next_allowed(day.replace(hour=h), UTC).hour for h in (12, 13, 14, 15, 22)]
    assert allowed == [12, 15, 15, 15, 22]


@given(
    st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["Europe/London", "America/Santiago", "Pacific/Auckland", "Asia/Kolkata"]),
)
def test_the_next_allowed_time_is_the_first_in_their_daytime(moment, name):
    zone = ZoneInfo(name)
    allowed = NIGHT.next_allowed(moment, zone)
    assert moment <= allowed <= moment + timedelta(hours=12)
    assert time(8) <= allowed.astimezone(zone).time() < time(21)
    assert allowed == moment or allowed.astimezone(zone).time() == time(8)


def test_quiet_hours_that_end_in_the_repeated_hour_never_end_in_the_past():
    second_time_round = datetime(2027, 10, 31, 1, 10, tzinfo=UTC)
    hours_ = QuietHours(time(21), time(1, 30))
    allowed = hours_.next_allowed(second_time_round, ZoneInfo("Europe/London"))
    assert allowed == second_time_round + timedelta(minutes=20)
