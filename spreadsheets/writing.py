"""Writes a table piece by piece, so that memory does not grow with its length."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from typing import Any

from spreadsheets import xlsx
from spreadsheets.cells import guard, join_list

# Each format, and its media type.
FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson; charset=utf-8",
}
ROWS_PER_PIECE = 500

Rows = Iterable[Sequence[object]]


def write(format: str, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """The bytes of a file. A value is text, a number, a time, None, or a list or dict of text."""
    rest = iter(rows)
    batches = iter(lambda: list(islice(rest, ROWS_PER_PIECE)), [])
    return assemble(format, header, (encode(format, header, some) for some in batches))


def encode(format: str, header: Sequence[str], rows: Rows) -> bytes:
    """Some of a file's rows, for `assemble`. Raises `Unwritable` rather than cut anything."""
    if format == "xlsx":
        return xlsx.encode(header, ([_workbook_cell(value) for value in row] for row in rows))
    return _csv_lines(rows) if format == "csv" else _json_lines(header, rows)


def assemble(format: str, header: Sequence[str], pieces: Iterable[bytes]) -> Iterator[bytes]:
    if format == "csv":
        # Without the byte-order mark, Excel reads the file in the computer's own encoding.
        yield b"\xef\xbb\xbf" + _csv_lines([header])
    yield from xlsx.assemble(header, pieces) if format == "xlsx" else pieces


def as_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case date():
            return value.isoformat()
        case list() | tuple():
            return join_list(map(as_text, value))
        case dict():
            return json.dumps(value, ensure_ascii=False, default=as_text)
    return str(value)


def _csv_lines(rows: Rows) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(
        [value if _is_number(value) else guard(as_text(value)) for value in row] for row in rows
    )
    return lines.getvalue().encode(errors="replace")


def _json_lines(header: Sequence[str], rows: Rows) -> bytes:
    dump = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
    lines = "".join(dump(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    # JSON allows these inside a string, but many readers end a line at them.
    for mark in "\x85\u2028\u2029":
        lines = lines.replace(mark, f"\\u{ord(mark):04x}")
    return lines.encode(errors="replace")


def _workbook_cell(value: Any) -> xlsx.Cell:
    """A workbook's dates have no zone, so a time that has one stays text."""
    is_date = isinstance(value, datetime) and value.tzinfo is None
    return value if is_date or _is_number(value) else as_text(value)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)
