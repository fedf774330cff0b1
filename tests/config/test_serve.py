"""The product as its users start it. CI runs the marked tests on the installed package too."""

import os
import re
import shlex
import signal
from datetime import datetime, timedelta

import pytest
import requests

from config.demo.clock import Clock, this_morning
from tests.fixtures.workspace import free_port, is_running, wait_for

CUSTOMERS = """Name,Phone,Accepts WhatsApp Marketing
Asha Rao,+919000000001,yes
Bela Shah,+919000000002,no
Chet Iyer,+919000000003,unsubscribed
"""
ASHA = "+919000000001"
CAMPAIGN = (
    *("--template", "weekend_sale", "--tag", "all"),
    *("--param", "1={first_name}", "--param", "2=30%"),
)
SETTINGS_WITH_A_CLOCK = """
from config.demo.clock import Clock
from config.settings import *
CLOCK = Clock(REPRISE_HOME / "clock").now
"""


def shared_clock(workspace):
    """One clock for all of the workspace's processes, set to a morning clear of quiet hours."""
    (workspace.folder / "with_a_clock.py").write_text(SETTINGS_WITH_A_CLOCK)
    workspace.env |= {"DJANGO_SETTINGS_MODULE": "with_a_clock", "PYTHONPATH": workspace.folder}
    clock = Clock(workspace.home / "clock")
    clock.set(this_morning() + timedelta(days=1))
    return clock


def groups(serve, name):
    return [int(pid) for pid in re.findall(rf"{name} as process group (\d+)", serve.output)]


def connect_as_told(workspace, sandbox):
    wait_for(lambda: "--api-url" in sandbox.output, "the sandbox's instructions")
    words = shlex.split(sandbox.output.partition("\n\n")[2].replace("\\\n", ""))
    secrets = dict(word.split("=") for word in words if word.startswith("WHATSAPP_"))
    workspace.run(*words[words.index("connect") :], **secrets)


@pytest.mark.packaged
def test_serve_sends_to_the_one_who_said_yes_and_recovers_their_withheld_message(workspace):
    clock, port = shared_clock(workspace), free_port()
    sandbox = workspace.start("sandbox", "--port", port, "--population", "perfect")
    serve = workspace.serve()
    connect_as_told(workspace, sandbox)
    control = f"http://127.0.0.1:{port}/sandbox"
    withhold_once = {"to": ASHA, "fail": 131049, "times": 1}
    requests.post(f"{control}/script", json=withhold_once, timeout=60).raise_for_status()
    (workspace.folder / "people.csv").write_text(CUSTOMERS)
    workspace.run("contacts", "import", "people.csv", "--tag", "all", "--consent", "checkout")
    workspace.run("campaign", "create", "sale", *CAMPAIGN)
    workspace.run("campaign", "launch", "sale")

    def report_with_one(outcome):
        report = workspace.json("campaign", "report", "sale", "--json")
        return report["outcomes"][outcome] == 1 and report

    wait_for(lambda: report_with_one("retry_scheduled"), "the message to be withheld")
    assert workspace.status("/healthz/workers") == 200
    clock.set(clock.now() + timedelta(hours=24, minutes=1))
    report = wait_for(lambda: report_with_one("delivered"), "the retry to arrive")
    assert (report["recovered"], report["outcomes"]["skipped"]) == (1, 2)
    sent = requests.get(f"{control}/requests", timeout=60).json()["requests"]
    assert [(each["to"], each["code"]) for each in sent] == [(ASHA, 131049), (ASHA, None)]
    first, retry = (datetime.fromisoformat(each["at"]) for each in sent)
    assert retry - first >= timedelta(hours=24)

    files = re.findall(r'"(/static/[^"]+)"', requests.get(workspace.url, timeout=60).text)
    assert "/static/reprise/kit.css" in files
    assert {workspace.status(file) for file in files} == {200}

    assert serve.stop() == 0
    assert workspace.status("/healthz") is None
    assert "Traceback" not in serve.output


def test_serve_replaces_what_dies_and_leaves_nothing_when_killed(workspace):
    serve = workspace.serve()
    assert "already in use" in workspace.refused("serve", "--port", workspace.port)
    for name in ("web server", "worker cluster"):
        os.killpg(groups(serve, name)[0], signal.SIGKILL)
    wait_for(lambda: len(groups(serve, "(?:server|cluster)")) == 4, "both to be started again")
    cluster = groups(serve, "worker cluster")[-1]
    beat = f"print(Heartbeat.objects.filter(cluster__endswith=':{cluster}').count())"
    wait_for(lambda: workspace.status("/healthz") == 200, "the new web server")
    wait_for(lambda: workspace.python(beat) == "1", "the new cluster's heartbeat")

    serve.kill()
    wait_for(lambda: not any(map(is_running, groups(serve, "(?:server|cluster)"))), "all to end")
    assert workspace.status("/healthz") is None


def test_a_bare_cluster_ends_when_its_whole_group_is_told_to(workspace):
    cluster = workspace.start("qcluster")
    wait_for(lambda: workspace.python("print(Heartbeat.objects.count())") == "1", "a heartbeat")
    assert cluster.stop() == 0
