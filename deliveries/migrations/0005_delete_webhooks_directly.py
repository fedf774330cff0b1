import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0004_number_changes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="setaside",
            name="webhook",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="set_aside",
                to="deliveries.webhook",
            ),
        ),
    ]
