"""The segments and sales of release 1.0, in its own tables, after an upgrade."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.stored import shop

DUMP = Path(__file__).parent / "1.0" / "sqlite.sql.gz"
EVERYONE = [1, 2, 3, 4, 5, 7, 8]  # The sixth was erased.
MORE = """
    UPDATE contacts_contact SET fields = '{"city": "Goa", "spent": "₹2,400"}' WHERE id = 2;
    UPDATE contacts_contact SET fields = '{"\\u0936\\u0939\\u0930": "x", "7": "1"}' WHERE id = 3;
    INSERT INTO contacts_tag VALUES (2, 'staff');
    INSERT INTO contacts_contact_tags (contact_id, tag_id) VALUES (2, 2);
    DELETE FROM contacts_contact_tags WHERE contact_id = 8;
    INSERT INTO deliveries_conversion (key, amount, at, campaign_id, delivery_id)
    SELECT id || '-' || amount, amount, at, campaign_id, id FROM deliveries_delivery, (
        SELECT 10.1 AS amount, '2027-01-08 13:00:00' AS at UNION SELECT 20.2, '2027-01-09 13:00:00'
    ) WHERE contact_id IN (4, 6);
"""
# A segment's own columns, its rows in other tables, and who was in it.
SEGMENTS = [
    ({}, [], EVERYONE),
    ({"tiers": '["engaged", "cooling"]'}, [], [4]),
    ({"read_days": 7, "replied_days": 7}, [], [4]),
    ({"not_read_days": 7, "not_replied_days": 7, "not_withheld_days": 7}, [], [1, 5, 7, 8]),
    ({"withheld_days": 1}, [], [3]),
    ({"words": '["confirm", "yes"]'}, [], [4]),
    ({"words": '["yes"]', "word_days": 1}, [], []),
    ({"window_open": 0, "countries": '["US", "BR"]'}, [], [1]),
    ({"window_open": 1}, [], []),
    ({"not_countries": '["US"]', "consent": "opted_in"}, [], [2, 3, 4, 8]),
    ({"consent": "opted_out"}, [], [5, 7]),
    ({}, [("tag", "any", 1), ("tag", "any", 2)], [1, 2, 3, 4, 5, 7]),
    ({}, [("tag", "all", 1), ("tag", "all", 2)], [2]),
    ({}, [("tag", "none", 1), ("exclusion", 1)], [8]),
    ({}, [("exclusion", 1), ("exclusion", 104)], [1, 2, 5, 7, 8]),
    ({}, [("exclusion", 100)], []),
    ({}, [("field", "city", "is", "goa"), ("field", "spent", "above", "2000")], [2]),
    ({}, [("field", "शहर", "filled", ""), ("field", "7", "is", "1")], [3]),
    ({}, [("field", "ctiy", "is_not", "Pune")], EVERYONE),
]
INSERTS = {
    "tag": "contacts_tagtest (segment_id, mode, tag_id) VALUES (?, ?, ?)",
    "field": "contacts_fieldtest (segment_id, field, operator, value) VALUES (?, ?, ?, ?)",
    "exclusion": "contacts_exclusion (segment_id, excluded_id) VALUES (?, ?)",
}
DESCRIBE = """
from django.utils import timezone
from contacts.segments.forms import SegmentForm
from contacts.segments.wording import Wording
clock.shift(timedelta(hours=26))

def described(segment):
    form = SegmentForm({"name": segment.name, "rules": json.dumps(segment.rules)}, segment)
    return {
        "members": sorted(segment.contacts(timezone.now()).values_list("pk", flat=True)),
        "saves_alike": form.is_valid() and form.cleaned_data["rules"].as_json() == segment.rules,
        "warnings": Wording().warnings(segment.conditions()),
    }

buyers = Contact.everyone.exclude(purchases=0)
print(json.dumps({
    "segments": {segment.slug: described(segment) for segment in Segment.objects.all()},
    "buyers": [[c.pk, c.purchases, str(c.spent), c.last_purchase_at.day] for c in buyers],
    "protected": [TagTest.objects.count(), SegmentTest.objects.count()],
}))
"""


def add_segments(database):
    blank = dict.fromkeys(["tiers", "words", "countries", "not_countries"], "[]")
    for pk, (own, rows, _) in enumerate(SEGMENTS, 100):
        row = {"id": pk, "name": f"S{pk}", "slug": f"s{pk}", "is_builtin": 0, "consent": ""}
        row |= blank | own
        marks = ", ".join("?" * len(row))
        insert = f"INSERT INTO contacts_segment ({', '.join(row)}) VALUES ({marks})"
        database.execute(insert, list(row.values()))
        for table, *values in rows:
            database.execute(f"INSERT INTO {INSERTS[table]}", [pk, *values])


def test_segments_keep_their_members_and_sales_become_purchases(new_workspace):
    workspace = new_workspace(migrated=False)
    workspace.env |= {"SECRET_KEY": shop.SECRET_KEY, "DATABASE_URL": ""}
    workspace.home.mkdir()
    with closing(sqlite3.connect(workspace.home / "reprise.sqlite3")) as database:
        database.executescript(gzip.decompress(DUMP.read_bytes()).decode() + MORE)
        add_segments(database)
        database.commit()

    workspace.run("migrate")

    found = json.loads(workspace.python(shop.PRELUDE + DESCRIBE))
    segments = found["segments"]
    assert {slug: segment["members"] for slug, segment in segments.items()} == {
        **{f"s{pk}": members for pk, (*_, members) in enumerate(SEGMENTS, 100)},
        **{"engaged": [4], "new": [1, 2, 3, 5, 7, 8]},
        **{"cooling": [], "inactive": [], "window-open-now": []},
    }
    assert [slug for slug, segment in segments.items() if not segment["saves_alike"]] == []
    assert [warning for segment in segments.values() for warning in segment["warnings"]] == [
        "No contact has the field “ctiy”, so it is empty for everyone."
    ]
    assert found["buyers"] == [[4, 2, "30.300", 9]]
    assert found["protected"] == [5, 4]
