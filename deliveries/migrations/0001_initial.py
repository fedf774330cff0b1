import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("campaigns", "0001_initial"),
        ("contacts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("key", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("sent_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Allowance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("used", models.IntegerField(default=0)),
                ("counted_at", models.DateTimeField(null=True)),
                ("frees_at", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Forecast",
            fields=[
                (
                    "campaign",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="forecast",
                        serialize=False,
                        to="campaigns.campaign",
                    ),
                ),
                ("made_at", models.DateTimeField()),
                ("model", models.JSONField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("cluster", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("beat_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Move",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("old", models.CharField(db_index=True, max_length=255)),
                ("new", models.CharField(max_length=255)),
                ("at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                (
                    "number",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="pace",
                        serialize=False,
                        to="campaigns.number",
                    ),
                ),
                ("next_slot_at", models.DateTimeField(null=True)),
                ("share", models.FloatField(default=1)),
                ("slowed_at", models.DateTimeField(null=True)),
                ("outages", models.SmallIntegerField(default=0)),
                ("wait_until", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "campaign",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="run",
                        serialize=False,
                        to="campaigns.campaign",
                    ),
                ),
                ("began_at", models.DateTimeField()),
                ("last_contact_id", models.BigIntegerField(default=0)),
                ("last_enrolled_id", models.BigIntegerField(default=0)),
                ("enrolled_at", models.DateTimeField(null=True)),
                ("proven_at", models.DateTimeField(null=True)),
                ("replanned_at", models.DateTimeField()),
                ("replanned_change", models.DateTimeField(null=True)),
                ("last_replanned_id", models.BigIntegerField(default=0)),
                ("limits", models.TextField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Stray",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message_id", models.CharField(db_index=True, max_length=255)),
                ("numbers", models.TextField()),
                ("status", models.CharField(max_length=10)),
                ("at", models.DateTimeField(null=True)),
                ("user_id", models.CharField(blank=True, max_length=255)),
                ("error_code", models.IntegerField(null=True)),
                ("error_detail", models.TextField(blank=True)),
                ("free", models.BooleanField(default=False)),
                ("received_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("accepted", "Accepted"),
                            ("delivered", "Delivered"),
                            ("retry_scheduled", "Retry scheduled"),
                            ("withheld", "Withheld"),
                            ("undeliverable", "Undeliverable"),
                            ("experiment", "In Meta's experiment"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                            ("unknown", "Unknown"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("cancelled", "The campaign was cancelled"),
                            ("offer_ended", "The offer ended first"),
                            ("opted_out", "Opted out"),
                            ("no_consent", "No recorded opt-in"),
                            ("holdout", "In the holdout group"),
                            ("converted", "Already took up the offer"),
                            ("undeliverable", "The number cannot receive messages"),
                            ("us_paused", "Meta has paused marketing to US numbers"),
                            ("missing_value", "A variable has no value"),
                            ("too_long", "The filled-in text is too long"),
                            ("window_closed", "Their 24-hour window closed"),
                            ("paused", "Sending is paused"),
                            ("review", "A possible opt-out awaits review"),
                            ("cooldown", "Withheld in the last 24 hours"),
                            ("resting", "Resting after three withheld campaigns"),
                            ("frequency_cap", "Had another of our messages lately"),
                            ("quiet_hours", "Quiet hours where they are"),
                            ("messaging_limit", "The daily messaging limit is used up"),
                            ("throttled", "WhatsApp is busy or out of reach"),
                            ("retries_used", "All retries are used"),
                            ("retry_off", "Retries are off"),
                        ],
                        max_length=20,
                    ),
                ),
                ("error_code", models.IntegerField(blank=True, null=True)),
                ("due_at", models.DateTimeField(blank=True, null=True)),
                ("rank", models.SmallIntegerField(default=0)),
                ("held_out", models.BooleanField(default=False)),
                ("requests", models.IntegerField(default=0)),
                ("retries", models.SmallIntegerField(default=0)),
                ("marketing", models.BooleanField(default=False)),
                (
                    "sent_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last sent at"),
                ),
                (
                    "withheld_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last withheld at"),
                ),
                ("delivered_at", models.DateTimeField(blank=True, null=True)),
                ("read_at", models.DateTimeField(blank=True, null=True)),
                ("recovered_by", models.CharField(blank=True, max_length=10)),
                ("billable", models.BooleanField(default=False)),
                ("replied_at", models.DateTimeField(blank=True, null=True)),
                ("clicked_at", models.DateTimeField(blank=True, null=True)),
                ("converted_at", models.DateTimeField(blank=True, null=True)),
                ("opted_out_at", models.DateTimeField(blank=True, null=True)),
                ("closed", models.BooleanField(default=False)),
                ("window_due_at", models.DateTimeField(blank=True, null=True)),
                ("window_by_staff", models.BooleanField(default=False)),
                ("window_used", models.BooleanField(default=False)),
                ("window_only", models.BooleanField(default=False)),
                ("retry_asked", models.BooleanField(default=False)),
                (
                    "resend_of",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("queued", "Queued"),
                            ("accepted", "Accepted"),
                            ("delivered", "Delivered"),
                            ("retry_scheduled", "Retry scheduled"),
                            ("withheld", "Withheld"),
                            ("undeliverable", "Undeliverable"),
                            ("experiment", "In Meta's experiment"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("reviewed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "contact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="contacts.contact",
                    ),
                ),
                (
                    "reviewed_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "permissions": [
                    ("export_delivery", "Can export a campaign's people"),
                    ("review_delivery", "Can review and resend deliveries"),
                    ("erase_person", "Can erase a person"),
                ],
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Conversion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(max_length=200, unique=True, verbose_name="idempotency key"),
                ),
                ("amount", models.DecimalField(decimal_places=3, default=0, max_digits=14)),
                ("at", models.DateTimeField()),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conversions",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conversions",
                        to="deliveries.delivery",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("first", "First send"),
                            ("retry", "Retry"),
                            ("window", "Window send"),
                            ("resend", "Resent by staff"),
                            ("confirmation", "Automatic reply"),
                            ("reply", "Staff reply"),
                            ("one_off", "One-off template"),
                            ("test", "Test send"),
                        ],
                        max_length=15,
                    ),
                ),
                ("retry", models.SmallIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("dropped", "Not sent"),
                            ("sending", "Being sent"),
                            ("accepted", "Accepted"),
                            ("delivered", "Delivered"),
                            ("withheld", "Withheld"),
                            ("undeliverable", "Undeliverable"),
                            ("experiment", "In Meta's experiment"),
                            ("opted_out", "Stopped marketing in WhatsApp"),
                            ("failed", "Failed"),
                            ("unknown", "No answer"),
                            ("not_sent", "No connection"),
                            ("throttled", "Throttled"),
                            ("glitch", "Passing error"),
                            ("paused", "Account or template problem"),
                        ],
                        default="sending",
                        max_length=15,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("marketing", models.BooleanField(default=False)),
                ("tier", models.CharField(blank=True, max_length=10)),
                ("country", models.CharField(blank=True, max_length=3)),
                ("in_window", models.BooleanField(default=False)),
                ("withheld_lately", models.BooleanField(default=False)),
                ("message_id", models.CharField(blank=True, max_length=255)),
                ("accepted_at", models.DateTimeField(null=True)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("read_at", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                ("error_code", models.IntegerField(null=True)),
                ("error_detail", models.TextField(blank=True)),
                ("trace_id", models.TextField(blank=True)),
                ("held", models.BooleanField(default=False, verbose_name="held for pacing")),
                ("free", models.BooleanField(default=False)),
                ("unanswered", models.BooleanField(default=False)),
                ("address", models.CharField(blank=True, max_length=255)),
                ("content", models.JSONField(null=True)),
                ("text", models.TextField(blank=True)),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("cancelled", "The campaign was cancelled"),
                            ("offer_ended", "The offer ended first"),
                            ("opted_out", "Opted out"),
                            ("no_consent", "No recorded opt-in"),
                            ("holdout", "In the holdout group"),
                            ("converted", "Already took up the offer"),
                            ("undeliverable", "The number cannot receive messages"),
                            ("us_paused", "Meta has paused marketing to US numbers"),
                            ("missing_value", "A variable has no value"),
                            ("too_long", "The filled-in text is too long"),
                            ("window_closed", "Their 24-hour window closed"),
                            ("paused", "Sending is paused"),
                            ("review", "A possible opt-out awaits review"),
                            ("cooldown", "Withheld in the last 24 hours"),
                            ("resting", "Resting after three withheld campaigns"),
                            ("frequency_cap", "Had another of our messages lately"),
                            ("quiet_hours", "Quiet hours where they are"),
                            ("messaging_limit", "The daily messaging limit is used up"),
                            ("throttled", "WhatsApp is busy or out of reach"),
                            ("retries_used", "All retries are used"),
                            ("retry_off", "Retries are off"),
                        ],
                        max_length=20,
                    ),
                ),
                ("confirms", models.CharField(blank=True, max_length=10)),
                ("returns", models.SmallIntegerField(default=0)),
                (
                    "asked_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "contact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="contacts.contact",
                    ),
                ),
                (
                    "number",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="campaigns.number",
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="campaigns.template",
                    ),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="deliveries.delivery",
                    ),
                ),
            ],
            options={
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message_id", models.CharField(max_length=255, unique=True)),
                ("address", models.CharField(max_length=255)),
                ("at", models.DateTimeField()),
                ("name", models.TextField(blank=True, verbose_name="WhatsApp profile name")),
                ("kind", models.CharField(max_length=40)),
                ("text", models.TextField(blank=True)),
                ("action", models.CharField(max_length=10)),
                ("backfill", models.BooleanField(default=False)),
                ("handled_at", models.DateTimeField(null=True)),
                (
                    "contact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="contacts.contact",
                    ),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="deliveries.delivery",
                    ),
                ),
                (
                    "number",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="campaigns.number",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "replies",
                "permissions": [("answer_reply", "Can write to one person")],
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.CharField(max_length=10)),
                ("event_name", models.TextField(blank=True)),
                ("body", models.BinaryField()),
                ("numbers", models.TextField()),
                ("received_at", models.DateTimeField()),
                ("urgent", models.BooleanField(default=False)),
                ("done_at", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(("done_at__isnull", True)),
                        fields=["id"],
                        name="webhook_waiting",
                    ),
                    models.Index(
                        condition=models.Q(("done_at__isnull", True), ("urgent", True)),
                        fields=["id"],
                        name="webhook_urgent",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SetAside",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField()),
                ("excerpt", models.TextField()),
                ("received_at", models.DateTimeField()),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="set_aside",
                        to="deliveries.webhook",
                    ),
                ),
            ],
            options={
                "verbose_name": "event set aside",
                "verbose_name_plural": "events set aside",
                "default_permissions": ("view",),
            },
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["campaign", "due_at", "rank", "id"],
                name="delivery_claim",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("window_due_at__isnull", False)),
                fields=["window_due_at"],
                name="delivery_window_claim",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["campaign", "outcome", "reason"], name="delivery_report"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["campaign", "id"], name="delivery_export"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("recovered_by__gt", "")),
                fields=[
                    "campaign",
                    "recovered_by",
                    "read_at",
                    "clicked_at",
                    "converted_at",
                    "opted_out_at",
                ],
                name="delivery_recovered",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("held_out", True)), fields=["campaign"], name="delivery_holdout"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(
                    models.Q(("outcome", "delivered"), _negated=True),
                    models.Q(("outcome", "queued"), _negated=True),
                    models.Q(("outcome", "accepted"), _negated=True),
                ),
                fields=[
                    "outcome",
                    "reason",
                    "error_code",
                    "campaign",
                    "sent_at",
                    "reviewed_at",
                    "id",
                ],
                name="delivery_causes",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                fields=("contact", "campaign"), name="delivery_once"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["message_id"], name="attempt_status"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["campaign", "id"], name="attempt_error_run"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                fields=[
                    "campaign",
                    "kind",
                    "retry",
                    "state",
                    "marketing",
                    "country",
                    "free",
                    "tier",
                    "in_window",
                    "withheld_lately",
                ],
                name="attempt_tally",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["started_at"], name="attempt_daily_limit"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("state", "sending")),
                fields=["state", "campaign", "started_at"],
                name="attempt_in_flight",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["due_at"],
                name="attempt_direct_claim",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("delivery__isnull", True)),
                fields=["address"],
                name="attempt_timeline",
            ),
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(fields=["address", "at"], name="reply_window"),
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(fields=["at"], name="reply_list"),
        ),
    ]
