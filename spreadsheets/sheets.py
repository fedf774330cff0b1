"""The process that `workbooks` starts: CSV on standard output, a JSON verdict on standard error."""

import csv
import json
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from spreadsheets import headers, limits, workbooks
from spreadsheets.cells import tidy
from spreadsheets.limits import Unreadable
from spreadsheets.writing import SHEET_ROWS, as_text

TOP_ROWS = 60


def convert(book: CalamineWorkbook, wanted: str, out: IO[str]) -> list[str]:
    """Write the wanted sheet, or else the first that lists phones. Returns notes on the others."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.name == wanted if wanted else sheet.visible == SheetVisibleEnum.Visible)
    ]
    if not names:
        known = ", ".join(f"“{name}”" for name in book.sheet_names)
        raise Unreadable(f"The workbook has no sheet “{wanted}”. It has {known}.")
    if len(names) > 1:
        likeness = {name: _likeness(_load(book, name)) for name in names}
        best = max(likeness.values())
        names.sort(key=lambda name: likeness[name] < best)
        names = [names[0], *(name for name in names[1:] if likeness[name])]

    first, *others = names
    sheet = _load(book, first)
    header = next(_rows(sheet), [])
    size = _write(_rows(sheet), out, 0)
    # An export that fills a sheet carries on in the next, under the same header.
    while others and sheet.height == SHEET_ROWS:
        sheet = _load(book, others[0])
        rows = _rows(sheet)
        if next(rows, []) != header:
            break
        size = _write(rows, out, size)
        others.pop(0)
    return [f"The sheet “{first}” is read. The sheet “{name}” is left out." for name in others]


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name)
    if sheet.end:
        workbooks.check_cells(sheet.end[0] + 1, sheet.end[1] + 1)
    return sheet


def _likeness(sheet: CalamineSheet) -> int:
    """2 for phones under a header that says so, 1 for phones alone, 0 for neither."""
    cells = [tidy(cell) for row in islice(filter(any, _rows(sheet)), TOP_ROWS) for cell in row]
    if not any(map(headers.looks_like_phone, cells)):
        return 0
    return 2 if any(map(headers.names_phone, cells)) else 1


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.end is None:
        return
    for row in sheet.iter_rows():
        yield [cell if type(cell) is str else _text(cell) for cell in row]


def _text(value: object) -> str:
    # A workbook holds every number as a float, phones too.
    if isinstance(value, float):
        return f"{value:.15g}"
    return as_text(value)


def _write(rows: Iterator[list[str]], out: IO[str], size: int) -> int:
    writer = csv.writer(out)
    for row in rows:
        size += writer.writerow(row if any(row) else [])
        workbooks.check_unpacked(size)
    return size


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # The limit is lower already, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_WORKBOOK_MEMORY,) * 2)
    path, wanted = sys.argv[1], json.loads(sys.argv[2])
    with open(1, "w", encoding="utf-8", errors="replace", newline="") as out:
        try:
            verdict: object = {"notes": convert(CalamineWorkbook.from_path(path), wanted, out)}
        except Unreadable as error:
            verdict = {"refusal": str(error)}
    print(json.dumps(verdict), file=sys.stderr)


if __name__ == "__main__":
    main()
