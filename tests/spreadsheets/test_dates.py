from datetime import UTC, date, datetime

import pytest

from spreadsheets import BadFile, dates


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-02-03", "2024/2/3", "2024.02.03", "20240203", "03.02.2024", "3.2.24", "45325"),
        *("3 Feb 2024", "03-Feb-24", "February 3rd, 2024", "Feb. 3, 2024 at 9:30 PM", "3/Feb/2024"),
        *("3 de febrero de 2024", "3 de fev. de 2024", "3 février 2024", "3 fevrier 2024"),
        *("3. Februar 2024", "3 Februari 2024", "3 Şubat 2024", "3 февраля 2024"),
        *("Sat, 03 Feb 2024 10:00:00 GMT", "2024-02-03 10:00 IST", "2024-02-03T10:00:00.123Z"),
        "Sat Feb 03 2024 10:00:00 GMT+0530",
    ],
)
def test_a_day_is_read_however_it_is_spelled(cell):
    assert dates.read(cell).date() == dates.read(cell, dates.DAY_FIRST).date() == date(2024, 2, 3)


@pytest.mark.parametrize("offset", ["+05:30", " +0530", " GMT+0530", " UTC+05:30", " GMT +5:30"])
def test_an_offset_is_east_of_greenwich_when_it_has_a_plus(offset):
    assert dates.read(f"2024-01-31 05:30{offset}") == datetime(2024, 1, 31, tzinfo=UTC)


@pytest.mark.parametrize("cell", ["01/02/2024", "1-2-24 10:00", "Thu 01/02/2024", "1 2 2024"])
def test_the_order_of_day_and_month_is_never_guessed(cell):
    with pytest.raises(BadFile, match="day or the month first"):
        dates.read(cell)
    assert dates.read(cell, dates.DAY_FIRST).month == 2
    assert dates.read(cell, dates.MONTH_FIRST).month == 1


def test_a_date_against_the_chosen_order_is_refused():
    with pytest.raises(BadFile, match="25 where the month should be"):
        dates.read("25/01/2024", dates.MONTH_FIRST)


@pytest.mark.parametrize(
    "cell",
    ["", "12", "2024", "May 2024", "3 May", "10:30", "Monday", "1,250.00", "2024-05", "05/2024"],
)
def test_no_part_of_a_date_is_made_up(cell):
    with pytest.raises(BadFile, match="is not a date"):
        dates.read(cell)
