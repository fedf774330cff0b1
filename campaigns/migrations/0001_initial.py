import datetime
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import campaigns.models.campaign


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("contacts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Media",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filename", models.CharField(max_length=240)),
                ("content_type", models.CharField(max_length=100)),
                ("size", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "verbose_name_plural": "media",
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Number",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "phone_number_id",
                    models.CharField(max_length=64, unique=True, verbose_name="phone number ID"),
                ),
                ("account_id", models.CharField(max_length=64, verbose_name="account ID")),
                (
                    "provider",
                    models.CharField(
                        choices=[("meta", "Meta Cloud API"), ("kapso", "Kapso")],
                        default="meta",
                        max_length=10,
                    ),
                ),
                ("api_url", models.CharField(max_length=300, verbose_name="API address")),
                (
                    "marketing_api",
                    models.BooleanField(default=False, verbose_name="Marketing Messages API"),
                ),
                ("legacy_limit_codes", models.BooleanField(default=False)),
                ("rate_override", models.PositiveIntegerField(blank=True, null=True)),
                ("sealed_token", models.TextField(editable=False)),
                ("sealed_webhook_secret", models.TextField(editable=False)),
                ("sealed_verify_token", models.TextField(editable=False)),
                ("display_phone", models.CharField(blank=True, max_length=40)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("country", models.CharField(blank=True, max_length=2)),
                ("status", models.CharField(blank=True, max_length=40)),
                ("quality", models.CharField(blank=True, max_length=40)),
                ("reported_rate", models.PositiveIntegerField(default=80)),
                ("messaging_limit", models.PositiveIntegerField(blank=True, null=True)),
                ("synced_at", models.DateTimeField(blank=True, null=True)),
                ("sync_due_at", models.DateTimeField(blank=True, null=True)),
                ("sync_error", models.TextField(blank=True)),
                ("pause_reason", models.TextField(blank=True)),
                ("pause_code", models.IntegerField(blank=True, null=True)),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                ("resumed_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("heard_at", models.DateTimeField(blank=True, null=True)),
                ("unheard", models.PositiveIntegerField(default=0)),
                ("unheard_since", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="TestRecipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("phone", models.CharField(max_length=20, unique=True)),
                ("name", models.CharField(max_length=100)),
            ],
            options={
                "verbose_name": "test number",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sending_paused", models.BooleanField(default=False)),
                (
                    "quiet_start",
                    models.TimeField(blank=True, default=datetime.time(21, 0), null=True),
                ),
                ("quiet_end", models.TimeField(blank=True, default=datetime.time(8, 0), null=True)),
                (
                    "cap_hours",
                    models.PositiveSmallIntegerField(
                        default=20, validators=[django.core.validators.MaxValueValidator(168)]
                    ),
                ),
                (
                    "cap_per_week",
                    models.PositiveSmallIntegerField(
                        default=3, validators=[django.core.validators.MaxValueValidator(50)]
                    ),
                ),
                (
                    "resting_days",
                    models.PositiveSmallIntegerField(
                        default=7, validators=[django.core.validators.MaxValueValidator(90)]
                    ),
                ),
                ("us_paused", models.BooleanField(default=True)),
                ("retry_default", models.BooleanField(default=True)),
                ("currency", models.CharField(default="USD", max_length=3)),
                ("changed_at", models.DateTimeField(editable=False)),
            ],
            options={
                "verbose_name": "sending policy",
                "verbose_name_plural": "sending policy",
                "default_permissions": ["view", "change"],
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_policy")
                ],
            },
        ),
        migrations.CreateModel(
            name="Price",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("country", models.CharField(blank=True, max_length=2)),
                (
                    "category",
                    models.CharField(
                        choices=[("MARKETING", "Marketing"), ("UTILITY", "Utility")],
                        default="MARKETING",
                        max_length=20,
                    ),
                ),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=5,
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
            ],
            options={
                "ordering": ["country", "category"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("country", "category"),
                        name="one_price_per_country",
                        violation_error_message="That country already has a price for this category.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("account_id", models.CharField(max_length=64, verbose_name="account ID")),
                ("name", models.CharField(max_length=512)),
                ("language", models.CharField(max_length=20)),
                ("meta_id", models.CharField(blank=True, max_length=64, verbose_name="Meta's ID")),
                ("components", models.JSONField(default=list)),
                ("ttl_seconds", models.PositiveIntegerField(blank=True, null=True)),
                ("category", models.CharField(max_length=40)),
                ("status", models.CharField(max_length=40)),
                ("status_reason", models.TextField(blank=True)),
                ("quality", models.CharField(blank=True, max_length=40)),
                ("news_at", models.DateTimeField(blank=True, null=True)),
                ("confirmed", models.BooleanField(default=True)),
            ],
            options={
                "ordering": ["name", "language"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("account_id", "name", "language"), name="one_template_per_language"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=80, unique=True)),
                ("name", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("scheduled", "Scheduled"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("exclude_inactive", models.BooleanField(default=False)),
                ("exclude_unlikely", models.BooleanField(default=False)),
                (
                    "holdout_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[django.core.validators.MaxValueValidator(99)],
                        verbose_name="holdout",
                    ),
                ),
                (
                    "holdout_seed",
                    models.PositiveIntegerField(
                        default=campaigns.models.campaign.random_seed, editable=False
                    ),
                ),
                ("translate", models.BooleanField(default=True)),
                ("params", models.JSONField(blank=True, default=dict)),
                (
                    "link_url",
                    models.URLField(blank=True, max_length=2000, verbose_name="link address"),
                ),
                ("content", models.JSONField(blank=True, default=dict)),
                ("starts_at", models.DateTimeField(blank=True, null=True, verbose_name="start")),
                (
                    "offer_ends_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="offer end"),
                ),
                (
                    "retry",
                    models.BooleanField(default=True, verbose_name="retry withheld messages"),
                ),
                (
                    "max_retries",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Once"), (2, "Twice")], default=2
                    ),
                ),
                (
                    "send_on_reply",
                    models.BooleanField(default=False, verbose_name="send when they write"),
                ),
                (
                    "only_on_reply",
                    models.BooleanField(default=False, verbose_name="only when they write"),
                ),
                ("own_hours", models.BooleanField(default=False)),
                ("quiet_start", models.TimeField(blank=True, null=True)),
                ("quiet_end", models.TimeField(blank=True, null=True)),
                ("pause_reason", models.TextField(blank=True)),
                ("pause_code", models.IntegerField(blank=True, null=True)),
                (
                    "created_at",
                    models.DateTimeField(default=campaigns.models.campaign.current_time),
                ),
                (
                    "changed_at",
                    models.DateTimeField(default=campaigns.models.campaign.current_time),
                ),
                ("launched_at", models.DateTimeField(blank=True, null=True)),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "segment",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="contacts.segment",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="contacts.tag",
                    ),
                ),
                (
                    "media",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="campaigns.media",
                    ),
                ),
                (
                    "number",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="campaigns.number",
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="campaigns",
                        to="campaigns.template",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("tag", None), ("segment", None), _connector="XOR"),
                        name="one_audience",
                        violation_error_message="Choose either a tag or a segment as the audience.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("max_retries__in", [1, 2])), name="one_or_two_retries"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("meta_id", models.CharField(blank=True, max_length=255)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("due_at", models.DateTimeField()),
                ("error", models.TextField(blank=True)),
                (
                    "media",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="campaigns.media",
                    ),
                ),
                (
                    "number",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="campaigns.number",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("media", "number"), name="one_upload_per_number"
                    )
                ],
            },
        ),
    ]
