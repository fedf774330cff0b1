"""The manual names the whole public interface, and nothing that is not there."""

import re
from argparse import _SubParsersAction
from pathlib import Path

from django.core.management import BaseCommand, get_commands, load_command_class

ROOT = Path(__file__).resolve().parents[2]
OUR_APPS = {"campaigns", "config", "contacts", "deliveries", "optouts"}


def commands(name, parser):
    """Each command or subcommand, with its long options."""
    yield name, {option for option in parser._option_string_actions if option.startswith("--")}
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for word, subparser in action.choices.items():
                yield from commands(f"{name} {word}", subparser)


def test_every_command_and_option_is_documented_and_every_documented_option_exists():
    found = dict(
        command
        for name, app in get_commands().items()
        if app in OUR_APPS and name != "qcluster"
        for command in commands(name, load_command_class(app, name).create_parser("", name))
    )
    reference = (ROOT / "docs/commands.md").read_text()
    assert [name for name in found if f"`{name}" not in reference] == []

    options = set().union(*found.values())
    assert set(re.findall(r"--[a-z][a-z-]+", reference)) - options == {"--no-"}
    djangos = {"--skip-checks", *BaseCommand().create_parser("", "")._option_string_actions}
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    documented = set(re.findall(r"--[a-z-]+", manual))
    opposites = {option.replace("--", "--no-") for option in documented}
    assert options - djangos - documented - opposites == set()


def test_every_setting_has_a_heading():
    source = "".join(
        (ROOT / f"config/{name}.py").read_text() for name in ("settings", "environment")
    )
    read = set(re.findall(r'(?:text|flag|count)\("([A-Z_]+)"', source))
    headings = re.findall(r"^## `(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert read == set(headings)
