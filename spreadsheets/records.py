"""Splits text into rows of cells. Each reader leaves the text at the end of the row it gave."""

import codecs
import csv
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from spreadsheets import limits
from spreadsheets.cells import tidy
from spreadsheets.limits import BadFile
from spreadsheets.writing import as_text

MAX_LINES_IN_A_ROW = 1000
FENCE = "```"  # Around a table that was copied from a chat.
OPEN_QUOTE = 'A quotation mark (") opens a cell and never closes it.'
NOT_TEXT = "Some characters are damaged, or are in another encoding than the rest of the file."

# Stands for bytes that are not text in the file's encoding. No decoder gives it otherwise.
DAMAGE = "\udcff"
MARK_DAMAGE = "spreadsheets.mark-damage"


def _mark_damage(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return DAMAGE, error.end


codecs.register_error(MARK_DAMAGE, _mark_damage)


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: list[str]
    fault: str = ""  # Why the cells cannot be trusted.


def delimited(text: IO[str], separator: str, first: int) -> Iterator[Row]:
    lines = _Lines(text)
    for number, whole in zip(_numbers(first), lines, strict=False):
        line = whole.rstrip("\r\n")
        if line.startswith(FENCE):
            continue
        if '"' not in line:
            yield Row(number, line.split(separator), NOT_TEXT if DAMAGE in line else "")
            continue
        try:
            cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            yield Row(number, line.split(separator), "A cell is too long.")
            continue
        fault = ""
        if cells[-1].endswith("\n"):
            # Either a cell with line breaks, or a stray quote that must not swallow other rows.
            place = text.tell()
            more = chain([whole], islice(lines, MAX_LINES_IN_A_ROW))
            try:
                cells = next(
                    csv.reader(more, delimiter=separator, skipinitialspace=True, strict=True)
                )
            except csv.Error:
                text.seek(place)
                cells, fault = line.split(separator), OPEN_QUOTE
        yield Row(number, cells, NOT_TEXT if DAMAGE in "".join(cells) else fault)


def json_lines(text: IO[str], columns: dict[str, int], first: int) -> Iterator[Row]:
    """A row for each object. A key that is not among the columns is added to them."""
    for number, line in zip(_numbers(first), _Lines(text), strict=False):
        if not line.strip() or line.startswith((FENCE, "#", "//")):
            continue
        try:
            values = _flat(
                json.loads(line.rstrip().removesuffix(","), parse_float=str, parse_int=str)
            )
        except (ValueError, RecursionError):
            yield Row(number, [line], "The line is not a JSON object.")
            continue
        placed = {columns.setdefault(key, len(columns)): value for key, value in values.items()}
        cells = [placed.get(index, "") for index in range(len(columns))]
        yield Row(number, cells, NOT_TEXT if DAMAGE in line else "")


def _numbers(first: int) -> Iterator[int]:
    yield from range(first, limits.MAX_ROWS_WITH_EMPTY + 2)
    raise BadFile(
        f"The file has more than {limits.MAX_ROWS_WITH_EMPTY:,} rows, counting the empty ones."
        " Delete those, or split it into smaller files."
    )


def _flat(record: object) -> dict[str, str]:
    """`{"fields": {"city": "Pune"}}` becomes the column `fields.city`."""
    if not isinstance(record, dict):
        raise ValueError("not an object")
    values: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            values |= {f"{key}.{name}": as_text(inner) for name, inner in value.items()}
        else:
            values[key] = as_text(value)
    return {tidy(key): value for key, value in values.items()}


class _Lines(Iterator[str]):
    """Unlike iterating over the text, this keeps `tell` working and goes on after a `seek`."""

    def __init__(self, text: IO[str]) -> None:
        self.readline = text.readline

    def __next__(self) -> str:
        line = self.readline(limits.MAX_LINE)
        if not line:
            raise StopIteration
        if len(line) == limits.MAX_LINE:
            raise BadFile("A line has over a million characters, so this is not a table.")
        return line.removeprefix("\ufeff")
