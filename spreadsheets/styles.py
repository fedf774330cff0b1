"""What the workbook parser does not tell: each cell's number format, and which rows are hidden."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError, iterparse, parse
from zipfile import ZipFile

import xlrd

from spreadsheets import limits, workbooks

# The codes that a file refers to by number alone.
_BUILT_IN = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "5": "$#,##0;($#,##0)",
    "6": "$#,##0;($#,##0)",
    "7": "$#,##0.00;($#,##0.00)",
    "8": "$#,##0.00;($#,##0.00)",
    "9": "0%",
    "10": "0.00%",
    **dict.fromkeys(["37", "38", "41"], "#,##0;(#,##0)"),
    **dict.fromkeys(["39", "40", "43"], "#,##0.00;(#,##0.00)"),
    "42": "$#,##0;$(#,##0)",
    "44": "$#,##0.00;$(#,##0.00)",
}
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _OFFICE = _ODS % "table", _ODS % "office"


class RowStyle(NamedTuple):
    row: int  # From 0, as the columns are.
    is_hidden: bool
    formats: dict[int, str]


def of_rows(file: IO[bytes], sheet: str) -> Iterator[RowStyle]:
    """In order, and maybe not for every row. An xlsb workbook gives none."""
    file.seek(0)
    # The parser forgives more than these readers do, and plain numbers beat a refusal.
    with suppress(ParseError, xlrd.XLRDError, LookupError, ValueError):
        if file.read(4) == workbooks.OLE:
            yield from _xls(file, sheet)
            return
        with ZipFile(file) as archive:
            yield from (_ods if "content.xml" in archive.namelist() else _xlsx)(archive, sheet)


def _xlsx(archive: ZipFile, sheet: str) -> Iterator[RowStyle]:
    path, codes = _xlsx_path(archive, sheet), _xlsx_codes(archive)
    with archive.open(path) as xml:
        # Most long lists have neither, and parsing one again would double the wait.
        blocks = iter(lambda: xml.read(limits.MEGABYTE) + xml.readline(4096), b"")
        if not codes and not any(map(_HIDDEN.search, blocks)):
            return
        xml.seek(0)
        number = 0
        for _, row in iterparse(xml):
            if not row.tag.endswith("}row"):
                continue
            number, column, formats = int(row.get("r", number + 1)), 0, {}
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                column = workbooks.column_number(letters) or column + 1
                if code := codes.get(cell.get("s", "0")):
                    formats[column - 1] = code
            yield RowStyle(number - 1, row.get("hidden") in ("1", "true"), formats)
            row.clear()


def _xlsx_path(archive: ZipFile, sheet: str) -> str:
    listed = _find(archive, "xl/workbook.xml", "sheet")
    attributes = {each.get("name"): each.attrib for each in listed}[sheet]
    [key] = (value for name, value in attributes.items() if name.endswith("}id"))
    links = _find(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    [target] = (link.attrib["Target"] for link in links if link.get("Id") == key)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _xlsx_codes(archive: ZipFile) -> dict[str, str]:
    """By style, for the styles that place digits."""
    if (path := "xl/styles.xml") not in archive.namelist():
        return {}
    own = _find(archive, path, "numFmts/*")
    known = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in own}
    codes = (known.get(each.get("numFmtId", ""), "") for each in _find(archive, path, "cellXfs/*"))
    return {str(style): code for style, code in enumerate(codes) if re.search('[0#?"]', code)}


def _find(archive: ZipFile, member: str, path: str) -> list[Element]:
    with archive.open(member) as xml:
        return parse(xml).findall(f".//{{*}}{path}")


def _xls(file: IO[bytes], name: str) -> Iterator[RowStyle]:
    file.seek(0)
    book = xlrd.open_workbook(
        file_contents=file.read(), formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    sheet = book.sheet_by_name(name)
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for row in range(sheet.nrows):
        formats = {column: codes[cell.xf_index] for column, cell in enumerate(sheet.row(row))}
        yield RowStyle(row, row in sheet.rowinfo_map and sheet.rowinfo_map[row].hidden, formats)


def _ods(archive: ZipFile, sheet: str) -> Iterator[RowStyle]:
    index, current = 0, None
    with archive.open("content.xml") as xml:
        for event, element in iterparse(xml, ["start", "end"]):
            if event == "start" and element.tag == f"{_TABLE}table":
                current = element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if current == sheet:
                    is_hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
                    formats = _ods_formats(element)
                    for _ in range(int(element.get(f"{_TABLE}number-rows-repeated", 1))):
                        yield RowStyle(index, is_hidden, formats)
                        index += 1
                element.clear()


def _ods_formats(row: Element) -> dict[int, str]:
    """This kind of file keeps the shown text, which in quotes is a format code."""
    column = 0
    formats: dict[int, str] = {}
    for cell in row:
        end = column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if cell.get(f"{_OFFICE}value"):
            text = "".join("".join(part.itertext()) for part in cell.findall("{*}p"))
            if not re.search(r'E[+-]\d|[#"]', text):
                formats |= dict.fromkeys(range(column, min(end, limits.MAX_COLUMNS)), f'"{text}"')
        column = end
    return formats
