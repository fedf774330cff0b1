from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.utils import formats, timezone

from core.formatting import counted, duration, percent, stamp, when, width

FRIDAY = datetime(2027, 1, 8, 12, 34, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _in_india(settings):
    settings.TIME_ZONE = "Asia/Kolkata"


@pytest.mark.parametrize(
    ("days", "words"),
    [
        (1, "Saturday 18:04 IST"),
        (6, "Thursday 18:04 IST"),
        (7, "Fri 15 Jan, 18:04 IST"),
        (-1, "Thu 7 Jan, 18:04 IST"),
        (-9, "30 Dec 2026, 18:04 IST"),
    ],
)
def test_a_bare_weekday_always_means_the_coming_one(days, words):
    with time_machine.travel(FRIDAY):
        assert when(FRIDAY + timedelta(days=days)) == words


def test_a_zone_with_no_abbreviation_is_named_by_its_offset():
    assert stamp(FRIDAY, ZoneInfo("America/Sao_Paulo")) == "8 Jan 2027, 09:34 UTC-03"


def test_djangos_own_pages_name_the_zone():
    assert formats.localize(timezone.localtime(FRIDAY)) == "8 Jan 2027, 18:04 IST"


def test_the_admins_own_lists_keep_their_heading_and_menu_button(admin_client):
    html = admin_client.get("/admin/auth/user/").text

    assert "<h1" in html
    assert 'aria-label="Menu"' in html


@pytest.mark.parametrize(
    ("part", "whole", "words"),
    [
        (0, 9, "0%"),
        (1, 10**6, "<0.1%"),
        (1, 3, "33.3%"),
        (10**6 - 1, 10**6, ">99.9%"),
        (9, 9, "100%"),
        (0, 0, "–"),
    ],
)
def test_a_share_is_never_rounded_to_none_or_all(part, whole, words):
    assert percent(part, whole) == words


def test_counts_and_lengths_read_as_words():
    assert [counted(n, "retry,retries") for n in (1, 1200)] == ["1 retry", "1,200 retries"]
    assert duration(timedelta(hours=2, minutes=1, seconds=30)) == "2 hours 1 minute"
    assert duration(timedelta(days=1, minutes=5)) == "1 day"
    assert (width(1, 8), width(1, 0)) == ("12.50%", "0%")
