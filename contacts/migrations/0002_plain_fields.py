from typing import Any

from django.db import migrations, models

from contacts import plain_values
from core.bulk import update_rows

BATCH = 5000


def respell(apps: Any, schema_editor: Any) -> None:
    Contact = apps.get_model("contacts", "Contact")
    stored, after = Contact._base_manager.order_by("pk").values_list("pk", "fields"), 0
    while batch := dict(stored.filter(pk__gt=after)[:BATCH]):
        orders = plain_values.date_orders(batch.values())
        update_rows(
            (
                Contact(pk=pk, plain_fields=plain)
                for pk, fields in batch.items()
                if (plain := plain_values.of_fields(fields, orders, {}))
            ),
            ["plain_fields"],
        )
        after = max(batch)


class Migration(migrations.Migration):
    dependencies = [("contacts", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="contact",
            name="plain_fields",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.RunPython(respell, migrations.RunPython.noop),
    ]
