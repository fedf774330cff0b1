from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(help_text="What uses it, such as “Web shop”.", max_length=100),
                ),
                (
                    "prefix",
                    models.CharField(editable=False, max_length=12, verbose_name="starts with"),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("scopes", models.JSONField(default=list)),
                ("per_minute", models.PositiveIntegerField(verbose_name="requests a minute")),
                ("created_at", models.DateTimeField(editable=False, verbose_name="created")),
                (
                    "revoked_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="revoked"),
                ),
                (
                    "minute",
                    models.DateTimeField(editable=False, null=True, verbose_name="last used"),
                ),
                ("requests", models.PositiveIntegerField(default=0, editable=False)),
            ],
            options={
                "verbose_name": "API key",
                "ordering": ["-pk"],
                "default_permissions": ("view", "add", "change"),
            },
        ),
    ]
