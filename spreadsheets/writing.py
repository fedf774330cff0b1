"""Writes a table piece by piece, so that memory does not grow with its length."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter

from spreadsheets.cells import guard, join_list, unguard

# Each format, and its media type.
FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson; charset=utf-8",
}
SHEET_ROWS = 1_048_576
ROWS_PER_PIECE = 500

Rows = Iterable[Sequence[object]]


def write(format: str, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """The bytes of a file. A value is text, a number, a time, None, or a list or dict of text."""
    return {"csv": _csv, "xlsx": _xlsx, "jsonl": _jsonl}[format](header, iter(rows))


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


def _csv(header: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[bytes]:
    # Without the byte-order mark, Excel reads the file in the computer's own encoding.
    yield b"\xef\xbb\xbf" + _csv_lines([header])
    while piece := list(islice(rows, ROWS_PER_PIECE)):
        yield _csv_lines(piece)


def _csv_lines(rows: Rows) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(
        [value if _is_number(value) else guard(as_text(value)) for value in row] for row in rows
    )
    return lines.getvalue().encode(errors="replace")


def _jsonl(header: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
    while piece := list(islice(rows, ROWS_PER_PIECE)):
        lines = "".join(encode(dict(zip(header, row, strict=True))) + "\n" for row in piece)
        # JSON allows these inside a string, but many readers end a line at them.
        for mark in "\x85\u2028\u2029":
            lines = lines.replace(mark, f"\\u{ord(mark):04x}")
        yield lines.encode(errors="replace")


def _xlsx(header: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[bytes]:
    """A workbook is put together on disk, and then sent. A full sheet continues on the next."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            # The Text format keeps a cell from becoming a formula or a number when it is edited.
            text = book.add_format({"num_format": "@"})
            bold = book.add_format({"num_format": "@", "bold": True})
            sheet, number = _new_sheet(book, header, bold), 1
            for row in rows:
                if number == SHEET_ROWS:
                    sheet, number = _new_sheet(book, header, bold), 1
                _write_row(sheet, number, row, text)
                number += 1
        with path.open("rb") as file:
            yield from iter(partial(file.read, 64 * 1024), b"")


def _new_sheet(book: Any, header: Sequence[str], style: Any) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, max(len(header) - 1, 0), 20)
    _write_row(sheet, 0, header, style)
    return sheet


def _write_row(sheet: Any, number: int, row: Sequence[object], style: Any) -> None:
    for column, value in enumerate(row):
        if _is_number(value):
            sheet.write_number(number, column, value)
        elif text := as_text(value).encode(errors="replace").decode():
            # A text cell needs no guard, unless the reader would mistake its apostrophe for one.
            if unguard(text) != text:
                text = guard(text)
            if text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for markup of its own, and copy it in unescaped.
                sheet.write_rich_string(number, column, text[0], text[1], text[2:], style)
            else:
                sheet.write_string(number, column, text, style)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)
