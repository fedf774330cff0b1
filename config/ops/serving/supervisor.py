"""Keeps commands running: starts again any that dies or stalls, and ends them all on a signal."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

logger = logging.getLogger(__name__)

LONGEST_BACK_OFF = 30
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@dataclass(frozen=True)
class Child:
    name: str
    command: Sequence[str]
    # Given the process group's id, a value that keeps changing while the child is well.
    heartbeat: Callable[[int], object] | None = None
    stall_seconds: float = 45
    # Long enough for a send that has begun to time out and be recorded.
    grace_seconds: float = 35


def python(module: str, *args: object) -> list[str]:
    # -P: a `config` in the current folder must not be taken for ours.
    return [sys.executable, "-P", "-m", module, *map(str, args)]


def supervise(children: Sequence[Child]) -> None:
    """Run until SIGTERM, SIGINT or SIGHUP, then wait for every child to end."""
    signals: list[int] = []
    for number in STOP_SIGNALS:
        # One that is ignored already, as under nohup, stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: signals.append(received))
    runs = [ChildProcess(child) for child in children]
    try:
        while not signals:
            runs = [run.poll() for run in runs]
            time.sleep(0.25)
        logger.info("Stopping, once the work in hand is recorded")
    finally:
        for run in runs:
            run.ask_to_stop()
        for run in runs:
            run.reap()


class ChildProcess:
    """One life of a child, in a process group of its own under `group_leader`."""

    def __init__(self, child: Child, back_off: float = 0) -> None:
        self.child = child
        self.back_off = back_off
        self.started_at = self.heartbeat_at = self.looked_at = time.monotonic()
        self.last_heartbeat: object = None
        self.restart_at: float | None = None
        self.stopping = False
        roots = [str(Path(__file__).resolve().parents[3]), os.environ.get("PYTHONPATH", "")]
        self.leader = subprocess.Popen(
            python("config.ops.serving.group_leader", child.grace_seconds, *child.command),
            stdin=subprocess.PIPE,
            start_new_session=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, roots))},
        )
        logger.info("Started the %s as process group %d", child.name, self.leader.pid)

    def poll(self) -> "ChildProcess":
        """Look at the child once. Returns this run, or the one that replaces it."""
        now = time.monotonic()
        if self.restart_at is not None:
            return ChildProcess(self.child, self.back_off) if now >= self.restart_at else self
        if self.leader.poll() is not None:
            self.reap()
            was_brief = now - self.started_at < LONGEST_BACK_OFF
            self.back_off = min(self.back_off * 2 + 1, LONGEST_BACK_OFF) if was_brief else 0
            self.restart_at = now + self.back_off
            logger.warning("The %s ended; starting it in %d s", self.child.name, self.back_off)
        elif not self.stopping and self._has_stalled(now):
            logger.error("The %s has stalled; stopping it", self.child.name)
            self.ask_to_stop()
        return self

    def ask_to_stop(self) -> None:
        self.stopping = True
        if self.leader.stdin:
            self.leader.stdin.close()
        if self.leader.poll() is None:
            self._signal_group(signal.SIGCONT)

    def reap(self) -> None:
        if self.restart_at is None:
            self.ask_to_stop()
            self.leader.wait()
            # A leader that was itself killed has left its group behind.
            self._signal_group(signal.SIGKILL)

    def _has_stalled(self, now: float) -> bool:
        # Judged by change, not by the time of day, so that no step of the clock looks like a stall.
        if self.child.heartbeat is None or now - self.looked_at < self.child.stall_seconds / 10:
            return False
        self.looked_at = now
        if (heartbeat := self.child.heartbeat(self.leader.pid)) != self.last_heartbeat:
            self.last_heartbeat, self.heartbeat_at = heartbeat, now
        return now - self.heartbeat_at > self.child.stall_seconds

    def _signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.leader.pid, number)
