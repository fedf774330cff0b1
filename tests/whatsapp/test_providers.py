from dataclasses import replace
from pathlib import Path

from campaigns.models import Number
from whatsapp.providers import PROVIDERS

ROOT = Path(__file__).parents[2]
APPS = ("core", "optouts", "contacts", "campaigns", "deliveries", "config")


def test_outside_the_wire_only_a_released_migration_names_kapso():
    naming = {
        path.relative_to(ROOT).as_posix()
        for folder in (*APPS, "spreadsheets", "templates", "static")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".html", ".js", ".txt") and b"kapso" in path.read_bytes().lower()
    }
    assert naming == {"campaigns/migrations/0001_initial.py"}


def test_a_new_provider_is_a_choice_with_no_migration(monkeypatch):
    field = Number._meta.get_field("provider")
    before = field.deconstruct()
    other = replace(PROVIDERS["meta"], name="other", label="Another gateway")
    monkeypatch.setitem(PROVIDERS, other.name, other)
    assert Number(provider="other").get_provider_display() == "Another gateway"
    assert field.deconstruct() == before


def test_every_providers_name_fits_its_column():
    assert max(map(len, PROVIDERS)) <= Number._meta.get_field("provider").max_length
