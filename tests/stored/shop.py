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
from django.utils import timezone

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
sandbox.connect(watch_outside=True)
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
sam = User.objects.create_user("sam", is_staff=True)
sam.groups.add(Group.objects.get(name="Support"))

from config.two_factor import authenticators
from contacts.models.conditions import Condition, Group as AnyOf
from contacts.segments import save
Authenticator.objects.create(user=sam, sealed_key=authenticators.new_sealed_key())
SavedReply.objects.create(title="Thanks", text="Thank you, {first_name}.")
either = [Condition("read", "ever"), Condition("country", "any", values=["US"])]
save(Segment(name="Readers or US"), AnyOf(either, "any"))
run("joinlink create Window --word JOINZOE --wording Offers --tag joined")
open("buyers.csv", "w").write("phone,name\\n+919000000007,Ravi Sample\\n")
run("contacts import buyers.csv --consent checkout --consent-scope updates")
run("campaign create cart --template weekend_sale --everyone --on-event cart --delay 2d"
    " --param 1={first_name|there} --param 2={event.saving}")
run("campaign launch cart")
sandbox.person("+919000000008").write("JOINZOE", name="Mira Sample", from_ad=True)
sandbox.person("+919000000003").send_file("document", "text/plain", b"A receipt", filename="r.txt")
sandbox.person("+919000000001").sent_by_other_app(fail=131049)
settle()
client.post(
    "/api/v1/events",
    {"idempotency_key": "1", "name": "cart", "phone": "+919000000008", "values": {"saving": "5%"}},
    content_type="application/json",
    headers={"authorization": "Bearer " + run("apikey create shop --scope events").strip()},
)
run("webhook add http://127.0.0.1:9/never-called")
run("optouts add +919000000009")
"""
DESCRIBE = """
from optouts import keyring, ledger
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
    "segments": {s.slug: s.contacts(timezone.now()).count() for s in Segment.objects.all()},
    "triggered": list(
        Delivery.objects.exclude(event_id=None).values_list("contact__phone", "event_values")
    ),
    "joined": list(Join.objects.values_list("link__word", flat=True)),
    "ads": Referral.objects.count(),
    "outside": OutsideMessage.objects.count(),
    "files": [[one.name, bytes(one.data).decode()] for one in Attachment.objects.all()],
    "saved_replies": list(SavedReply.objects.values_list("text", flat=True)),
    "outbox": list(OutboxEvent.objects.filter(type__startswith="contact").values_list("data")),
    "signing_secrets": [keyring.decrypt(one.sealed_secret) for one in Endpoint.objects.all()],
    "authenticators": [one.key for one in Authenticator.objects.all()],
}))
"""


def describe(workspace):
    """What the workspace holds, as its users would see it on the Saturday evening."""
    return json.loads(workspace.python(PRELUDE + DESCRIBE))


def store(folder):
    os.environ["DATABASE_URL"] = ""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch))
        workspace.env |= {"SECRET_KEY": SECRET_KEY, "WEBHOOKS_ALLOW_PRIVATE": "on"}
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
