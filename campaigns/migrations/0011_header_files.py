from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import core.clock


def move_files(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    campaigns = apps.get_model("campaigns", "Campaign").objects.using(alias).exclude(media=None)
    HeaderFile = apps.get_model("campaigns", "HeaderFile")
    HeaderFile.objects.using(alias).bulk_create(
        HeaderFile(campaign_id=campaign, key="header", media_id=media)
        for campaign, media in campaigns.values_list("pk", "media")
    )


class Migration(migrations.Migration):
    dependencies = [("campaigns", "0010_triggers")]

    operations = [
        migrations.AddField(
            model_name="media",
            name="created_at",
            field=models.DateTimeField(default=core.clock.now),
        ),
        migrations.CreateModel(
            name="HeaderFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=40)),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="header_files",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="header_files",
                        to="campaigns.media",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("campaign", "key"), name="one_file_per_header")
                ],
            },
        ),
        migrations.RunPython(move_files, migrations.RunPython.noop),
        migrations.RemoveField(model_name="campaign", name="media"),
    ]
