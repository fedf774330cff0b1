"""`make bench`: each figure beside its baseline. docs/performance.md gives the method."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from tests.faults.postgresql import Server, find_programs
from tests.fixtures.workspace import free_port

SIZED = ("scale", "pages", "upgrade")
SPEED = (
    *("cost", "sending", "rates", "brake", "intake", "statuses", "loop", "replies", "events"),
    *SIZED,
)
SIMULATED = ("policies", "forecast")
DATABASES = ("sqlite", "postgresql")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(SPEED + SIMULATED))
    parser.add_argument("--database", choices=DATABASES, action="append")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--sends", type=int, help="In `scale`, send to no more than this many.")
    options = parser.parse_args()
    parts = options.parts or [*SPEED, *SIMULATED]
    if unknown := set(parts) - {*SPEED, *SIMULATED}:
        parser.error(f"There is no part called {', '.join(sorted(unknown))}.")

    sends = [str(options.sends)] if options.sends else []
    jobs = [
        job
        for part in parts
        if part in SPEED
        for job in (
            [[part, str(size), *(sends if part == "scale" else [])] for size in options.sizes]
            if part in SIZED
            else [[part]]
        )
    ]
    for database in (options.database or DATABASES) if jobs else ():
        with _server(database) as server:
            for job in jobs:
                print(f"\n## {' '.join(job)}, on {database}\n", flush=True)
                _run_in_new_workspace(server, f"speed.{job[0]}", *job[1:])
    for part in parts:
        if part in SIMULATED:
            print(f"\n## {part}\n", flush=True)
            _run_in_new_workspace(None, part)


@contextmanager
def _server(database: str) -> Iterator[Server | None]:
    if database == "sqlite":
        yield None
        return
    if not (programs := find_programs()):
        sys.exit("PostgreSQL's server is not installed. Install it, or pass --database sqlite.")
    server = Server(programs)
    server.start()
    try:
        yield server
    finally:
        server.remove()


def _run_in_new_workspace(server: Server | None, *job: str) -> None:
    if server:
        with psycopg.connect(server.url, autocommit=True) as connection:
            connection.execute("DROP DATABASE IF EXISTS bench WITH (FORCE)")
            connection.execute("CREATE DATABASE bench")
    with tempfile.TemporaryDirectory(prefix="reprise-bench-") as home:
        # Set even where blank, so that no `.env` can point this at a real workspace.
        workspace = {
            "DJANGO_SETTINGS_MODULE": "benchmarks.speed.settings",
            "REPRISE_HOME": home,
            "DATABASE_URL": server.url.removesuffix("postgres") + "bench" if server else "",
            "PUBLIC_URL": f"http://127.0.0.1:{free_port()}",
            **dict.fromkeys(["SECRET_KEY", "SECRET_KEY_FALLBACKS", "EMAIL_URL", "DEBUG"], ""),
        }
        command = [sys.executable, "-m", "benchmarks.part", *job]
        subprocess.run(command, env=os.environ | workspace, check=True)


if __name__ == "__main__":
    main()
