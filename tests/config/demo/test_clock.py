from datetime import datetime, timedelta

import pytest
from django.urls import NoReverseMatch, reverse

from config.demo.clock import ZONE, Clock, in_daytime


def test_every_reader_of_the_file_sees_a_move_at_once(tmp_path):
    one, other = Clock(tmp_path / "clock"), Clock(tmp_path / "clock")
    then = datetime(2031, 5, 4, 12, tzinfo=ZONE)
    one.set(then)
    for clock in (other, Clock(tmp_path / "clock")):
        assert abs(clock.now() - then) < timedelta(hours=1)


@pytest.mark.parametrize(
    ("hour", "expected"), [(2, (4, 11)), (9, (4, 9)), (17, (4, 17)), (18, (5, 11)), (23, (5, 11))]
)
def test_night_moves_forward_to_the_morning(hour, expected):
    moved = in_daytime(datetime(2031, 5, 4, hour, tzinfo=ZONE))
    assert (moved.day, moved.hour) == expected


def test_a_real_workspace_has_no_banner_and_no_day_to_skip(client, db):
    assert b"Simulated" not in client.get("/admin/login/").content
    with pytest.raises(NoReverseMatch):
        reverse("skip_a_day")
