import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("optouts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
            name="language",
            field=models.CharField(blank=True, editable=False, max_length=50),
        ),
        migrations.AlterField(
            model_name="rule",
            name="countries",
            field=models.CharField(
                blank=True,
                help_text="Codes such as BR PT, or blank for everywhere. Elsewhere the rule never replies, though it still opts people out.",
                max_length=255,
            ),
        ),
        migrations.AlterField(
            model_name="rule",
            name="match",
            field=models.CharField(
                choices=[
                    ("whole", "The whole message"),
                    ("word", "The whole message; inside a longer one, ask staff to review"),
                    ("anywhere", "Anywhere in the message"),
                    ("near", "Words near each other, misspelt too; ask staff to review"),
                ],
                default="whole",
                max_length=16,
                verbose_name="how they match",
            ),
        ),
        migrations.AlterField(
            model_name="rule",
            name="phrases",
            field=models.TextField(
                help_text="One on each line. Case, accents, punctuation, emoji and politeness are ignored. Write choices in brackets: (stop|end) [these] messages. Square ones may be left out. For words near each other, write: stop, remov* + messag*, number - dont stop. That finds one from before the plus near one from after it, if none after the minus is there.",
                max_length=50000,
            ),
        ),
        migrations.CreateModel(
            name="InstalledDefault",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("fields", models.JSONField()),
                (
                    "rule",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="optouts.rule",
                    ),
                ),
            ],
            options={
                "default_permissions": [],
            },
        ),
    ]
