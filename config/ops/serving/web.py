"""The web server: `python -m config.ops.serving.web ADDRESS PORT PROCESSES THREADS`."""

import sys

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels


def run(address: str, port: int, processes: int, threads: int) -> None:
    Granian(
        "config.wsgi:application",
        interface=Interfaces.WSGI,
        address=address,
        port=port,
        workers=processes,
        blocking_threads=threads,
        websockets=False,
        workers_kill_timeout=10,
        log_level=LogLevels.error,
    ).serve()


if __name__ == "__main__":
    run(sys.argv[1], *map(int, sys.argv[2:]))
