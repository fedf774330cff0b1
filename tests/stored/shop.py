"""A small shop's workspace, as one release stored it, for every later release to open.

To add a release's, run `python -m tests.stored.shop FOLDER` and commit the folder. Never change
one that is there.
"""

import gzip
import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.fixtures.workspace import Workspace

SECRET_KEY = "made-up-for-the-stored-workspaces-and-good-for-nothing-else"
PRELUDE = """
import json, time_machine
from datetime import UTC, datetime, timedelta
from io import StringIO
from django.core.management import call_command

def run(words):
    out = StringIO()
    call_command(*words.split(), stdout=out, stderr=StringIO())
    return out.getvalue()

clock = time_machine.travel(datetime(2027, 1, 8, 12, 30, tzinfo=UTC)).start()
"""
FILL = """
from django.test import Client
from tests.fixtures.sandbox import SandboxForTests

sandbox, client = SandboxForTests().start(), Client(headers={"host": "localhost"})
sandbox.connect()
Number.objects.update(sync_due_at=None)
open("people.csv", "w").write("phone,name,city\\n" + "".join(
    f"{phone},Zoë Sample,Pune\\n" for phone in [
        *(f"+91900000000{n}" for n in range(1, 7)), "+919999131026", "+12025550143",
    ]
))
run("contacts import people.csv --tag vip --consent checkout")
run("optouts add +919000000006 --scope marketing")
run("campaign create sale --template weekend_sale --tag vip --param 1={name} --param 2=30%")
run("campaign create next --template hello --segment engaged")
run("campaign launch sale")
sandbox.withhold("+919000000001")
sandbox.withhold("+919000000002", times=None)

def settle():
    for _ in range(3):
        run("work")
        sandbox.deliver(client)

settle()
sandbox.person("+919000000003").read()
sandbox.person("+919000000003").write("YES")
sandbox.person("+919000000004").write("STOP")
settle()
clock.shift(timedelta(hours=25))
settle()
from deliveries.housekeeping import erasure
erasure.erase("+919000000005", "tests")
User.objects.create_user("sam", is_staff=True).groups.add(Group.objects.get(name="Support"))
"""
DESCRIBE = """
from optouts import ledger
clock.shift(timedelta(hours=26))
lines = lambda words: [json.loads(line) for line in run(words + " --format jsonl").splitlines()]
print(json.dumps({
    "contacts": lines("contacts export"),
    "optouts": lines("optouts export"),
    "deliveries": lines("campaign export sale"),
    "report": json.loads(run("campaign report sale --json")),
    "preview": json.loads(run("campaign preview next --json")),
    "erased": ledger.standing("+919000000005").label,
    "token": Number.objects.get().token,
    "replies": list(Reply.objects.order_by("pk").values_list("text", flat=True)),
    "events": ConsentEvent.objects.count(),
    "attempts": Attempt.objects.count(),
    "support": User.objects.get(username="sam").has_perm("deliveries.review_delivery"),
}))
"""


def describe(workspace):
    """What the workspace holds, as its users would see it on the Saturday evening."""
    return json.loads(workspace.python(PRELUDE + DESCRIBE))


def store(folder):
    os.environ["DATABASE_URL"] = ""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch))
        workspace.env["SECRET_KEY"] = SECRET_KEY
        workspace.run("migrate")
        workspace.python(PRELUDE + FILL)
        folder.mkdir()
        with closing(sqlite3.connect(workspace.home / "reprise.sqlite3")) as database:
            (folder / "sqlite.sql.gz").write_bytes(
                gzip.compress("\n".join(database.iterdump()).encode())
            )
        (folder / "holds.json").write_text(json.dumps(describe(workspace), indent=1) + "\n")
        workspace.run("backup", folder.resolve() / "backup.zip")


if __name__ == "__main__":
    store(Path(sys.argv[1]))
