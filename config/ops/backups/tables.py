"""Turns one table into JSON lines and back, a little at a time."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any

from django.db import connection, connections, models
from django.db.models.functions import Length
from django.utils.duration import duration_iso_string

from core.bulk import chunks, read_rows

BATCH_ROWS = 2000
BATCH_BYTES = 16 * 1024 * 1024
PLAIN = (models.IntegerField, models.BooleanField, models.CharField, models.TextField)

Field = models.Field[Any, Any]


def dump(model: type[models.Model]) -> Iterator[bytes]:
    """The names of the columns, then a line per row."""
    names = [field.attname for field in model._meta.concrete_fields]
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    yield f"{encode(names)}\n".encode()
    for row in read_rows(model._base_manager.all(), names, _rows_per_fetch(model)):
        yield f"{encode(row)}\n".encode()


def load(model: type[models.Model], lines: Iterable[bytes]) -> None:
    lines = iter(lines)
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in json.loads(next(lines))]
    quote = connection.ops.quote_name
    table = f"{quote(model._meta.db_table)} ({', '.join(quote(str(f.column)) for f in fields)})"
    rows = _rows(fields, lines)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(fields))
            # Django would keep every row of one long `executemany` in memory.
            for batch in chunks(rows, 1 if _binary_fields(model) else BATCH_ROWS):
                cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", batch)


def _rows_per_fetch(model: type[models.Model]) -> int:
    """Fewer at once where a row may hold a whole upload."""
    largest = 1
    for name in _binary_fields(model):
        largest += model._base_manager.aggregate(size=models.Max(Length(name)))["size"] or 0
    return max(1, min(BATCH_ROWS, BATCH_BYTES // largest))


def _binary_fields(model: type[models.Model]) -> list[str]:
    return [f.name for f in model._meta.concrete_fields if isinstance(f, models.BinaryField)]


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def _rows(fields: list[Field], lines: Iterable[bytes]) -> Iterator[list[Any]]:
    readers = [(i, _reader(field)) for i, field in enumerate(fields) if not _is_plain(field)]
    for line in lines:
        row = json.loads(line)
        for index, read in readers:
            if row[index] is not None:
                row[index] = read(row[index])
        yield row


def _is_plain(field: Field) -> bool:
    return isinstance(field.target_field if isinstance(field, models.ForeignKey) else field, PLAIN)


def _reader(field: Field) -> Callable[[Any], Any]:
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    database = connections["default"]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
