"""Builds files in memory, and reads them."""

import io
import zipfile

import openpyxl

import spreadsheets


def table(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return spreadsheets.read(io.BytesIO(data), **options)


def cells(content, **options):
    with table(content, **options) as opened:
        return [opened.header, *(row.cells for row in opened.rows())]


def workbook(rows=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, values in (sheets or {"People": rows}).items():
        sheet = book.create_sheet(name)
        for row in values:
            sheet.append(row)
    return saved(book)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def with_sheet_changed(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in members[sheet]
    return zipped(members | {sheet: members[sheet].replace(old, new)})
