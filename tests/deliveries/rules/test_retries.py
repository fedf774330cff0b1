from datetime import time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deliveries.rules import positions
from deliveries.rules.gate import Stop, Wait
from deliveries.rules.outcomes import Kind, Outcome, Position, Reason, State
from deliveries.rules.positions import AttemptSummary, Overrides
from deliveries.rules.retries import Withheld, plan_retry, retries_that_fit
from tests.deliveries.rules.given import NOW, hours, offer, person


@pytest.mark.parametrize(
    ("withheld", "due", "reason"),
    [
        (Withheld(NOW), 24, None),
        (Withheld(NOW, retries_made=1), 48, None),
        (Withheld(hours(-100)), 0, None),
        (Withheld(hours(-20)), 14, Reason.QUIET_HOURS),
    ],
)
def test_a_planned_time_is_a_true_one(withheld, due, reason):
    plan = plan_retry(withheld, offer(), person(), NOW)
    assert plan == Position(Outcome.RETRY_SCHEDULED, reason, hours(due))


GIVE_UPS = [
    ({}, {"opted_out": True}, Reason.OPTED_OUT),
    ({"cancelled": True}, {}, Reason.CANCELLED),
    ({}, {"in_us": True, "wrote_at": NOW}, Reason.US_PAUSED),
    ({"max_retries": 1}, {}, Reason.RETRIES_USED),
    ({"retry": False}, {}, Reason.RETRY_OFF),
    ({"ends": 49}, {}, Reason.OFFER_ENDED),
    ({}, {"converted": True}, Reason.CONVERTED),
]


@pytest.mark.parametrize("row", range(len(GIVE_UPS)))
def test_the_first_reason_that_applies_is_given(row):
    of_offer, of_person = {}, {}
    for more_of_offer, more_of_person, _ in GIVE_UPS[row:]:
        of_offer, of_person = of_offer | more_of_offer, of_person | more_of_person
    plan = plan_retry(Withheld(NOW, 1), offer(**of_offer), person(**of_person), NOW)
    assert plan == Position(Outcome.WITHHELD, GIVE_UPS[row][2])


def test_staff_get_past_the_toggle_but_not_past_the_wait_or_the_second_retry():
    off = offer(retry=False, max_retries=1)
    assert plan_retry(Withheld(NOW, 1, asked=True), off, person(), NOW).due_at == hours(48)
    assert plan_retry(Withheld(NOW, 2, asked=True), off, person(), NOW).reason == "retries_used"


@pytest.mark.parametrize(("ends", "fit"), [(25, []), (26, [24]), (54, [24]), (168, [24, 72])])
def test_how_many_retries_fit(ends, fit):
    assert retries_that_fit(NOW, offer(ends), person()) == [hours(at) for at in fit]


@given(
    ago=st.floats(0, 300),
    made=st.integers(0, 4),
    asked=st.booleans(),
    most=st.integers(0, 9),
    ends=st.floats(-5, 400),
    zone=st.sampled_from(["Asia/Kolkata", "America/Sao_Paulo", "Pacific/Auckland"]).map(ZoneInfo),
)
def test_no_retry_is_early_or_a_third_or_after_the_offer(ago, made, asked, most, ends, zone):
    withheld = Withheld(hours(-ago), made, asked)
    plan = plan_retry(withheld, offer(ends, max_retries=most), person(zone=zone), NOW)
    if plan.due_at is None:
        assert plan.outcome is Outcome.WITHHELD
        assert plan.reason
    else:
        assert made < 2
        assert max(NOW, withheld.at + timedelta(hours=24)) <= plan.due_at < hours(ends - 1)
        assert time(8) <= plan.due_at.astimezone(zone).time() < time(21)


def tries(text):
    pairs = (word.split(":") for word in text.split())
    return [AttemptSummary(Kind(kind), State(state), NOW) for kind, state in pairs]


@pytest.mark.parametrize(
    ("history", "outcome", "reason", "due"),
    [
        ("first:sending", "accepted", None, None),
        ("first:unknown", "unknown", None, None),
        ("first:opted_out", "skipped", "opted_out", None),
        ("first:throttled", "queued", "throttled", 5 / 3600),
        ("first:not_sent first:throttled", "queued", "throttled", 10 / 3600),
        ("first:paused", "queued", "paused", 0),
        ("first:glitch first:glitch", "queued", "throttled", 10 / 3600),
        ("first:glitch first:throttled first:glitch first:glitch", "failed", None, None),
        ("first:throttled first:withheld", "retry_scheduled", None, 24),
        ("first:withheld retry:sending", "accepted", None, None),
        ("first:withheld retry:throttled", "retry_scheduled", "throttled", 5 / 3600),
        ("first:withheld retry:paused", "retry_scheduled", "paused", 0),
        ("first:withheld retry:throttled retry:withheld", "retry_scheduled", None, 48),
        ("first:withheld retry:withheld retry:withheld", "withheld", "retries_used", None),
        ("first:withheld retry:opted_out", "withheld", "opted_out", None),
        ("first:withheld retry:undeliverable", "undeliverable", None, None),
        ("first:withheld retry:unknown", "unknown", None, None),
        ("first:withheld retry:failed resend:withheld", "withheld", "retries_used", None),
        ("first:withheld window:withheld", "retry_scheduled", None, 24),
        ("first:withheld window:throttled", "retry_scheduled", None, 24),
        ("first:experiment window:withheld", "experiment", None, None),
        ("first:delivered retry:withheld", "delivered", None, None),
        ("first:unknown resend:withheld", "unknown", None, None),
        ("first:unknown resend:experiment", "unknown", None, None),
        ("first:unknown resend:failed", "unknown", None, None),
        (
            "first:glitch first:glitch first:glitch resend:throttled",
            "queued",
            "throttled",
            40 / 3600,
        ),
        ("first:accepted resend:throttled", "accepted", None, None),
    ],
)
def test_where_attempts_leave_a_delivery(history, outcome, reason, due):
    position = positions.after_attempts(tries(history), Overrides(), offer(), person(), NOW)
    assert position == Position(outcome, reason, None if due is None else hours(due))


@pytest.mark.parametrize(
    ("before", "verdict", "after"),
    [
        ("queued", Stop(Reason.HOLDOUT), ("skipped", "holdout")),
        ("queued", Wait(Reason.COOLDOWN, hours(500)), ("queued", "cooldown")),
        ("queued", Wait(Reason.COOLDOWN, hours(99), Reason.RESTING), ("skipped", "resting")),
        ("retry_scheduled", Stop(Reason.NO_CONSENT), ("withheld", "no_consent")),
        (
            "retry_scheduled",
            Wait(Reason.RESTING, hours(99), Reason.RESTING),
            ("retry_scheduled", "resting"),
        ),
        ("retry_scheduled", Wait(Reason.COOLDOWN, hours(167.5)), ("withheld", "offer_ended")),
    ],
)
def test_where_the_gate_leaves_a_delivery(before, verdict, after):
    position = positions.turned_back(Position(Outcome(before)), verdict, Overrides(), offer())
    assert (position.outcome, position.reason) == after


def test_a_resend_that_never_leaves_goes_back_to_what_it_was():
    requests = Overrides(resend_of=Outcome.UNKNOWN)
    position = positions.dropped(Position(Outcome.QUEUED), Reason.CANCELLED, requests)
    assert position == Position(Outcome.UNKNOWN)
