import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spreadsheets import BadFile, limits, sheets
from tests.spreadsheets.files import cells, saved, table, with_sheet_changed, workbook, zipped

PEOPLE = [["phone", "name"], ["+919000000011", "Mira"]]


def test_typed_cells_are_read_as_the_text_that_they_show():
    when = datetime.fromisoformat("2024-01-31T09:30:00")
    book = workbook([list("abcde"), [919000000011, 0.1 + 0.2, True, when, "007"]])
    assert cells(book)[1] == ["919000000011", "0.3", "true", "2024-01-31T09:30:00", "007"]


def test_a_table_away_from_the_corner_keeps_its_row_numbers():
    with table(workbook([[], [], [None, "phone"], [None, "+919000000011"]])) as opened:
        assert [(row.number, row.cells[-1]) for row in opened.rows()] == [(4, "+919000000011")]


def test_the_sheet_with_phones_is_read_and_another_such_is_mentioned():
    book = workbook(Notes=[["Exported today"]], Empty=[], Pune=PEOPLE, Goa=[["tel"], [9000000012]])
    with table(book) as opened:
        assert [row.cells for row in opened.rows()] == PEOPLE[1:]
    assert opened.layout.notes == ["The sheet “Pune” is read. The sheet “Goa” is left out."]
    assert cells(book, sheet="Goa") == [["tel"], ["9000000012"]]
    with pytest.raises(BadFile, match=r"no sheet “Agra”.*“Pune”"):
        table(book, sheet="Agra")


def test_a_full_sheet_is_read_on_into_the_next(monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 2)
    book = workbook(One=PEOPLE, Two=[PEOPLE[0], [9000000012, "Leo"]])
    notes = sheets.convert(io.BytesIO(book), "", out := io.StringIO())
    assert (out.getvalue().split(), notes) == (
        ["phone,name", "+919000000011,Mira", "9000000012,Leo"],
        [],
    )


def test_an_open_document_sheet_is_read():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in PEOPLE
    )
    content = f'<office:document-content><table:table table:name="A">{rows}</table:table>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": content + "</office:document-content>",
    }
    assert cells(zipped(members)) == PEOPLE


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MEGABYTE)
    with pytest.raises(BadFile, match="unpacks to over 1 MB"):
        table(zipped({"xl/sharedStrings.xml": " " * 2 * limits.MEGABYTE}))


def test_two_far_apart_cells_are_refused_whatever_size_the_sheet_claims():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "phone", "x"
    honest = saved(book)
    with pytest.raises(BadFile, match="1,048,576 rows by 16,384 columns"):
        table(honest)
    with pytest.raises(BadFile, match="too large"):
        table(with_sheet_changed(honest, b"A1:XFD1048576", b"A1:B2"))


@pytest.mark.parametrize(
    "data",
    [
        workbook(PEOPLE)[:900],
        zipped({"word/document.xml": "<a/>"}),
        b"\xd0\xcf\x11\xe0" + bytes(600),
    ],
    ids=["cut short", "another kind of zip", "locked"],
)
def test_a_workbook_that_cannot_be_opened_says_so(data):
    with pytest.raises(BadFile, match="cannot be opened"):
        table(data)


BOOK = workbook(PEOPLE)


@settings(max_examples=10)
@given(st.sampled_from([b'r="A2"', b't="', b"</row>", b"<sheetData>"]), st.binary(max_size=8))
def test_a_damaged_sheet_is_refused_or_read_to_the_end(part, junk):
    try:
        opened = table(with_sheet_changed(BOOK, part, junk))
    except BadFile:
        return
    with opened:
        assert len(list(opened.rows())) == opened.layout.rows
