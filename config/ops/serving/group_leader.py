"""Leads one process group, and sees that none of it outlives the supervisor.

    python -m config.ops.serving.group_leader GRACE COMMAND...

Standard input is a pipe from the supervisor, which closes however the supervisor ends. When it
does, or when the command exits, the whole group gets SIGTERM. Whatever is left after GRACE
seconds is killed.
"""

import os
import select
import signal
import subprocess
import sys


def lead(grace: float, command: list[str]) -> None:
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    # Every fork of the command inherits this pipe, so it closes when the last of them has ended.
    all_ended, held_open = os.pipe()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[held_open])
    os.close(held_open)

    while process.poll() is None and not signals and not _closes(sys.stdin.fileno(), within=0.2):
        pass
    os.killpg(os.getpid(), signal.SIGTERM)
    os.killpg(os.getpid(), signal.SIGCONT)
    if _closes(all_ended, within=grace):
        process.wait()
    else:
        os.killpg(os.getpid(), signal.SIGKILL)


def _closes(pipe: int, within: float) -> bool:
    return bool(select.select([pipe], [], [], within)[0])


if __name__ == "__main__":
    lead(float(sys.argv[1]), sys.argv[2:])
