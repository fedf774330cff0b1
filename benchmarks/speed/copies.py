"""Multiplies a thousand people, with all that happened to them, in one statement for each table."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.apps import apps as installed
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.models import F, Max

from optouts import keyring

SEED = 1000
COPIED = {
    *("contact", "tagging", "word", "consent", "consentevent", "alias", "review", "event"),
    *("delivery", "attempt", "eventresult", "conversion", "reply", "outsidemessage"),
}
# Each copy happened this many seconds before the last, as if sent at 100 a second.
APART = 10
# The seed's phones differ only in their last three digits. A copy's number goes before those.
ADDRESS = """CASE SUBSTR({0}, 1, 1)
    WHEN '' THEN '' WHEN '+' THEN '+91' || (9000000 + n) || SUBSTR({0}, 11) ELSE {0} || 'x' || n
END"""
# For the filling's own connection: no checks of foreign keys, no waiting for the disk, more memory.
IN_HASTE = {
    "sqlite": [
        *("PRAGMA foreign_keys = OFF", "PRAGMA synchronous = OFF", "PRAGMA secure_delete = OFF"),
        *("PRAGMA cache_size = -500000", "PRAGMA temp_store = MEMORY"),
    ],
    "postgresql": [
        "SET session_replication_role = replica",
        *(f"SET {memory} = '500MB'" for memory in ("work_mem", "maintenance_work_mem")),
    ],
}
# The name and definition of each index of a table that can be dropped by itself.
INDEXES = {
    "sqlite": """SELECT name, sql FROM sqlite_master
        WHERE tbl_name = %s AND type = 'index' AND sql IS NOT NULL""",
    "postgresql": """SELECT indexname, indexdef FROM pg_indexes
        WHERE tablename = %s AND indexname NOT IN (SELECT conname FROM pg_constraint)""",
}


def phone(person: int) -> str:
    return f"+9190{person:08}"


def multiply(people: int, apps: Apps = installed) -> None:
    """`apps` has the models of the schema that the database is at."""
    copies = people // SEED
    tables = [model for model in apps.get_models() if _name(model) in COPIED]
    spans = {_name(t): t._base_manager.aggregate(last=Max("pk"))["last"] or 0 for t in tables}
    consents = apps.get_model("optouts", "Consent").objects.values_list("key", "address")
    with connection.cursor() as cursor:
        for setting in IN_HASTE[connection.vendor]:
            cursor.execute(setting)
        with transaction.atomic():
            cursor.execute("CREATE TEMPORARY TABLE copies (n BIGINT PRIMARY KEY)")
            cursor.executemany("INSERT INTO copies VALUES (%s)", [[n] for n in range(1, copies)])
            _store_digests(cursor, _digests(copies, list(consents)))
            for model in tables:
                # Sorting an index once is quicker than keeping it up.
                cursor.execute(INDEXES[connection.vendor], [model._meta.db_table])
                indexes = cursor.fetchall()
                for name, _ in indexes:
                    cursor.execute(f'DROP INDEX "{name}"')
                cursor.execute(_copying(model, spans))
                for _, creation in indexes:
                    cursor.execute(creation)
            for statement in connection.ops.sequence_reset_sql(no_style(), tables):
                cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")  # As autovacuum soon would.
    connection.close()
    earlier = timedelta(seconds=APART * copies)
    apps.get_model("campaigns", "Campaign").objects.update(
        starts_at=F("starts_at") - earlier, launched_at=F("launched_at") - earlier
    )
    apps.get_model("deliveries", "Run").objects.update(began_at=F("began_at") - earlier)


def _name(model: type[models.Model]) -> str:
    return str(model._meta.model_name)


def _digests(copies: int, originals: list[tuple[str, str]]) -> Iterator[tuple[int, str, str]]:
    """The ledger finds a person by a keyed hash of their address, which SQL cannot work out."""
    for n in range(1, copies):
        for key, address in originals:
            copied = f"+9190{n:05}{address[10:]}" if address[0] == "+" else f"{address}x{n}"
            yield n, key, keyring.digest(copied)


def _store_digests(cursor: Any, rows: Iterator[tuple[int, str, str]]) -> None:
    cursor.execute("CREATE TEMPORARY TABLE digests (copy BIGINT, original TEXT, digest TEXT)")
    if connection.vendor == "postgresql":
        with cursor.copy("COPY digests FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        cursor.executemany("INSERT INTO digests VALUES (%s, %s, %s)", rows)
    cursor.execute("CREATE INDEX digests_by_copy ON digests (copy, original)")


def _copying(model: type[models.Model], spans: dict[str, int]) -> str:
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    table = quote(model._meta.db_table)
    return (
        f"INSERT INTO {table} ({', '.join(quote(str(field.column)) for field in fields)})"
        f" SELECT {', '.join(_copied(field, spans) for field in fields)}"
        f" FROM copies CROSS JOIN {table} AS seed ORDER BY n, seed.id"
    )


def _copied(field: models.Field[Any, Any], spans: dict[str, int]) -> str:
    """What the nth copy has in this column."""
    column = f"seed.{connection.ops.quote_name(str(field.column))}"
    target: Any = field.model if field.primary_key else field.related_model
    if span := spans.get("event" if field.name == "event_id" else target and _name(target)):
        return f"{column} + n * {span}"
    if isinstance(field, models.DateTimeField):
        if connection.vendor == "postgresql":
            return f"{column} - n * INTERVAL '{APART} seconds'"
        return f"DATETIME({column}, (-n * {APART}) || ' seconds') || SUBSTR({column}, 20)"
    if field.name in ("key", "person") and field.model._meta.app_label == "optouts":
        return f"(SELECT digest FROM digests WHERE copy = n AND original = {column})"
    if field.name in ("message", "person"):  # Hashes, of which no page needs the original.
        return f"SUBSTR({column}, 1, 24) || n"
    if field.name in ("phone", "address", "target"):
        return ADDRESS.format(column)
    if field.name in ("key", "message_id"):
        return f"CASE WHEN {column} = '' THEN '' ELSE n || '.' || {column} END"
    return column
