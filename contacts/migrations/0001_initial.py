import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import contacts.models.contacts


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Contact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("phone", models.CharField(max_length=20, null=True, unique=True)),
                ("name", models.CharField(blank=True, max_length=255)),
                ("fields", models.JSONField(blank=True, default=dict)),
                ("language", models.CharField(blank=True, max_length=16)),
                ("time_zone", models.CharField(blank=True, max_length=64)),
                ("country", models.CharField(blank=True, editable=False, max_length=2)),
                ("number_zones", models.TextField(blank=True, editable=False)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=contacts.models.contacts.current_time,
                        editable=False,
                        verbose_name="added",
                    ),
                ),
                ("erased_at", models.DateTimeField(editable=False, null=True)),
                ("last_wrote_at", models.DateTimeField(editable=False, null=True)),
                ("last_read_at", models.DateTimeField(editable=False, null=True)),
                ("last_replied_at", models.DateTimeField(editable=False, null=True)),
                ("last_clicked_at", models.DateTimeField(editable=False, null=True)),
                ("last_engaged_at", models.DateTimeField(editable=False, null=True)),
                ("last_withheld_at", models.DateTimeField(editable=False, null=True)),
                ("withheld_streak", models.PositiveIntegerField(default=0, editable=False)),
                ("undeliverable_streak", models.PositiveIntegerField(default=0, editable=False)),
                ("last_undeliverable_at", models.DateTimeField(editable=False, null=True)),
                ("undeliverable_cleared_at", models.DateTimeField(editable=False, null=True)),
                ("marketing_delivered", models.PositiveIntegerField(default=0, editable=False)),
            ],
            options={
                "permissions": [("export_contact", "Can export contacts")],
                "default_permissions": ["view", "add", "change"],
            },
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("slug", models.SlugField(allow_unicode=True, max_length=100, unique=True)),
                (
                    "is_builtin",
                    models.BooleanField(default=False, editable=False, verbose_name="ready-made"),
                ),
                ("tiers", models.JSONField(blank=True, default=list)),
                ("read_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("not_read_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("replied_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("not_replied_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("words", models.JSONField(blank=True, default=list)),
                ("word_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("window_open", models.BooleanField(blank=True, null=True)),
                ("withheld_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("not_withheld_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("countries", models.JSONField(blank=True, default=list)),
                ("not_countries", models.JSONField(blank=True, default=list)),
                (
                    "consent",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("opted_in", "Opted in"),
                            ("opted_out", "Opted out"),
                            ("none", "No opt-in"),
                        ],
                        max_length=16,
                    ),
                ),
            ],
            options={
                "ordering": ["-is_builtin", "name"],
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filename", models.CharField(max_length=255, verbose_name="file")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Not started"),
                            ("running", "Importing"),
                            ("finished", "Finished"),
                            ("stopped", "Stopped"),
                        ],
                        default="draft",
                        max_length=16,
                    ),
                ),
                ("dry_run", models.BooleanField(default=False)),
                ("has_upload", models.BooleanField(default=False)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("layout", models.JSONField(default=dict)),
                ("plan", models.JSONField(default=dict)),
                ("next_place", models.TextField(default="0")),
                ("next_row", models.PositiveIntegerField(default=1)),
                ("leased_until", models.DateTimeField(null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("stop_reason", models.TextField(blank=True)),
                ("created", models.PositiveIntegerField(default=0)),
                ("updated", models.PositiveIntegerField(default=0)),
                ("duplicates", models.PositiveIntegerField(default=0)),
                ("rejected", models.PositiveIntegerField(default=0)),
                ("opted_out", models.PositiveIntegerField(default=0)),
                ("warned", models.PositiveIntegerField(default=0)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=contacts.models.contacts.current_time, verbose_name="uploaded"
                    ),
                ),
                ("changed_at", models.DateTimeField(default=contacts.models.contacts.current_time)),
                ("pruned_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "default_permissions": ["view", "add"],
            },
        ),
        migrations.CreateModel(
            name="FieldTest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("field", models.CharField(max_length=255)),
                (
                    "operator",
                    models.CharField(
                        choices=[
                            ("is", "is"),
                            ("is_not", "is not"),
                            ("contains", "contains"),
                            ("lacks", "does not contain"),
                            ("above", "is more than, or after"),
                            ("below", "is less than, or before"),
                            ("filled", "is filled in"),
                            ("empty", "is empty"),
                        ],
                        default="is",
                        max_length=16,
                    ),
                ),
                ("value", models.CharField(blank=True, max_length=255)),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="field_tests",
                        to="contacts.segment",
                    ),
                ),
            ],
            options={
                "verbose_name": "segment condition",
                "ordering": ["pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "excluded",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="excluded_by",
                        to="contacts.segment",
                    ),
                ),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exclusions",
                        to="contacts.segment",
                    ),
                ),
            ],
            options={
                "verbose_name": "segment condition",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Tagging",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "contact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="contacts.contact",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="contacts.tag",
                    ),
                ),
            ],
            options={
                "db_table": "contacts_contact_tags",
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="contact",
            name="tags",
            field=models.ManyToManyField(
                blank=True, related_name="contacts", through="contacts.Tagging", to="contacts.tag"
            ),
        ),
        migrations.CreateModel(
            name="TagTest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("any", "Any of these tags"),
                            ("all", "All of these tags"),
                            ("none", "None of these tags"),
                        ],
                        default="any",
                        max_length=8,
                    ),
                ),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tag_tests",
                        to="contacts.segment",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tests",
                        to="contacts.tag",
                    ),
                ),
            ],
            options={
                "verbose_name": "segment condition",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="contacts.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Word",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("word", models.CharField(max_length=40)),
                ("at", models.DateTimeField()),
                (
                    "contact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="words",
                        to="contacts.contact",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="RowProblem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_rejected", models.BooleanField()),
                ("row", models.PositiveIntegerField()),
                ("reason", models.TextField()),
                ("cells", models.JSONField(default=list)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="problems",
                        to="contacts.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("job", "is_rejected", "row"), name="problem_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SeenPhone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("declined", models.BooleanField(default=False)),
                ("opted_out", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seen",
                        to="contacts.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("number", "job"), name="seen_once")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="tagging",
            index=models.Index(fields=["tag", "contact"], name="tagging_by_tag"),
        ),
        migrations.AddConstraint(
            model_name="tagging",
            constraint=models.UniqueConstraint(fields=("contact", "tag"), name="tagged_once"),
        ),
        migrations.AddIndex(
            model_name="contact",
            index=models.Index(
                condition=models.Q(("last_wrote_at__isnull", False)),
                fields=["last_wrote_at"],
                name="contact_wrote",
            ),
        ),
        migrations.AddConstraint(
            model_name="uploadpiece",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="piece_once"),
        ),
        migrations.AddIndex(
            model_name="word",
            index=models.Index(fields=["word", "at"], name="word_by_text"),
        ),
        migrations.AddConstraint(
            model_name="word",
            constraint=models.UniqueConstraint(fields=("contact", "word"), name="word_once"),
        ),
    ]
