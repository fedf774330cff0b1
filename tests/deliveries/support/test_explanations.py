from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from campaigns.models import Campaign, Number
from contacts.models import Contact
from deliveries.models import Delivery
from deliveries.rules.outcomes import Outcome, Position, Reason
from deliveries.support import reasons
from deliveries.support.causes import Cause, Duty
from deliveries.support.customer_words import for_customer
from deliveries.support.explanations import explain
from deliveries.support.outlook import Outlook
from whatsapp.errors import TABLE

NOW = datetime(2027, 1, 8, 12, 0, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def _friday():
    with time_machine.travel(NOW, tick=False):
        yield


def said(
    outcome, reason="", name="Asha Sample", hold="", plan=None, countries=("IN", "IN"), **fields
):
    fields = {"sent_at": NOW, "delivered_at": NOW, **fields}
    campaign = Campaign(offer_ends_at=NOW + 7 * DAY, number=Number(country=countries[0]))
    contact = Contact(name=name, country=countries[1])
    delivery = Delivery(
        campaign=campaign, contact=contact, outcome=outcome, reason=reason, **fields
    )
    return explain(delivery, Outlook(plan or delivery.position, hold), [], NOW)


@pytest.mark.parametrize("outcome", Outcome.values)
def test_every_outcome_says_what_happened_and_what_comes_next_in_whole_sentences(outcome):
    for reason in ["", *Reason.values]:
        for sentence in said(outcome, reason, due_at=NOW + DAY)[:2]:
            assert sentence[0].isupper()
            assert sentence.endswith(".")
            assert not set(sentence) & set("{}_–")


@pytest.mark.parametrize("outcome", ["queued", "retry_scheduled", "withheld", "skipped"])
def test_each_reason_has_words_of_its_own(outcome):
    texts = {said(outcome, reason, due_at=NOW + DAY)[:2] for reason in Reason.values}
    assert len(texts) == len(Reason.values) == len(reasons.WORDS)


def test_a_planned_retry_names_its_day_and_zone():
    explanation = said("retry_scheduled", due_at=NOW + DAY)
    assert "Asha has had a lot of marketing lately" in explanation.what
    assert explanation.next == "We will try again on Saturday 12:00 UTC."


def test_a_us_number_is_not_told_that_it_had_too_much_marketing():
    assert "a lot of marketing" not in said("withheld", "us_paused").what


@pytest.mark.parametrize("outcome", ["retry_scheduled", "withheld"])
@pytest.mark.parametrize(
    ("countries", "told"), [(("IN", "GB"), True), (("DE", "IN"), True), (("IN", "BR"), False)]
)
def test_staff_are_told_when_the_limit_should_have_been_off(outcome, countries, told):
    assert ("limit is off" in said(outcome, countries=countries).advice) == told


def test_no_time_is_promised_while_sending_is_paused():
    explanation = said("retry_scheduled", due_at=NOW + DAY, hold="The number is paused.")
    assert "Saturday" not in explanation.next
    assert explanation.advice == "The number is paused."


def test_no_time_is_promised_past_the_end_of_the_offer():
    plan = Position(Outcome.SKIPPED, Reason.OFFER_ENDED)
    assert "not expected to go" in said("queued", due_at=NOW + 8 * DAY, plan=plan).next


def test_an_accepted_message_may_arrive_after_the_offer_but_not_after_30_days():
    assert "even after the offer" in said("accepted").next
    assert "will not arrive" in said("accepted", sent_at=NOW - 31 * DAY).next


def test_a_recovered_message_says_which_try_arrived():
    assert (
        "but our second retry reached Asha's phone" in said("delivered", recovered_by="retry_2")[0]
    )


def test_a_name_is_never_read_as_a_placeholder():
    assert "{name.__class__} had opted out" in said("skipped", "opted_out", "{name.__class__}").what


def test_no_failed_delivery_is_filed_under_we_will_retry():
    codes = [None, 999999, *(code for codes, _ in TABLE for code in codes)]
    assert Duty.RETRY not in {Cause.of("failed", "", code).about.duty for code in codes}


def told(outcome, reason="", hold="", **fields):
    contact = Contact(name="Asha", phone="+919000000001", time_zone="Asia/Kolkata")
    times = {"sent_at": NOW, "delivered_at": NOW}
    delivery = Delivery(contact=contact, outcome=outcome, reason=reason, **times, **fields)
    return for_customer(delivery, Outlook(delivery.position, hold), NOW)


@pytest.mark.parametrize("outcome", Outcome.values)
def test_the_words_to_copy_speak_to_the_customer_and_keep_our_business_out(outcome):
    for reason in ["", *Reason.values]:
        words = told(outcome, reason)
        assert " you" in words
        assert not any(ours in words for ours in ("Asha", "campaign", "holdout", "policy", "–"))


def test_the_customer_is_promised_a_retry_in_their_own_time_unless_sending_is_paused():
    words = told("retry_scheduled", due_at=NOW + DAY)
    assert words.startswith("We tried to send you a message on 8 Jan 2027, 17:30 IST")
    assert words.endswith("We will try again on Saturday 17:30 IST.")
    assert "We will" not in told("retry_scheduled", hold="Paused.", due_at=NOW + DAY)
