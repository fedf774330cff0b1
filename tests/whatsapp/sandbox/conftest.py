from datetime import UTC, datetime, timedelta

import pytest


class Clock:
    def __init__(self):
        self.now = datetime(2027, 1, 8, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def skip(self, **how_long):
        self.now += timedelta(**how_long)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def sandbox(new_sandbox, clock):
    return new_sandbox(clock=clock)
