import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from optouts.keywords import default_rules, languages
from optouts.models import InstalledDefault, Rule
from tests.stored import shop

RELEASE = Path(__file__).parents[1] / "stored" / "1.0"
DEFAULTS = {rule["name"]: rule for rule in languages.default_rules()}
EDITS = """
UPDATE optouts_rule SET reply = 'Bye', phrases = 'cheerio' || char(13, 10) ||
    replace(phrases, 'leave me alone', '') WHERE name = 'English: stop';
UPDATE optouts_rule SET name = 'Bajas' WHERE name = 'Spanish: stop';
UPDATE optouts_rule SET countries = 'BR' WHERE name = 'Portuguese: stop';
UPDATE optouts_rule SET action = 'opt_out' WHERE name = 'English: unclear, if said alone';
UPDATE optouts_rule SET is_active = 0 WHERE name LIKE 'French:%';
DELETE FROM optouts_rule WHERE name = 'English: help' OR name LIKE 'German:%';
INSERT INTO optouts_rule (name, phrases, match, action, scope, reply, countries, is_active)
    VALUES ('Italian: stop', 'finito', 'whole', 'opt_out', 'all', 'Ciao', 'IT', 1);
"""


@pytest.fixture
def workspace(new_workspace):
    workspace = new_workspace(migrated=False)
    workspace.env |= {"SECRET_KEY": shop.SECRET_KEY, "DATABASE_URL": ""}
    return workspace


def rules_in(workspace):
    with closing(sqlite3.connect(workspace.home / "reprise.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        return {row["name"]: dict(row) for row in database.execute("SELECT * FROM optouts_rule")}


def test_a_workspace_of_release_1_0_gains_the_new_defaults_and_keeps_its_edits(workspace):
    workspace.home.mkdir()
    with closing(sqlite3.connect(workspace.home / "reprise.sqlite3")) as database:
        database.executescript(gzip.decompress((RELEASE / "sqlite.sql.gz").read_bytes()).decode())
        database.executescript(EDITS)
    workspace.run("migrate")
    rules = rules_in(workspace)

    stop = rules["English: stop"]
    assert stop["reply"] == "Bye"
    assert "cheerio" in stop["phrases"]
    assert "unsubscirbe" in stop["phrases"]
    assert "leave me alone" not in stop["phrases"]
    assert "who dis" not in rules["English: unclear, if said alone"]["phrases"]
    assert rules["Bajas"]["phrases"] == DEFAULTS["Spanish: stop"]["phrases"]
    assert (rules["Bajas"]["countries"], rules["Portuguese: stop"]["countries"]) == ("", "BR")
    assert not any(rule["is_active"] for rule in rules.values() if rule["language"] == "French")
    assert not any(
        name.startswith(("German", "English: help", "Spanish: stop (")) for name in rules
    )
    assert rules["Italian: stop"]["phrases"] == "finito"
    for new in ("Italian: stop (default)", "Tamil: stop", "English: in their own words"):
        assert rules[new]["is_active"]


def test_a_restored_backup_of_release_1_0_has_todays_defaults(workspace):
    workspace.run("restore", RELEASE / "backup.zip")
    rules = rules_in(workspace)
    assert {name: {key: rules[name][key] for key in DEFAULTS[name]} for name in rules} == DEFAULTS


@pytest.mark.django_db
def test_a_later_release_swaps_its_own_lines_and_leaves_the_admins():
    record = InstalledDefault.objects.get(name="English: help")
    record.fields |= {"phrases": "help\n\nsos", "reply": "Old"}
    record.save()
    Rule.objects.filter(name=record.name).update(phrases="sos\nmayday", reply="Old")
    for _ in range(2):
        default_rules.install()
    rule = Rule.objects.get(name=record.name)
    assert (rule.phrases, rule.reply) == ("mayday\n\ninfo", DEFAULTS[record.name]["reply"])
    assert Rule.objects.count() == len(DEFAULTS)
