from typing import Any

from django.db import migrations, models


def note_stored_names(apps: Any, schema_editor: Any) -> None:
    each = "json_each(fields)"
    if schema_editor.connection.vendor == "postgresql":
        each = "jsonb_object_keys(fields) AS key"
    schema_editor.execute(
        f"INSERT INTO contacts_fieldname (name) SELECT DISTINCT key FROM contacts_contact, {each}"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("contacts", "0002_plain_fields"),
    ]

    operations = [
        migrations.CreateModel(
            name="FieldName",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.RunPython(note_stored_names, migrations.RunPython.noop),
    ]
