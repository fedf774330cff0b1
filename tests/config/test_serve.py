"""The product as its users start it. CI runs the marked tests on the installed package too."""

import os
import re
import shlex
import signal

import pytest
import requests

from tests.fixtures.workspace import free_port, is_running, wait_for

# A utility template, since quiet hours would hold a marketing one for part of each day.
CAMPAIGN = ("--template", "order_update", "--tag", "all", "--param", "1={name}", "--param", "2=42")


def groups(serve, name):
    return [int(pid) for pid in re.findall(rf"{name} as process group (\d+)", serve.output)]


def connect_as_told(workspace, sandbox):
    wait_for(lambda: "--api-url" in sandbox.output, "the sandbox's instructions")
    words = shlex.split(sandbox.output.partition("\n\n")[2].replace("\\\n", ""))
    secrets = dict(word.split("=") for word in words if word.startswith("WHATSAPP_"))
    workspace.run(*words[words.index("connect") :], **secrets)


@pytest.mark.packaged
def test_serve_sends_a_campaign_and_hears_back_from_the_sandbox(workspace):
    sandbox = workspace.start("sandbox", "--port", free_port(), "--population", "perfect")
    serve = workspace.serve()
    connect_as_told(workspace, sandbox)
    (workspace.folder / "people.csv").write_text(
        "phone,name\n+919000000001,Asha Rao\n+919999131026,Nobody Home\n"
    )
    workspace.run("contacts", "import", "people.csv", "--tag", "all", "--consent", "checkout")
    workspace.run("campaign", "create", "orders", *CAMPAIGN)
    workspace.run("campaign", "launch", "orders")

    def is_settled():
        outcomes = workspace.json("campaign", "report", "orders", "--json")["outcomes"]
        return (outcomes["delivered"], outcomes["undeliverable"]) == (1, 1)

    wait_for(is_settled, "both outcomes")
    assert workspace.status("/healthz/workers") == 200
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
