import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.fixtures.workspace import free_port


def find_programs():
    """The folder of PostgreSQL's server programs, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    initdb = next(filter(None, [*debian, shutil.which("initdb")]), None)
    return initdb and Path(initdb).resolve().parent


class Server:
    """A PostgreSQL of one's own, on loopback, with the settings that it ships with."""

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
        options = f"-p {self._port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self.folder)
