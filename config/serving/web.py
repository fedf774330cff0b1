"""The web server: `python -m config.serving.web ADDRESS PORT PROCESSES`."""

import sys

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels


def run(address: str, port: int, processes: int) -> None:
    Granian(
        "config.wsgi:application",
        interface=Interfaces.WSGI,
        address=address,
        port=port,
        workers=processes,
        # Each thread keeps a database connection. Left alone, granian would start hundreds.
        blocking_threads=16,
        websockets=False,
        workers_kill_timeout=10,
        log_level=LogLevels.error,
    ).serve()


if __name__ == "__main__":
    run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
