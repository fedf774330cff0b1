from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from contacts.engagement import DATES
from contacts.models import Contact
from tests.contacts.imports.test_exports import state
from tests.contacts.imports.test_other_tools import LEO, MIRA, file
from tests.contacts.imports.test_undo import take_back
from tests.factories.contacts import ContactFactory

JANUARY, MARCH, MAY = (datetime(2024, month, 25, 10, tzinfo=UTC) for month in (1, 3, 5))
HEADERS = {
    "last_read_at": "last_read_at; Last Read; Last Message Read At; lastReadDate; Última leitura",
    "last_replied_at": "last_replied_at; Last Reply Date; Last Incoming Message; Last inbound at",
    "last_clicked_at": "last_clicked_at; Last Click; Last link clicked on",
    "last_engaged_at": "Last Active; Last Seen; Last Interaction Time; Last activity (UTC)",
}


def dates(phone=MIRA):
    found = Contact.objects.values(*DATES, "last_wrote_at").get(phone=phone)
    return {name: at for name, at in found.items() if at}


@pytest.mark.parametrize(
    ("column", "header"), [(c, h) for c, listed in HEADERS.items() for h in listed.split("; ")]
)
def test_a_date_is_read_under_its_usual_headers_and_opens_no_window(run_import, column, header):
    run_import(file(header, JANUARY.isoformat()))
    assert dates() == {column: JANUARY, "last_engaged_at": JANUARY}


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Last Seen (Asia/Kolkata)", "Thu Jan 25 2024 15:30:00 GMT+0530 (India Standard Time)"),
        ("Last heard from (CET)", "1706176800.25"),
        ("Last Active (GMT+5:30)", "1706176800000000"),
    ],
)
def test_what_programs_write(run_import, header, cell):
    run_import(file(header, cell))
    assert dates()["last_engaged_at"] == JANUARY


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Last Order Date", "2024-01-25"),
        ("Last message sent", "2024-01-25"),
        ("Last email click date", "2024-01-25"),
        ("Last Open,Email", "2024-01-25,mira@example.com"),
        ("Last reply", "Thanks"),
        ("fields.last_read_at", "2024-01-25"),
    ],
)
def test_other_columns_stay_fields(run_import, header, row):
    run_import(file(header, row))
    assert (dates(), len(Contact.objects.get().fields)) == ({}, len(header.split(",")))


def test_the_dates_set_the_tier(run_import):
    days = (f"{timezone.now() - timedelta(days=ago):%Y-%m-%d}" for ago in (3, 60, 200))
    run_import(file("Last Active", *days))
    assert [one["engagement"] for one in state().values()] == ["engaged", "cooling", "new"]


def test_a_date_never_moves_back(run_import):
    ContactFactory(phone=MIRA, last_read_at=MARCH, last_engaged_at=MARCH)
    rows = [f"{MIRA},{JANUARY},{MAY}", f"{MIRA},{JANUARY},{JANUARY}"]
    run_import("\n".join(["Phone,Last Read,Last Click", *rows]))
    assert dates() == {"last_read_at": MARCH, "last_clicked_at": MAY, "last_engaged_at": MAY}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("2999-01-01", "in the future"),
        ("soon", "not a date"),
        ("01/02/2024", "--date-order"),
        ("1970-01-01", "too long ago"),
    ],
)
def test_a_bad_date_is_reported_and_the_rest_of_its_row_counts(run_import, cell, cause):
    [warning] = run_import(file("last_read_at,Last Click", f"{cell},{MAY}"))["warnings"]
    assert warning["row"] == 2
    assert cause in warning["reason"]
    assert dates() == {"last_clicked_at": MAY, "last_engaged_at": MAY}


def test_never_is_no_date_and_no_fault(run_import):
    assert "warnings" not in run_import(file("Last Seen", "Never", "-", "0000-00-00 00:00:00"))
    assert dates() == {}


def test_other_dates_show_which_comes_first(run_import):
    run_import(file("Last Read", "03/05/2024 10:00", "25/01/2024 10:00"))
    assert dates()["last_read_at"].month == 5


def test_undo_takes_back_the_dates_that_have_not_moved_since(run_import):
    for phone in (MIRA, LEO):
        ContactFactory(phone=phone, last_read_at=JANUARY, last_engaged_at=JANUARY)
    result = run_import(file("Last Read,Last Reply", *[f"{MARCH},{MARCH}"] * 2))
    Contact.objects.filter(phone=LEO).update(last_read_at=MAY, last_engaged_at=MAY)
    take_back(result["id"])
    assert dates(MIRA) == {"last_read_at": JANUARY, "last_engaged_at": JANUARY}
    assert dates(LEO) == {"last_read_at": MAY, "last_engaged_at": MAY}
