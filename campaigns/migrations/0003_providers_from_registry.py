from django.db import migrations, models

import whatsapp.providers


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0002_refused_webhooks"),
    ]

    operations = [
        migrations.AlterField(
            model_name="number",
            name="provider",
            field=models.CharField(
                choices=whatsapp.providers.choices, default="meta", max_length=10
            ),
        ),
    ]
