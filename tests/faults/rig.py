"""A workspace of real processes, joined to the sandbox, and judged by what the provider took."""

import json
import re
import subprocess
from collections import Counter, defaultdict

from tests.fixtures.workspace import wait_for

SET_UP = """
from django.core.management import call_command as run
run("connect", *{connect})
run("contacts", "import", "people.csv", "--tag", "all", "--consent", "checkout")
Policy.load().save()
Policy.objects.update(quiet_start=None, quiet_end=None)
run("campaign", "create", "sale", "--template", "hello", "--tag", "all")
"""
# The clock moves past every lease and back-off, so that the test need not wait for them.
FINISH = """
import json, time_machine
from datetime import timedelta
from django.utils import timezone
from deliveries import worker
with time_machine.travel(timezone.now() + timedelta(minutes={minutes})):
    worker.work()
rows = Delivery.objects.values_list("campaign__slug", "contact__phone", "outcome")
print(json.dumps(list(rows)))
"""


class Rig:
    def __init__(self, workspace, sandbox, people, rate):
        self.workspace, self.sandbox, self.rate = workspace, sandbox, rate
        self.phones = [f"+9190003{n:05}" for n in range(people)]
        self._minutes = 0
        (workspace.folder / "people.csv").write_text("\n".join(["phone", *self.phones]))
        connect = [*sandbox.connect_arguments(), "--rate", str(rate)]
        workspace.python(SET_UP.format(connect=connect), **sandbox.secrets())

    def launch(self):
        self.workspace.run("campaign", "launch", "sale")

    def listen(self):
        """Start a web process alone, and have the sandbox post to it."""
        web = self.workspace.serve("--no-worker")
        self.sandbox.post_to(self.workspace.url)
        return web

    def wait_for_sends(self, count):
        wait_for(lambda: len(self.sandbox.requests) >= count, f"{count} requests")

    def finish(self):
        """Do all that is left, and give each (campaign, phone) its outcome."""
        self._minutes += 20
        rows = json.loads(self.workspace.python(FINISH.format(minutes=self._minutes)))
        return {(slug, phone): outcome for slug, phone, outcome in rows}

    def settle(self):
        self.finish()
        self.sandbox.wait_for_webhooks()
        return self.finish()

    def check(self, kills=0):
        """Nobody twice, nobody forgotten, and few claimed who never went."""
        outcomes = self.settle()
        taken = Counter(request.to for request in self.sandbox.taken)
        assert set(taken.values()) == {1}
        assert outcomes == {
            ("sale", phone): "delivered" if phone in taken else "unknown" for phone in self.phones
        }
        assert len(self.phones) - len(taken) <= kills * self.rate / 4


def group_of(serve, child):
    """The process group in which `serve` last started that child."""
    return int(wait_for(lambda: re.findall(rf"{child} as process group (\d+)", serve.output))[-1])


def worker_of(serve):
    """The older worker of the cluster that `serve` is running."""

    def find():
        table = subprocess.run(["ps", "-eo", "pgid=,ppid=,pid="], capture_output=True, text=True)
        group, children = group_of(serve, "worker cluster"), defaultdict(list)
        for pgid, parent, pid in (map(int, line.split()) for line in table.stdout.splitlines()):
            if pgid == group:
                children[parent].append(pid)
        # django-q starts two workers, and then its monitor and its pusher.
        return next((pool[0] for pool in children.values() if len(pool) == 4), None)

    return wait_for(find, "a worker")
