import json
from pathlib import Path
from typing import Any

from django.db import migrations


def adopt_defaults(apps: Any, schema_editor: Any) -> None:
    """Record which of its rules release 1.0 installed, and what they said at the time."""
    rules = list(apps.get_model("optouts", "Rule").objects.all())
    if not rules:
        return
    defaults = json.loads(Path(__file__).with_name("rules_of_1.0.json").read_text("utf-8"))
    by_name = {rule.name: rule for rule in rules}
    names = {default["name"] for default in defaults}
    others = {rule.pk: rule for rule in rules if rule.name not in names}
    for position, default in enumerate(defaults, 1):
        rule = by_name.get(default["name"])
        # One that has been renamed still has its id, and some of its phrases.
        if rule is None and (other := others.get(position)):
            lines = set(default["phrases"].splitlines()) - {""}
            rule = other if lines.intersection(other.phrases.splitlines()) else None
        if rule:
            rule.language = default["name"].partition(":")[0]
            rule.save(update_fields=["language"])
        apps.get_model("optouts", "InstalledDefault").objects.create(
            name=default["name"], rule=rule, fields=default
        )


class Migration(migrations.Migration):
    dependencies = [("optouts", "0002_installed_defaults")]

    operations = [migrations.RunPython(adopt_defaults, migrations.RunPython.noop)]
