from datetime import datetime

import pytest

from deliveries.housekeeping.weekly import send_if_due
from tests.factories.users import UserFactory
from tests.fixtures.shop import IST


def monday(hour, day=11):
    return datetime(2027, 1, day, hour, tzinfo=IST)


@pytest.fixture
def reader(sale, settings):
    settings.EMAIL_URL = "memorymail://"
    UserFactory(role="Support")
    return UserFactory(role="Marketer")


def test_it_goes_once_on_monday_morning_with_withheld_on_its_own_line(reader, mailoutbox):
    sent = [send_if_due(at) for at in (monday(7), monday(8), monday(9), monday(9, day=14))]

    assert sent == [False, True, False, False]
    [email] = mailoutbox
    assert email.to == [reader.email]
    assert email.subject == "[Reprise] Your week on WhatsApp, 4 to 10 Jan"
    lines = email.body.splitlines()
    assert "Reached: 6 (the week before: 0)" in lines
    assert "Ever withheld: 3 (the week before: 0)" in lines
    assert "Weekend sale (running): 10 people" in lines


def test_a_week_in_which_nothing_happened_has_no_report(reader, mailoutbox):
    assert not send_if_due(monday(9, day=25))
    assert not mailoutbox


def test_nothing_goes_without_an_email_url(reader, settings, mailoutbox):
    settings.EMAIL_URL = ""

    assert not send_if_due(monday(9))
    assert not mailoutbox
