from datetime import UTC, datetime

import pytest


@pytest.fixture
def clock(time_machine):
    """A clock that stands still until it is shifted."""
    time_machine.move_to(datetime(2027, 1, 10, 12, tzinfo=UTC), tick=False)
    return time_machine
