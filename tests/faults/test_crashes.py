import os
import signal
import time

import pytest

from tests.faults.rig import Rig, group_of, worker_of
from tests.fixtures.workspace import wait_for

DIE_AFTER = """
import os, pydoc, signal
from deliveries import worker
owner = pydoc.locate("{owner}")
step, calls = getattr(owner, "{name}"), []
def fatal(*args, **kwargs):
    result = step(*args, **kwargs)
    calls.append(1)
    if len(calls) == {call}:
        os.kill(os.getpid(), signal.SIGKILL)
    return result
setattr(owner, "{name}", fatal)
Chore.objects.update(leased_until=None)  # Or it would wait out the last one's lease.
worker.work()
"""
STEPS = [
    ("deliveries.runs.enrolment", "insert_rows", 1),  # Enrolled, not committed.
    ("deliveries.sending.batch", "save_outcomes", 4),  # Claimed, not committed.
    ("deliveries.sending.threads.Senders", "warm_up", 4),  # Between claims.
    ("deliveries.sending.dispatch.Dispatch", "add_job", 30),  # Midway through a claim.
    ("deliveries.sending.threads.Senders", "submit", 3),  # Committed, not yet sent.
    ("whatsapp.client.Client", "send", 15),  # Answered, not recorded.
    ("deliveries.sending.recording", "settle", 3),  # Recorded, not committed.
    ("deliveries.inbox.effects", "_note_received", 1),  # Webhooks applied, not committed.
]


def test_a_worker_killed_at_each_step_sends_nobody_twice_and_forgets_nobody(rig):
    rig = rig(people=500)
    rig.listen()
    rig.workspace.python(
        "from campaigns import states; states.launch(Campaign.objects.get(), 'tests')"
    )
    for owner, name, call in STEPS:
        code = DIE_AFTER.format(owner=owner, name=name, call=call)
        killed = rig.workspace.run("shell", "--command", code, check=False)
        assert killed.returncode == -signal.SIGKILL, (name, killed.stderr)
    rig.check(kills=len(STEPS))


def test_a_request_that_was_unanswered_at_the_kill_is_unknown_until_a_webhook_settles_it(rig):
    rig = rig(people=200)
    rig.sandbox.script(requests=81, hang=True)
    rig.launch()
    work = rig.workspace.start("work")
    rig.wait_for_sends(81)
    work.signal_group(signal.SIGKILL)
    work.wait()
    assert rig.finish()["sale", rig.sandbox.requests[80].to] == "unknown"
    rig.sandbox.release()
    rig.listen()
    rig.check(kills=1)


def test_a_second_worker_started_midway_sends_nobody_twice(rig):
    rig = rig(people=50, rate=20, latency=1)
    rig.launch()
    first = rig.workspace.start("work")
    rig.wait_for_sends(5)
    rig.workspace.run("work")
    assert first.wait() == 0
    assert sorted(request.to for request in rig.sandbox.requests) == rig.phones


@pytest.mark.parametrize("command", ["work", "serve"])
def test_sigterm_strands_nothing(rig, command):
    rig = rig(people=1000, latency=0.3)
    rig.launch()
    process = rig.workspace.serve() if command == "serve" else rig.workspace.start(command)
    rig.wait_for_sends(40)
    process.signal_group(signal.SIGTERM)
    process.wait()
    assert rig.workspace.python("print(Attempt.objects.filter(state='sending').count())") == "0"
    outcomes = rig.workspace.json("campaign", "report", "sale", "--json")["outcomes"]
    assert outcomes["accepted"] == len(rig.sandbox.taken) == 1000 - outcomes["queued"] < 1000


def test_serve_outlives_the_death_of_an_idle_worker_a_busy_one_the_cluster_and_the_web(rig):
    rig = rig(people=650)
    serve = rig.workspace.serve()
    rig.sandbox.post_to(rig.workspace.url)
    wait_for(lambda: rig.workspace.status("/healthz/workers") == 200, "a heartbeat")
    os.kill(worker_of(serve), signal.SIGKILL)
    rig.launch()
    rig.wait_for_sends(100)
    os.kill(worker_of(serve), signal.SIGKILL)
    rig.wait_for_sends(250)
    os.killpg(group_of(serve, "web server"), signal.SIGKILL)
    rig.wait_for_sends(400)
    os.killpg(group_of(serve, "worker cluster"), signal.SIGKILL)
    rig.wait_for_sends(650 - 2 * rig.rate // 4)
    rig.check(kills=2)


def test_a_database_restart_loses_no_answer_and_no_webhook(own_server, new_workspace, new_sandbox):
    workspace = new_workspace(migrated=False)
    workspace.env["DATABASE_URL"] = own_server.url
    workspace.run("migrate")
    rig = Rig(workspace, new_sandbox(latency=0.2), people=400, rate=100)
    serve = workspace.serve()
    rig.sandbox.post_to(workspace.url)
    rig.launch()
    rig.wait_for_sends(100)
    own_server.crash()
    time.sleep(1)  # Long enough for answers and webhooks to meet the outage.
    own_server.start()
    rig.wait_for_sends(400 - rig.rate // 4)
    rig.check(kills=1)
    serve.stop()
