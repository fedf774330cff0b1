"""A pooler such as PgBouncer may give each transaction another connection."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from config import environment
from contacts.models import Contact
from core.bulk import read_ids, read_rows
from tests.factories.contacts import ContactFactory


def test_server_side_cursors_are_off(monkeypatch, tmp_path):
    monkeypatch.setenv("DATABASE_URL", "postgres://reprise@localhost/reprise")
    assert environment.database(tmp_path)["DISABLE_SERVER_SIDE_CURSORS"]


def test_a_long_read_holds_one_batch_at_a_time_and_misses_no_row(db):
    contacts = ContactFactory.create_batch(5, no_consent=True)
    rows = read_rows(Contact.objects.all(), ["phone"], 2)

    with CaptureQueriesContext(connection) as queries:
        assert list(rows) == [(contact.phone,) for contact in contacts]

    assert all(query["sql"].endswith("LIMIT 2") for query in queries)
    assert list(read_ids(Contact.objects.order_by("pk"), "pk")) == [c.pk for c in contacts]
    assert not read_ids(Contact.objects.none(), "pk")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="This is about PostgreSQL.")
def test_postgresql_compiles_no_query(db):
    with connection.cursor() as cursor:
        cursor.execute("SHOW jit")
        assert cursor.fetchone() == ("off",)
