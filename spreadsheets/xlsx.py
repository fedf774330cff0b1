"""Writes a workbook from rows that were encoded earlier, perhaps by several processes.

Workbook libraries need one process from the first row to the last, so their work cannot be resumed.
"""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from xml.sax.saxutils import escape

from spreadsheets.cells import guard, letter, unguard
from spreadsheets.dates import SPREADSHEET_EPOCH
from spreadsheets.limits import Unwritable

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
LONGEST_CELL = 32_767
# A larger sheet would need Zip64, which not every spreadsheet program opens.
SHEET_BYTES = 2_000_000_000

Cell = str | int | float | datetime

# Places in the styles below. The Text format keeps an edited cell from becoming a formula.
TEXT, HEADING, TIME = 1, 2, 3
_ROW_NUMBER = "\0"
_NOT_XML = r"\x00-\x08\x0b-\x1f\ufffe\uffff"
# Those are written as _x001F_, and so is the _ of text that would look like one. LibreOffice
# takes fewer than four digits too, as in pack_x10_red.
_TO_ESCAPE = re.compile(rf"[{_NOT_XML}]|_(?=x[0-9A-Fa-f]{{1,4}}[_{_NOT_XML}])")
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_STYLES = f"""<styleSheet {_MAIN}>
<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="4"><xf numFmtId="0"/><xf numFmtId="49" applyNumberFormat="1"/>
<xf numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/>
<xf numFmtId="164" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


def encode(header: Sequence[str], rows: Iterable[Sequence[Cell]], style: int = TEXT) -> bytes:
    """A line for each row, with a mark where its number will go."""
    if len(header) > SHEET_COLUMNS:
        raise Unwritable(
            f"There are {len(header):,} columns, and a workbook holds {SHEET_COLUMNS:,}."
            " Export as JSON Lines instead."
        )
    starts = [f'<c r="{letter(index)}{_ROW_NUMBER}"' for index in range(len(header))]
    lines = []
    for row in rows:
        cells = (
            start + _cell(value, style, name, row)
            for start, name, value in zip(starts, header, row, strict=True)
            if value != ""
        )
        lines.append(f'<row r="{_ROW_NUMBER}">{"".join(cells)}</row>\n')
    return "".join(lines).encode(errors="replace")


def assemble(header: Sequence[str], pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The workbook is put together on disk, and then sent. A full sheet continues on the next."""
    lines = (line for piece in pieces for line in piece.splitlines())
    with TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            sheets, line = 0, next(lines, None)
            while line or not sheets:
                sheets += 1
                with archive.open(f"xl/worksheets/sheet{sheets}.xml", "w") as sheet:
                    size, number = sheet.write(_sheet_top(header)), 1
                    while line and number < SHEET_ROWS and size < SHEET_BYTES:
                        number += 1
                        size += sheet.write(_numbered(line, number))
                        line = next(lines, None)
                    sheet.write(b"</sheetData></worksheet>")
            for name, text in _other_parts(range(1, sheets + 1)).items():
                archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8"?>\n{text}')
        file.seek(0)
        yield from iter(lambda: file.read(64 * 1024), b"")


def _cell(value: Cell, style: int, name: str, row: Sequence[Cell]) -> str:
    if isinstance(value, datetime):
        return f' s="{TIME}"><v>{(value - SPREADSHEET_EPOCH) / timedelta(days=1)}</v></c>'
    if not isinstance(value, str):
        return f"><v>{value}</v></c>"
    # A text cell needs no guard, unless the reader would mistake its apostrophe for one.
    text = value if unguard(value) == value else guard(value)
    if len(text) > LONGEST_CELL:
        raise Unwritable(
            f"“{name[:40]}” of {str(row[0])[:40]} has {len(text):,} characters, and a workbook's"
            f" cell holds {LONGEST_CELL:,}. Export as CSV instead."
        )
    text = _TO_ESCAPE.sub(lambda m: f"_x{ord(m[0]):04X}_", escape(text)).replace("\n", "&#10;")
    return f' s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _numbered(line: bytes, number: int) -> bytes:
    return line.replace(_ROW_NUMBER.encode(), b"%d" % number)


def _sheet_top(header: Sequence[str]) -> bytes:
    top = f"""<?xml version="1.0" encoding="UTF-8"?>
<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols><col min="1" max="{len(header) or 1}" width="21" customWidth="1"/></cols><sheetData>"""
    return top.encode() + _numbered(encode(header, [header], HEADING), 1)


def _other_parts(sheets: range) -> dict[str, str]:
    parts = {f"worksheets/sheet{n}.xml": "worksheet" for n in sheets} | {"styles.xml": "styles"}
    types = "".join(
        f'<Override PartName="/xl/{part}" ContentType='
        f'"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in (parts | {"workbook.xml": "sheet.main"}).items()
    )
    names = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="rId{n}"/>' for n in sheets)
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels"'
        ' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _relations(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
        f"<bookViews><workbookView/></bookViews><sheets>{names}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _relations(parts: dict[str, str]) -> str:
    each = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{part}"/>'
        for number, (part, kind) in enumerate(parts.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{each}</Relationships>'
