"""Many rows at once, in raw SQL: `bulk_update`, with a CASE per value, halves the send rate."""

import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import compress, islice
from operator import attrgetter, ne
from typing import Any, TypeVar, cast

from django.core.exceptions import EmptyResultSet
from django.db import connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

T = TypeVar("T")
Field = models.Field[Any, Any]


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def read_rows(
    rows: models.QuerySet[Any], fields: Sequence[str], size: int
) -> Iterator[tuple[Any, ...]]:
    """These fields of each row, by primary key, with `size` rows in memory at most.

    Server-side cursors are off, so on PostgreSQL `iterator()` fetches the whole result first.
    """
    rest = ordered = rows.order_by("pk").values_list(*fields, models.F("pk"))
    while batch := list(rest[:size]):
        yield from (row[:-1] for row in batch)
        rest = ordered.filter(pk__gt=batch[-1][-1])


def read_ids(rows: models.QuerySet[Any], field: str) -> "array[int]":
    """One column of ids from one query, packed, and with no list of rows built on the way."""
    ids = array("q")
    with suppress(EmptyResultSet), connections["default"].cursor() as cursor:
        cursor.execute(*rows.values_list(field).query.sql_with_params())
        while batch := cursor.fetchmany(10_000):
            ids.extend(row[0] for row in batch)
    return ids


class Snapshot:
    """Tells which fields have changed since. SQLite rewrites each index on any column it sets."""

    def __init__(self, rows: Iterable[models.Model], fields: Sequence[str]) -> None:
        self._rows = list(rows)
        self._before = {field: self._column(field) for field in fields}

    def changed_fields(self) -> list[str]:
        return [field for field, before in self._before.items() if self._column(field) != before]

    def save(self) -> None:
        """Write those fields, of the rows in which any has changed."""
        fields = self.changed_fields()
        was = zip(*(self._before[field] for field in fields), strict=True)
        now = zip(*map(self._column, fields), strict=True)
        update_rows(compress(self._rows, map(ne, was, now)), fields)

    def _column(self, field: str) -> list[object]:
        return list(map(attrgetter(field), self._rows))


def update_rows(rows: Iterable[models.Model], fields: Sequence[str]) -> None:
    """Save these fields of each row. The caller holds the rows' locks."""
    rows = list(rows)
    if not (rows and fields):
        return
    db, meta = connections["default"], rows[0]._meta
    quote = db.ops.quote_name
    *changed, key = columns = [*_fields(type(rows[0]), fields), meta.pk]
    values = _prepare(columns, map(attrgetter(*(c.attname for c in columns)), rows), db)
    with db.cursor() as cursor:
        if db.vendor == "postgresql":
            names = [quote(str(column.column)) for column in columns]
            cursor.execute(
                f"UPDATE {quote(meta.db_table)} AS old"
                f" SET {', '.join(f'{name} = new.{name}' for name in names[:-1])}"
                f" FROM {_unnest(columns, db)} AS new({', '.join(names)})"
                f" WHERE old.{names[-1]} = new.{names[-1]}",
                _transposed(values),
            )
        else:
            assignments = ", ".join(f"{quote(str(column.column))} = %s" for column in changed)
            where = f"{quote(str(key.column))} = %s"
            cursor.executemany(
                f"UPDATE {quote(meta.db_table)} SET {assignments} WHERE {where}", values
            )


def insert_rows(
    model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Insert plain tuples, leaving out any that break a unique constraint.

    Fields that are not named take their default, worked out once for all the rows.
    """
    db = connections["default"]
    named = _fields(model, fields)
    others = [
        field
        for field in model._meta.concrete_fields
        if not (field in named or field.primary_key or field.get_default() is None)
    ]
    values = _prepare(named, rows, db)
    if not values:
        return
    [defaults] = _prepare(others, [[field.get_default() for field in others]], db)
    names = ", ".join(db.ops.quote_name(str(field.column)) for field in named + others)
    insert = f"INSERT INTO {db.ops.quote_name(model._meta.db_table)} ({names})"
    with db.cursor() as cursor:
        if db.vendor == "postgresql":
            constants = "".join(f", %s::{field.db_type(db)}" for field in others)
            cursor.execute(
                f"{insert} SELECT *{constants} FROM {_unnest(named, db)} ON CONFLICT DO NOTHING",
                [*defaults, *_transposed(values)],
            )
        else:
            marks = ", ".join(["%s"] * len(named + others))
            cursor.executemany(
                f"{insert} VALUES ({marks}) ON CONFLICT DO NOTHING",
                [row + defaults for row in values],
            )


def insert_values(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert a few rows, already adapted. For one, it takes half the time of `insert_rows`."""
    marks = ", ".join([f"({', '.join(['%s'] * len(columns))})"] * len(rows))
    with connections["default"].cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES {marks}",
            [value for row in rows for value in row],
        )


def analyze(*tables: type[models.Model]) -> None:
    """Have PostgreSQL count these tables now. Until it does, it plans as if they had not grown."""
    if (db := connections["default"]).vendor == "postgresql":
        with db.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(t._meta.db_table for t in tables)}")


def analyze_if_new(table: type[models.Model]) -> None:
    """For its first rows: with no figures, PostgreSQL reads all of a table at each lookup."""
    if (db := connections["default"]).vendor == "postgresql":
        with db.cursor() as cursor:
            query = "SELECT reltuples < 1 FROM pg_class WHERE oid = %s::regclass"
            cursor.execute(query, [table._meta.db_table])
            if cursor.fetchone()[0]:
                analyze(table)


def try_lock(key: int) -> bool:
    """Take a lock that lasts for the transaction, if it is free. SQLite has one writer anyway."""
    if (db := connections["default"]).vendor != "postgresql":
        return True
    with db.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [key])
        return bool(cursor.fetchone()[0])


def wait_for_lock(key: int) -> None:
    if (db := connections["default"]).vendor == "postgresql":
        with db.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [key])


def is_deadlock(error: Exception) -> bool:
    return getattr(error.__cause__, "sqlstate", None) == "40P01"


def _fields(model: type[models.Model], names: Sequence[str]) -> list[Field]:
    return [cast(Field, model._meta.get_field(name)) for name in names]


def _prepare(
    fields: Sequence[Field], rows: Iterable[Sequence[Any]], db: BaseDatabaseWrapper
) -> list[list[Any]]:
    adapters = [(i, adapt) for i, field in enumerate(fields) if (adapt := _adapter(field, db))]
    prepared = [list(row) for row in rows]
    for row in prepared:
        for index, adapt in adapters:
            if row[index] is not None:
                row[index] = adapt(row[index])
    return prepared


def _adapter(field: Field, db: BaseDatabaseWrapper) -> Callable[[Any], Any] | None:
    """Skip Django's costly preparation for the plain types, which the drivers take as they are."""
    if isinstance(field, models.IntegerField | models.ForeignKey):
        return None
    if isinstance(field, models.BooleanField):
        return None if db.vendor == "postgresql" else int  # sqlite3 is slow to bind a bool.
    if type(field) in (models.CharField, models.TextField):
        return str
    if isinstance(field, models.DateTimeField):
        return None if db.vendor == "postgresql" else _sqlite_time
    if isinstance(field, models.JSONField):
        return json.dumps  # PostgreSQL's statements cast it.
    return lambda value: field.get_db_prep_save(value, db)


@lru_cache(maxsize=64)  # A batch holds the same few times over and over.
def _sqlite_time(moment: datetime) -> str:
    return str(moment.astimezone(UTC).replace(tzinfo=None))


def _unnest(fields: Sequence[Field], db: BaseDatabaseWrapper) -> str:
    # No length in the cast: one would cut a long value short where the column would refuse it.
    types = (str(field.db_type(db)).partition("(")[0] for field in fields)
    return f"unnest({', '.join(f'%s::{name}[]' for name in types)})"


def _transposed(rows: list[list[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]
