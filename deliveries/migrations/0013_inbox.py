from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone


def close_what_needs_no_answer(apps: Any, schema_editor: Any) -> None:
    """The list used to leave these out as it was read, with all that was over a day old.

    What went unanswered in the last week comes back. Anything older would only bury it.
    """
    now, alias = timezone.now(), schema_editor.connection.alias
    reviews = apps.get_model("optouts", "Review").objects.using(alias).exclude(message_id="")
    by_rules = Q(action__in=["opt_out", "opt_in", "help"])
    by_rules &= ~Q(message_id__in=reviews.values("message_id"))
    apps.get_model("deliveries", "Reply").objects.using(alias).filter(
        Q(at__lt=now - timedelta(days=7)) | Q(backfill=True) | Q(kind="reaction") | by_rules,
        handled_at=None,
    ).update(handled_at=models.F("at"))


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0010_triggers"),
        ("deliveries", "0012_period_indexes"),
        ("optouts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RunPython(close_what_needs_no_answer, migrations.RunPython.noop),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="campaigns.number",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("address", models.CharField(max_length=255)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "attempt",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="deliveries.attempt",
                    ),
                ),
                (
                    "reply",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="deliveries.reply",
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("kept", "Kept"),
                            ("too_large", "Too Large"),
                            ("failed", "Failed"),
                            ("expired", "Expired"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("media_id", models.CharField(blank=True, max_length=255)),
                ("due_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("filename", models.CharField(blank=True, max_length=255)),
                ("content_type", models.CharField(blank=True, max_length=100)),
                ("size", models.PositiveIntegerField(default=0)),
                ("data", models.BinaryField(default=b"")),
            ],
            options={
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="SavedReply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=60, unique=True)),
                (
                    "text",
                    models.TextField(
                        help_text="{first_name} fills in theirs, where we know it.", max_length=4096
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "saved replies",
                "ordering": ["title"],
            },
        ),
        migrations.AddField(
            model_name="reply",
            name="place",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="reply",
            name="read_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(
                condition=models.Q(("handled_at__isnull", True)),
                fields=["handled_at", "at"],
                name="reply_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("address", "number"), name="one_assignee"),
        ),
        migrations.AddIndex(
            model_name="attachment",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["due_at"],
                name="attachment_due",
            ),
        ),
        migrations.AddIndex(
            model_name="attachment",
            index=models.Index(fields=["state", "at", "size"], name="attachment_pruning"),
        ),
    ]
