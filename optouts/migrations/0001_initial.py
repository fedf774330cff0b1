from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.CharField(max_length=255)),
                (
                    "scope",
                    models.CharField(
                        blank=True,
                        choices=[("all", "All campaigns"), ("marketing", "Marketing only")],
                        max_length=16,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "phrases",
                    models.TextField(
                        help_text="One on each line. Case, accents, punctuation, emoji and politeness are ignored. Write choices in brackets: (stop|end) [these] messages. Square ones may be left out.",
                        max_length=50000,
                    ),
                ),
                (
                    "match",
                    models.CharField(
                        choices=[
                            ("whole", "The whole message"),
                            ("word", "The whole message; inside a longer one, ask staff to review"),
                            ("anywhere", "Anywhere in the message"),
                        ],
                        default="whole",
                        max_length=16,
                        verbose_name="how they match",
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("opt_out", "Opt out"),
                            ("opt_in", "Opt in"),
                            ("help", "Send help"),
                            ("review", "Ask staff to review"),
                        ],
                        default="opt_out",
                        max_length=16,
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("all", "All campaigns"), ("marketing", "Marketing only")],
                        default="all",
                        help_text="What an opt-out covers.",
                        max_length=16,
                    ),
                ),
                (
                    "reply",
                    models.TextField(
                        blank=True,
                        help_text="Sent when the message changed something, or asked for help. Blank sends none.",
                        max_length=1000,
                    ),
                ),
                (
                    "countries",
                    models.CharField(
                        blank=True,
                        help_text="Codes such as BR PT. Where two rules say the same, people there get this reply.",
                        max_length=255,
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="in use")),
            ],
            options={
                "verbose_name": "opt-out rule",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="WorkspaceKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("wrapped", models.TextField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32)),
                ("address", models.CharField(blank=True, max_length=255)),
                ("person", models.CharField(max_length=32)),
                ("target", models.CharField(blank=True, max_length=255)),
            ],
            options={
                "verbose_name_plural": "aliases",
                "default_permissions": (),
                "indexes": [models.Index(fields=["person"], name="alias_by_person")],
                "constraints": [models.UniqueConstraint(fields=("key",), name="alias_once")],
            },
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32)),
                ("address", models.CharField(blank=True, max_length=255)),
                ("is_alias", models.BooleanField(default=False)),
                ("opted_in", models.BooleanField(default=False)),
                (
                    "own",
                    models.CharField(
                        blank=True,
                        choices=[("all", "All campaigns"), ("marketing", "Marketing only")],
                        max_length=16,
                        verbose_name="our opt-out",
                    ),
                ),
                ("meta", models.BooleanField(default=False, verbose_name="stopped in WhatsApp")),
                ("changed_at", models.DateTimeField(blank=True, null=True)),
                ("stopped_at", models.DateTimeField(blank=True, null=True)),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("keyword", "Their message"),
                            ("button", "A button in a message"),
                            ("staff", "Staff"),
                            ("import", "Import"),
                            ("api", "API"),
                            ("meta", "WhatsApp's own setting"),
                            ("erasure", "Erasure"),
                        ],
                        max_length=16,
                    ),
                ),
                ("campaign", models.CharField(blank=True, max_length=255)),
            ],
            options={
                "verbose_name": "opt-out",
                "permissions": [
                    ("lift_consent", "Can lift an opt-out"),
                    ("import_consent", "Can import opt-outs"),
                    ("export_consent", "Can export opt-outs"),
                ],
                "default_permissions": ["view", "add"],
                "indexes": [
                    models.Index(
                        fields=["address", "opted_in", "stopped_at"], name="consent_by_address"
                    ),
                    models.Index(
                        condition=models.Q(("is_alias", False), ("stopped_at__isnull", False)),
                        fields=["stopped_at", "id"],
                        name="consent_stopped",
                    ),
                    models.Index(
                        condition=models.Q(("is_alias", False), ("stopped_at__isnull", False)),
                        fields=["source", "campaign", "stopped_at", "is_alias"],
                        name="consent_by_cause",
                    ),
                    models.Index(fields=["changed_at", "id"], name="consent_by_change"),
                ],
                "constraints": [models.UniqueConstraint(fields=("key",), name="consent_once")],
            },
        ),
        migrations.CreateModel(
            name="ConsentEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32)),
                ("address", models.CharField(blank=True, max_length=255)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opt_in", "Opted in"),
                            ("withdraw", "Opt-in withdrawn"),
                            ("opt_out", "Opted out"),
                            ("start", "Asked to get messages"),
                            ("lift", "Opt-out lifted by an admin"),
                            ("meta_stop", "Stopped marketing in WhatsApp"),
                            ("meta_resume", "Resumed marketing in WhatsApp"),
                            ("meta_lift", "WhatsApp's stop lifted by an admin"),
                        ],
                        max_length=16,
                        verbose_name="what changed",
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        blank=True,
                        choices=[("all", "All campaigns"), ("marketing", "Marketing only")],
                        max_length=16,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("keyword", "Their message"),
                            ("button", "A button in a message"),
                            ("staff", "Staff"),
                            ("import", "Import"),
                            ("api", "API"),
                            ("meta", "WhatsApp's own setting"),
                            ("erasure", "Erasure"),
                        ],
                        max_length=16,
                    ),
                ),
                ("origin", models.TextField(blank=True, verbose_name="where they agreed")),
                ("wording", models.TextField(blank=True)),
                ("at", models.DateTimeField(verbose_name="event time")),
                (
                    "dated",
                    models.BooleanField(
                        default=True,
                        help_text="Off when no date was given, so the time is that of recording.",
                    ),
                ),
                ("recorded_at", models.DateTimeField()),
                ("actor", models.CharField(blank=True, max_length=255, verbose_name="done by")),
                ("campaign", models.CharField(blank=True, max_length=255)),
                ("fingerprint", models.CharField(max_length=32)),
            ],
            options={
                "verbose_name": "ledger entry",
                "verbose_name_plural": "consent ledger",
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["kind", "id"], name="event_by_kind"),
                    models.Index(
                        condition=models.Q(("campaign", ""), _negated=True),
                        fields=["campaign"],
                        name="event_by_campaign",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("key", "fingerprint"), name="event_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=32)),
                ("address", models.CharField(max_length=255)),
                ("message_id", models.CharField(blank=True, max_length=255)),
                ("text", models.TextField()),
                ("at", models.DateTimeField(verbose_name="written")),
                ("campaign", models.CharField(blank=True, max_length=255)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("all", "Opted out of all campaigns"),
                            ("marketing", "Opted out of marketing"),
                            ("dismissed", "Not an opt-out"),
                        ],
                        max_length=16,
                    ),
                ),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                ("closed_by", models.CharField(blank=True, max_length=255)),
            ],
            options={
                "default_permissions": ["view", "change"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("closed_at", None)), fields=["at"], name="review_open"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("message_id", ""), _negated=True),
                        fields=("message_id",),
                        name="review_once",
                    )
                ],
            },
        ),
    ]
