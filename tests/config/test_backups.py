import json
import stat
import threading
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.db import connection
from django.utils import timezone

from campaigns.models import Campaign, Media
from config.ops import readiness
from config.ops.backups import manifest, saving, schema, tables
from config.two_factor.models import Authenticator
from contacts.models import Contact
from core.refusals import Refusal
from deliveries.rules.outcomes import Outcome
from optouts import keyring, ledger
from optouts.models import Scope, Source
from tests.factories.campaigns import CampaignFactory, NumberFactory
from tests.factories.contacts import ContactFactory, TagFactory
from tests.factories.deliveries import AttemptFactory, DeliveryFactory
from tests.factories.users import UserFactory

AWKWARD = 'Zoë "Q" \\N\t\\.\n\u2028अ 🎉'
# A restore pauses sending, marks deliveries, wraps the key anew, and says so in the audit log.
CHANGED_BY_RESTORING = {
    *(
        "campaigns_policy",
        "deliveries_delivery",
        "deliveries_attempt",
        "deliveries_run",
        "deliveries_forecast",
    ),
    *("optouts_notice", "optouts_workspacekey", "django_admin_log", "auth_user"),
}


def rows_in(path):
    with ZipFile(path) as archive:
        return {
            name.removeprefix("tables/").removesuffix(".jsonl"): [
                json.loads(line) for line in archive.read(name).splitlines()[1:]
            ]
            for name in archive.namelist()
            if name != manifest.NAME
        }


def rewrite(path, target, change):
    with ZipFile(path) as old, ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


@pytest.fixture
def backup(transactional_db, tmp_path):
    """A small shop, with one retry that has fallen due and one that has not."""
    now = timezone.now()
    number = NumberFactory()
    campaign = CampaignFactory(
        number=number,
        state=Campaign.State.RUNNING,
        starts_at=now - timedelta(days=1),
        offer_ends_at=now + timedelta(days=5),
    )
    for hours in (-1, 12):
        contact = ContactFactory(name=AWKWARD, fields={"note": AWKWARD, "n": "1"})
        contact.tags.add(TagFactory())
        due_at = now + timedelta(hours=hours)
        AttemptFactory(
            delivery=DeliveryFactory(
                campaign=campaign, contact=contact, outcome=Outcome.RETRY_SCHEDULED, due_at=due_at
            )
        )
    ledger.opt_out("+919000099999", scope=Scope.ALL, source=Source.STAFF)
    Media.objects.create(filename="a.pdf", size=256, data=bytes(range(256)))
    Authenticator.objects.create(
        user=UserFactory(role="Support"), sealed_key=keyring.encrypt("KEY"), recovery_digests=["a"]
    )
    saving.save(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_restore_is_whole_migrated_paused_and_sends_nothing_again(
    backup, new_workspace, settings
):
    def one_migration_older(name, data):
        return data.replace(
            b"0012_alter_user_first_name_max_length", b"0011_update_proxy_permissions"
        )

    backup = rewrite(backup, backup.with_name("older.zip"), one_migration_older)
    fresh = new_workspace(migrated=False)
    fresh.env["SECRET_KEY"] = settings.SECRET_KEY
    result = fresh.run("restore", backup)
    assert "marked unknown: 1." in result.stdout
    assert "opt-outs after" in result.stderr

    fresh.run("backup", "again.zip")
    before, after = rows_in(backup), rows_in(fresh.folder / "again.zip")
    assert {table for table in before if before[table] != after[table]} <= CHANGED_BY_RESTORING

    paused, token, outcomes, next_id = fresh.python(
        "print(Policy.load().sending_paused, Number.objects.get().token, sep='\\n');"
        "print(*Delivery.objects.order_by('pk').values_list('outcome', flat=True));"
        "new = Contact.objects.create(phone='+919000088888');"
        "print(Delivery.objects.create(campaign=Campaign.objects.get(), contact=new).pk)"
    ).splitlines()
    assert (paused, outcomes) == ("True", "unknown retry_scheduled")
    assert token == Campaign.objects.get().number.token
    assert int(next_id) > 1_000_000, "a link sent since the backup must not name a new delivery"
    assert fresh.python("print(Authenticator.objects.get().key)") == "KEY"
    assert "is not empty" in fresh.refused("restore", backup)


def test_a_key_from_the_environment_is_left_out_and_asked_for(backup, new_workspace, settings):
    with ZipFile(backup) as archive:
        assert not any(settings.SECRET_KEY.encode() in archive.read(n) for n in archive.namelist())
    fresh = new_workspace(migrated=False)
    assert "Set SECRET_KEY" in fresh.refused("restore", backup)
    assert "has not been set up" in fresh.refused("serve")


def test_a_generated_key_travels_with_the_backup_even_into_sqlite(workspace, new_workspace):
    path = workspace.folder / "backup.zip"
    assert "guard it" in workspace.run("backup", path).stdout
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    fresh = new_workspace(migrated=False)
    fresh.run("restore", path, DATABASE_URL="")
    assert (fresh.home / "secret_key").read_text() == (workspace.home / "secret_key").read_text()


def test_a_bad_file_is_refused_and_leaves_no_half_workspace(backup, workspace, tmp_path):
    def from_the_future(name, data):
        return data.replace(b"0001_initial", b"9999_later") if name == manifest.NAME else data

    def without_contacts(name, data):
        return data.splitlines()[0] if name == manifest.entry_for("contacts_contact") else data

    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    for path, cause in {
        tmp_path / "cut.zip": "is damaged",
        rewrite(backup, tmp_path / "newer.zip", from_the_future): "newer release",
        rewrite(backup, tmp_path / "holed.zip", without_contacts): "is damaged",
    }.items():
        assert cause in workspace.refused("restore", path)
    assert "has not been set up" in workspace.refused("serve")


def test_nothing_starts_after_an_interrupted_restore(transactional_db):
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE {schema.UNFINISHED} (id integer)")
    try:
        with pytest.raises(Refusal, match="Run `restore` again"):
            readiness.require_for("migrate")
    finally:
        schema.drop([schema.UNFINISHED])


def test_a_backup_is_one_moment_and_holds_up_no_writer(transactional_db, tmp_path, monkeypatch):
    ContactFactory()
    dump = tables.dump

    def add_a_contact():
        ContactFactory()
        connection.close()

    def dump_while_others_write(model):
        if model._meta.db_table == "contacts_contact":
            writer = threading.Thread(target=add_a_contact)
            writer.start()
            writer.join()
        return dump(model)

    monkeypatch.setattr(tables, "dump", dump_while_others_write)
    saving.save(tmp_path / "backup.zip")
    assert Contact.objects.count() == 2
    assert len(rows_in(tmp_path / "backup.zip")["contacts_contact"]) == 1


def test_a_backup_replaces_only_a_backup(backup, tmp_path):
    first = backup.read_bytes()
    saving.save(backup)
    assert backup.read_bytes() != first

    (tmp_path / "notes.txt").write_text("mine")
    for name, cause in {"notes.txt": "not a Reprise backup", "no/folder": "Cannot write"}.items():
        with pytest.raises(Refusal, match=cause):
            saving.save(tmp_path / name)
    assert {path.name for path in tmp_path.iterdir()} == {"backup.zip", "notes.txt"}
    assert (tmp_path / "notes.txt").read_text() == "mine"
