import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.faults.rig import Rig
from tests.fixtures.workspace import free_port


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


class Server:
    """A PostgreSQL of the test's own, which it may crash."""

    def __init__(self, programs):
        self._programs, self._port = programs, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="reprise-postgresql-"))
        self.url = f"postgres://postgres@127.0.0.1:{self._port}/postgres"
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "postgres", "-E", "UTF8")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self.folder)


@pytest.fixture
def own_server(postgresql):
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not any(found):
        pytest.skip("PostgreSQL's server programs are not installed.")
    server = Server(Path(next(filter(None, found))).resolve().parent)
    server.start()
    yield server
    server.crash()
    shutil.rmtree(server.folder)
