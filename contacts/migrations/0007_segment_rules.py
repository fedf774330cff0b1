from collections.abc import Iterator
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

COLUMNS = [
    *("tiers", "read_days", "not_read_days", "replied_days", "not_replied_days", "words"),
    *("word_days", "window_open", "withheld_days", "not_withheld_days", "countries"),
    *("not_countries", "consent", "from_ad", "ads"),
]


def conditions_of(segment: Any) -> Iterator[dict[str, Any]]:
    def one(kind: str, operator: str, **inputs: Any) -> dict[str, Any]:
        given = {name: value for name, value in inputs.items() if value not in ("", None)}
        return {"kind": kind, "operator": operator, **given}

    tags = list(segment.tag_tests.order_by("pk"))
    lists = [
        ("tier", "any", segment.tiers),
        ("country", "any", segment.countries),
        ("country", "none", segment.not_countries),
        ("ad", "any", segment.ads),
        *(("tag", m, [t.tag_id for t in tags if t.mode == m]) for m in ("any", "all", "none")),
        ("segment", "none", [row.excluded_id for row in segment.exclusions.order_by("pk")]),
    ]
    for kind, operator, values in lists:
        if values:
            yield one(kind, operator, values=list(map(str, values)))
    for kind in ("read", "replied", "withheld"):
        for prefix in ("", "not_"):
            if (days := getattr(segment, f"{prefix}{kind}_days")) is not None:
                yield one(kind, f"{prefix}within", days=days)
    if segment.words:
        operator = "ever" if segment.word_days is None else "within"
        yield one("word", operator, value=", ".join(segment.words), days=segment.word_days)
    if segment.window_open is not None:
        yield one("window", "open" if segment.window_open else "closed")
    if segment.consent:
        yield one("consent", segment.consent)
    if segment.from_ad is not None:
        yield one("ad", "ever" if segment.from_ad else "never")
    for test in segment.field_tests.order_by("pk"):
        yield one("field", test.operator, subject=test.field, value=test.value)


def gather(apps: Any, schema_editor: Any) -> None:
    for segment in apps.get_model("contacts", "Segment").objects.all():
        segment.rules = {"match": "all", "conditions": list(conditions_of(segment))}
        segment.save(update_fields=["rules"])


class Migration(migrations.Migration):
    dependencies = [("contacts", "0006_declined_updates")]

    operations = [
        migrations.AddField(
            model_name="segment",
            name="rules",
            field=models.JSONField(default=dict, editable=False),
        ),
        # It has no reverse: the columns cannot hold groups, and without them a segment is everyone.
        migrations.RunPython(gather),
        *(migrations.RemoveField(model_name="segment", name=name) for name in COLUMNS),
        migrations.RemoveField(model_name="tagtest", name="mode"),
        migrations.DeleteModel(name="FieldTest"),
        migrations.RenameModel(old_name="Exclusion", new_name="SegmentTest"),
        migrations.RenameField(model_name="segmenttest", old_name="excluded", new_name="other"),
        *(
            migrations.AlterField(
                model_name="segmenttest",
                name=name,
                field=models.ForeignKey(
                    on_delete=on_delete, related_name=related_name, to="contacts.segment"
                ),
            )
            for name, on_delete, related_name in [
                ("segment", django.db.models.deletion.CASCADE, "segment_tests"),
                ("other", django.db.models.deletion.PROTECT, "tests"),
            ]
        ),
    ]
