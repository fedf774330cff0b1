"""What a command says when it cannot start."""

import sys

import manage
from tests.fixtures.workspace import free_port
from whatsapp.transport import POOL_SIZE

NEW_KEY = "a-new-made-up-key-for-the-tests-0123456789-abcdefghijklmnop"
ENCRYPT = "from optouts import keyring; print(keyring.encrypt('a token'), keyring.digest('x'))"


def test_a_bad_setting_is_one_line(workspace):
    [line] = workspace.refused("migrate", TIME_ZONE="Mars/Olympus").splitlines()
    assert line.startswith("TIME_ZONE must be")


def test_a_database_that_is_not_fully_migrated_says_to_migrate(new_workspace):
    workspace = new_workspace(migrated=False)
    assert "has not been set up. Run the `migrate` command" in workspace.refused("serve")
    workspace.run("migrate", "campaigns", "0001")
    assert "Run the `migrate` command" in workspace.refused("serve")


def test_a_database_that_is_down_is_named_without_its_password(new_workspace):
    url = f"postgres://reprise:hunter2@127.0.0.1:{free_port()}/reprise"
    cause = new_workspace(migrated=False).refused("migrate", DATABASE_URL=url)
    assert "The database cannot be used" in cause
    assert "hunter2" not in cause


def test_nothing_starts_on_another_key(workspace):
    for command in ("migrate", "qcluster"):
        assert "SECRET_KEY is not the key" in workspace.refused(command, SECRET_KEY=NEW_KEY)


def test_secrets_and_hashes_outlive_both_kinds_of_rotation(workspace):
    key_file = workspace.home / "secret_key"
    first = key_file.read_text()
    token, digest = workspace.python(ENCRYPT).split()

    workspace.run("rotatekey")
    [second] = key_file.read_text().split()
    assert second not in first
    workspace.run("rotatekey", SECRET_KEY=NEW_KEY, SECRET_KEY_FALLBACKS=second)

    read = f"from optouts import keyring as k; print(k.decrypt({token!r}), k.digest('x'))"
    assert workspace.python(read, SECRET_KEY=NEW_KEY) == f"a token {digest}"
    assert "SECRET_KEY is not the key" in workspace.refused("serve")


def test_the_deploy_check_is_clean_behind_https(workspace):
    (workspace.folder / ".env").write_text("PUBLIC_URL=https://wa.example.com\nTRUSTED_PROXIES=1")
    result = workspace.run(
        "check", "--deploy", "--fail-level", "WARNING", PUBLIC_URL=None, TRUSTED_PROXIES=None
    )
    assert "no issues" in result.stdout


def test_a_crash_is_printed_without_the_phone_or_the_key(workspace):
    crash = "from django.conf import settings as s; raise KeyError('+919000000001', s.SECRET_KEY)"
    shell = workspace.start("shell", "--command", crash)
    shell.wait()
    printed = shell.output
    assert "Traceback" in printed
    assert "9000000001" not in printed
    assert (workspace.home / "secret_key").read_text().strip() not in printed


def test_a_process_that_starts_with_few_open_files_makes_room_for_its_connections(workspace):
    report = "import os; print(os.sysconf('SC_OPEN_MAX'))"
    cramped = ["sh", "-c", 'ulimit -Sn 256 && exec "$@"', "sh", sys.executable]
    command = [*cramped, manage.__file__, "shell", "--verbosity", "0", "--command", report]
    room = workspace.python(f"import subprocess; subprocess.run({command!r}, check=True)")
    assert int(room) > 2 * POOL_SIZE
