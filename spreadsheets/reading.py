"""Opens a file of any kind as a table, which can be left at a row and taken up again there."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Self

from spreadsheets import encodings, limits, records, vcards, workbooks
from spreadsheets.cells import tidy, unguard
from spreadsheets.columns import headers
from spreadsheets.limits import BadFile
from spreadsheets.records import Row

SAMPLE_ROWS = 200
SEPARATORS = ",;\t|"
MAX_OPEN_QUOTES = 1000

_NOT_TABLES = {
    r"%PDF": "a PDF",
    r"\{\\rtf": "a formatted document",
    r"<(?:\?xml|!doctype|html|table|head|meta)\b": "a web page or XML",
    r"\[\s*\{|\{\s*\n": "one JSON document",
}
_JSON_LINES = re.compile(r'\s*(?:(?:```|#|//)[^\r\n]*[\r\n]\s*)*\{[ \t]*"')
_ROW = re.compile(r"[^\w#`/]*\w")
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19]")


class Bookmark(NamedTuple):
    """Where the next row starts: the text's own `tell`, and that row's number."""

    place: int = 0
    number: int = 1


@dataclass
class FileLayout:
    """All that was worked out about a file. Plain values, so that it can be stored as JSON."""

    encoding: str
    separator: str  # Empty for JSON Lines.
    header: list[str] = field(default_factory=list)  # Empty text where a column has no name.
    header_row: int = 0  # 0 when no row is the header.
    first_row: int = 1
    rows: int = 0
    notes: list[str] = field(default_factory=list)  # How it was read, and what was left unread.
    is_converted: bool = False  # The text was made from a workbook or an address book.


class Table:
    """The rows of a text file. It owns the file, and closes it at the end of a `with` block."""

    def __init__(self, file: IO[bytes], layout: FileLayout) -> None:
        self.file, self.layout = file, layout
        self._text = io.TextIOWrapper(file, layout.encoding, records.MARK_DAMAGE, newline="")
        self._number = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._text.close()

    @property
    def header(self) -> list[str]:
        return self.layout.header

    @property
    def bookmark(self) -> Bookmark:
        """The place after the last row that `rows` gave."""
        return Bookmark(self._text.tell(), self._number)

    def rows(self, start: Bookmark | None = None) -> Iterator[Row]:
        """Each row below the header that is not empty, tidied and as wide as the header."""
        width = len(self.header)
        for number, cells, fault in self._tidied(start or Bookmark()):
            if number < self.layout.first_row:
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    fault = fault or (
                        "The row has more cells than there are columns."
                        f" Put quotes around a value that has “{self.layout.separator}” in it."
                    )
                else:
                    cells = cells[:width] + [""] * (width - len(cells))
            yield Row(number, cells, fault)

    def sample(self) -> list[Row]:
        return list(islice(self.rows(), SAMPLE_ROWS))

    def _tidied(self, start: Bookmark) -> Iterator[Row]:
        is_json = not self.layout.separator
        for number, cells, fault in self._records(start):
            self._number = number + 1
            cells = [tidy(cell) if is_json else unguard(tidy(cell)) for cell in cells]
            if any(cells):
                yield Row(number, cells, fault)

    def _records(self, start: Bookmark) -> Iterator[Row]:
        self._text.seek(start.place)
        if self.layout.separator:
            return records.delimited(self._text, self.layout.separator, start.number)
        columns = {key: index for index, key in enumerate(self.header)}
        return records.json_lines(self._text, columns, start.number)

    def _start(self) -> str:
        self._text.seek(0)
        return self._text.read(64 * 1024).removeprefix("\ufeff")

    def _from_cards(self, every_mobile: bool) -> "Table":
        notes = self.layout.notes
        layout = FileLayout("utf_8", ",", [*vcards.HEADER], notes=notes, is_converted=True)
        with self, ExitStack() as on_error:
            flat = on_error.enter_context(TemporaryFile())
            size = self._text.seek(0, io.SEEK_END)
            self._text.seek(0)
            layout.notes += vcards.flatten(self._text, flat, every_mobile, size)
            on_error.pop_all()
        return Table(flat, layout)

    def _survey(self) -> None:
        """Work out the layout, and go through the rows once to refuse a file before it is used."""
        start = self._start()
        _refuse_other_kinds(start)
        if not self.layout.separator and _JSON_LINES.match(start):
            self._count_lines()
            self._find_keys()
        elif not self.header:
            self.layout.separator = self.layout.separator or _separator(start)
            self._find_header()
            self._count_lines()
        open_quotes = 0
        for number, cells, fault in self._records(Bookmark()):
            if number >= self.layout.first_row and any(map(tidy, cells)):
                self.layout.rows += 1
                limits.check_shape(self.layout.rows, 0)
            open_quotes += fault == records.OPEN_QUOTE
            if open_quotes > MAX_OPEN_QUOTES:
                raise BadFile(f"Row {number}, like many before it, is broken. {fault}")

    def _count_lines(self) -> None:
        """Refuse too many rows without parsing them, for as long as each line is one row."""
        self._text.seek(0)
        rows = 1 - self.layout.first_row
        while block := self._text.read(limits.MEGABYTE) + self._text.readline(limits.MAX_LINE):
            lines = block.replace("\r", "\n").split("\n")
            if '"' in block and any(line.count('"') % 2 for line in lines):
                return
            rows += sum(map(bool, map(_ROW.match, lines)))
            limits.check_shape(rows, 0)

    def _find_keys(self) -> None:
        self._text.seek(0)
        columns: dict[str, int] = {}
        for count, _ in enumerate(records.json_lines(self._text, columns, 1), 1):
            limits.check_shape(count, len(columns))
        self.layout.header = list(columns)

    def _find_header(self) -> None:
        top = []
        for row in islice(self._tidied(Bookmark()), SAMPLE_ROWS):
            limits.check_shape(0, headers.filled_width(row.cells))
            if not row.cells[0].lower().startswith("sep="):
                top.append(row._replace(cells=row.cells[: limits.MAX_COLUMNS]))
        if not top:
            raise BadFile("The file is empty.")
        layout = self.layout
        layout.header, layout.header_row, layout.first_row = headers.find(top)
        if top[0].number < (begins := layout.header_row or layout.first_row):
            layout.notes.append(f"The table begins at row {begins}. What is above it is left out.")


def read(
    file: IO[bytes], *, encoding: str = "", sheet: str = "", every_mobile: bool = False
) -> Table:
    """Open a CSV, TSV, text, JSON Lines, vCard or workbook file, whatever its name.

    The file must be seekable. Raises `BadFile` before giving any row, never after.
    A vCard gives a row with its best number or, with `every_mobile`, one for each possible mobile.
    """
    limits.check_size(file.seek(0, io.SEEK_END))
    if workbooks.is_workbook(file):
        with file:
            flat, notes = workbooks.flatten(file, sheet)
        table = Table(flat, FileLayout("utf_8", ",", notes=notes, is_converted=True))
    else:
        layout = FileLayout(encodings.named(encoding) if encoding else encodings.detect(file), "")
        if not (encoding or layout.encoding.startswith("utf")):
            layout.notes.append(
                f"The file is read as {layout.encoding}."
                " If letters come out wrong, choose its encoding (--encoding)."
            )
        file.seek(0)
        table = Table(file, layout)
    try:
        if vcards.START.match(table._start()):
            table = table._from_cards(every_mobile)
        table._survey()
    except UnicodeError:
        table.file.close()
        raise BadFile(f"The file is not in the encoding {encoding}.") from None
    except BadFile:
        table.file.close()
        raise
    return table


def _refuse_other_kinds(start: str) -> None:
    advice = "Save the list as CSV, xlsx or JSON Lines."
    for pattern, kind in _NOT_TABLES.items():
        if re.match(pattern, start.lstrip(), re.IGNORECASE):
            raise BadFile(f"The file is {kind}, not a table. {advice}")
    if len(_BINARY.findall(start)) > max(len(start) / 50, 2):
        raise BadFile(f"The file is neither text nor a workbook. {advice}")


def _separator(start: str) -> str:
    if hint := re.match(r'"?sep=([^"\r\n ])', start, re.IGNORECASE):
        return hint[1]

    def fit(separator: str) -> tuple[int, int, int]:
        rows = records.delimited(io.StringIO(start, newline=""), separator, 1)
        table = [[tidy(cell) for cell in row.cells] for row in islice(rows, 50)]
        phones = sum(map(headers.has_phone, table))
        widths = Counter(len(cells) for cells in table if len(cells) > 1)
        [(width, agreeing)] = widths.most_common(1) or [(1, 0)]
        return phones, agreeing, width

    return max(SEPARATORS, key=fit)
