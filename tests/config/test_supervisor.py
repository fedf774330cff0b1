"""The supervisor, over small real processes that say what happens to them."""

import os
import signal
import socket
import sys

import pytest

from config.ops.serving import ports
from core.refusals import Refusal
from tests.fixtures.workspace import MANAGE, Background, is_running, wait_for

SUPERVISOR = """
import sys
from config.ops.serving.supervisor import Child, supervise
supervise([Child("child", [sys.executable, "-uc", sys.argv[1]], {options})])
"""
# Its fork takes a moment to finish, as a worker with sends in flight does.
CHILD = """
import os, signal, sys, time
if os.fork() == 0:
    signal.signal(signal.SIGTERM, {on_term})
    print("started", os.getppid(), os.getpid())
time.sleep(100)
"""
FINISH = "lambda *_: (time.sleep(0.3), print('finished'), sys.exit())"


@pytest.fixture
def supervisor(tmp_path):
    started = []

    def start(options="", on_term=FINISH):
        code = [SUPERVISOR.format(options=options), CHILD.format(on_term=on_term)]
        started.append(
            Background([sys.executable, "-c", *code], tmp_path / "log", cwd=MANAGE.parent)
        )
        return started[-1]

    yield start
    for process in started:
        process.stop()


def life(process, number):
    """The ids of the child and its fork, once it has started for the nth time."""

    def lives():
        return [line.split()[1:] for line in process.output.splitlines() if "started" in line]

    wait_for(lambda: len(lives()) >= number, "the child to start")
    return [int(pid) for pid in lives()[number - 1]]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_waits_for_the_whole_group_to_finish(supervisor, number):
    process = supervisor()
    life(process, 1)
    process.send_signal(number)
    assert process.wait() == 0
    assert "finished" in process.output


def test_a_killed_supervisor_leaves_no_orphans(supervisor):
    process = supervisor()
    pids = life(process, 1)
    process.signal_group(signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, pids)), "the group to end")
    assert "finished" in process.output


def test_what_will_not_finish_is_killed(supervisor):
    process = supervisor("grace_seconds=0.2", on_term="signal.SIG_IGN")
    pids = life(process, 1)
    assert process.stop() == 0
    wait_for(lambda: not any(map(is_running, pids)), "the group to end", patience=30)


def test_a_dead_child_is_replaced_once_its_forks_have_finished(supervisor):
    process = supervisor()
    child, fork = life(process, 1)
    os.kill(child, signal.SIGKILL)
    life(process, 2)
    assert not is_running(fork)
    assert "finished" in process.output


def test_a_child_whose_heartbeat_stops_changing_is_replaced(supervisor):
    process = supervisor("heartbeat=lambda group: 'the same', stall_seconds=1")
    life(process, 2)
    assert "has stalled" in process.output


def test_a_port_that_another_server_would_share_is_refused():
    other = socket.create_server(("127.0.0.1", 0), reuse_port=True)
    with other, pytest.raises(Refusal, match="already in use"):
        ports.require_free("localhost", other.getsockname()[1])
    with pytest.raises(Refusal, match="1 to 65535"):
        ports.require_free("127.0.0.1", 70000)
