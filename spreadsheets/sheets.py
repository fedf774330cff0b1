"""The process that `workbooks` starts: CSV on standard output, a JSON verdict on standard error."""

import csv
import io
import json
import re
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, cast

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from spreadsheets import limits, number_formats, styles, workbooks
from spreadsheets.cells import tidy
from spreadsheets.columns import headers
from spreadsheets.limits import BadFile
from spreadsheets.records import Row
from spreadsheets.writing import as_text
from spreadsheets.xlsx import SHEET_ROWS

TOP_ROWS = 60
# From here up, a bare whole number is more likely a phone or an id than an amount.
PHONE_SIZED = 10**9

_DIALLED = re.compile(r"\+?[\d ()-]+")
_BARE = re.compile(r"[\d,. -]+")


def convert(file: IO[bytes], wanted: str, out: IO[str]) -> list[str]:
    """Write the wanted sheet, or else the first that lists phones. Returns notes for the user."""
    original = file.seek(0, io.SEEK_END)
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.name == wanted if wanted else sheet.visible == SheetVisibleEnum.Visible)
    ]
    if not names:
        known = ", ".join(f"“{name}”" for name in book.sheet_names)
        raise BadFile(f"The workbook has no sheet “{wanted}”. It has {known}.")
    if len(names) > 1:
        likeness = {name: _likeness(_load(book, name)) for name in names}
        best = max(likeness.values())
        names.sort(key=lambda name: likeness[name] < best)
        names = [names[0], *(name for name in names[1:] if likeness[name])]

    first, *others = names
    sheet = _load(book, first)
    header = next(_rows(sheet), [])
    hidden: list[int] = []
    size = _write(_shown_rows(file, sheet, hidden), out, 0, original)
    # An export that fills a sheet carries on in the next, under the same header.
    while others and sheet.height == SHEET_ROWS:
        sheet = _load(book, others[0])
        rows = _shown_rows(file, sheet, hidden)
        if next(rows, []) != header:
            break
        size = _write(rows, out, size, original)
        others.pop(0)
    notes = [f"The sheet “{first}” is read. The sheet “{name}” is left out." for name in others]
    if hidden:
        notes.append(
            f"Rows hidden by a filter or by hand are imported too: {len(hidden):,}, starting at row"
            f" {hidden[0]}. To leave them out, copy the visible rows to a new sheet."
        )
    return notes


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name)
    if sheet.end:
        workbooks.check_cells(sheet.end[0] + 1, sheet.end[1] + 1)
    return sheet


def _likeness(sheet: CalamineSheet) -> int:
    """2 for phones under a header that says so, 1 for phones alone, 0 for neither."""
    cells = [tidy(cell) for row in islice(filter(any, _rows(sheet)), TOP_ROWS) for cell in row]
    if not headers.has_phone(cells):
        return 0
    return 2 if any(map(headers.names_phone, cells)) else 1


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.end is None:
        return
    for row in sheet.iter_rows():
        yield [cell if type(cell) is str else _text(cell) for cell in row]


def _text(value: object) -> str:
    return number_formats.plain(value) if isinstance(value, float) else as_text(value)


def _shown_rows(file: IO[bytes], sheet: CalamineSheet, hidden: list[int]) -> Iterator[list[str]]:
    """The rows, with numbers as the sheet shows them. Adds each hidden row's number to `hidden`."""
    if sheet.start is None:
        return
    left, (not_fields, flags) = sheet.start[1], _special_columns(sheet)
    styled = styles.of_rows(file, sheet.name)
    style = next(styled, None)
    for index, values in enumerate(sheet.iter_rows()):
        cells = [value if type(value) is str else _text(value) for value in values]
        while style and style.row < index:
            style = next(styled, None)
        if style and style.row == index:
            if style.is_hidden and any(cells):
                hidden.append(index + 1)
            for column, value in enumerate(values):
                if type(value) in (int, float) and (code := style.formats.get(left + column)):
                    number = cast(float, value)
                    text = number_formats.shown(number, code)
                    may_be_id = number >= PHONE_SIZED or column in flags
                    is_id = column in not_fields or (may_be_id and _BARE.fullmatch(text))
                    # A phone gains from "+" or a leading zero, but not from commas or decimals.
                    if not is_id or (_DIALLED.fullmatch(text) and cells[column] in _digits(text)):
                        cells[column] = text
        yield cells


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _special_columns(sheet: CalamineSheet) -> tuple[set[int], set[int]]:
    """Those named as phones, answers and the like; and those of 0 and 1, which may be answers."""
    filled = (Row(number, row) for number, row in enumerate(_rows(sheet), 1) if any(row))
    top = list(islice(filled, TOP_ROWS))
    names, _, first_row = headers.find(top) if top else ([], 0, 0)
    columns = zip(*(row.cells for row in top if row.number >= first_row), strict=True)
    return (
        {i for i, name in enumerate(names) if headers.role(name) is not headers.Role.FIELD},
        {i for i, cells in enumerate(columns) if "0" in cells and set(cells) <= {"", "0", "1"}},
    )


def _write(rows: Iterator[list[str]], out: IO[str], size: int, original: int) -> int:
    writer = csv.writer(out)
    for row in rows:
        writer.writerow(row if any(row) else [])
        size += len(",".join(row).encode(errors="replace"))
        limits.check_expanded(size, original)
    return size


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # The limit is lower already, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_WORKBOOK_MEMORY,) * 2)
    path, wanted = sys.argv[1], json.loads(sys.argv[2])
    with (
        Path(path).open("rb") as file,
        open(1, "w", encoding="utf-8", errors="replace", newline="") as out,
    ):
        try:
            verdict: object = {"notes": convert(file, wanted, out)}
        except BadFile as error:
            verdict = {"refusal": str(error)}
    print(json.dumps(verdict), file=sys.stderr)


if __name__ == "__main__":
    main()
