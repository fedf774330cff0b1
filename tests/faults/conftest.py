import os

import pytest

from tests.faults.postgresql import Server, find_programs
from tests.faults.rig import Rig


@pytest.fixture
def rig(workspace, new_sandbox):
    """`rig(people, rate)`: a draft called `sale`, and a provider that answers in 50 ms."""
    return lambda people, rate=100, latency=0.05: Rig(
        workspace, new_sandbox(latency=latency), people, rate
    )


@pytest.fixture
def postgresql():
    if not os.environ["DATABASE_URL"].startswith("postgres"):
        pytest.skip("This is about PostgreSQL. Set DATABASE_URL to run it.")


@pytest.fixture
def own_server(postgresql):
    if not (programs := find_programs()):
        pytest.skip("PostgreSQL's server programs are not installed.")
    server = Server(programs)
    server.start()
    yield server
    server.remove()
