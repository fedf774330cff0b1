import csv
import io

import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from spreadsheets import sheets
from spreadsheets.number_formats import shown
from tests.spreadsheets.files import saved, zipped

LAKHS = r"[>=10000000]##\,##\,##\,##0;[>=100000]##\,##\,##0;##,##0"
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (0.2, "0%", "20%"),
        (0.125, "0.0%", "12.5%"),
        (123, "00000", "00123"),
        (2.675, "0.00", "2.68"),
        (0.5, "0", "1"),
        (0.5, "#.##", ".5"),
        (12.5, ".00", "12.50"),
        (0, "#,##0.00", "0.00"),
        (-1234.5, "#,##0.00", "-1,234.50"),
        (2400, "[$₹-4009]\\ #,##0.00", "₹ 2,400.00"),
        (1500, '"Rs. "#,##0"/-"', "Rs. 1,500/-"),
        (9.9, "#,##0.00\\ [$€-407]", "9.90 €"),
        (-40, "0.00;[Red](0.00)", "(40.00)"),
        (1250, ACCOUNTING, "$1,250.00"),
        (0, ACCOUNTING, "$-"),
        (125000, LAKHS, "1,25,000"),
        (950, LAKHS, "950"),
        (2025550143, "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
        (1500000, '0.0,,"M"', "1.5M"),
        (7, '"ORD-"0000', "ORD-0007"),
        (2.5, 'General" kg"', "2.5 kg"),
        (919000000011, "0.00E+00", "919000000011"),
        (1.5, "# ?/?", "1.5"),
        (5, ";;;", "5"),
    ],
)
def test_a_number_is_shown_by_its_format(number, code, text):
    assert shown(number, code) == text


@given(st.floats(), st.lists(st.sampled_from([*'0#?.,%;"\\_*[]$', "[>5]", "General"])).map("".join))
def test_no_format_loses_a_cell(number, code):
    assert shown(number, code)


def converted(book):
    notes = sheets.convert(io.BytesIO(book), "", out := io.StringIO())
    return [row[-3:] for row in csv.reader(out.getvalue().splitlines()) if row], notes


HEADER = ["Phone", "Discount", "Opted in"]
ROWS = [
    [(919000000011, "#,##0.00"), (0.2, "0%"), (0, "0.00")],
    [(9000000012, "00000000000"), (123, "00000"), (1, "0.00")],
    [(919000000013, "0.00E+00"), (12500000, "#,##0"), (1, "General")],
]


def xlsx():
    book = openpyxl.Workbook()
    sheet = book.create_sheet("People")
    for column, name in enumerate(HEADER, 2):
        sheet.cell(2, column, name)
    for row, values in enumerate(ROWS, 3):
        for column, (value, code) in enumerate(values, 2):
            sheet.cell(row, column, value).number_format = code
    sheet.row_dimensions[4].hidden = sheet.row_dimensions[9].hidden = True
    book.remove(book.active)
    return saved(book)


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("People")
    for column, name in enumerate(HEADER, 1):
        sheet.write(1, column, name)
    for row, values in enumerate(ROWS, 2):
        for column, (value, code) in enumerate(values, 1):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    sheet.row(3).hidden = True
    return saved(book)


def ods():
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = (
        '<table:table-cell office:value-type="float" office:value="{}">'
        "<text:p>{}</text:p></table:table-cell>"
    )
    cells = ["", "".join(map(text.format, HEADER))]
    cells += ["".join(number.format(cell[0], shown(*cell)) for cell in row) for row in ROWS]
    rows = "".join(
        f'<table:table-row table:visibility="{"filter" if index == 3 else "visible"}">'
        f"<table:table-cell/>{row}</table:table-row>"
        for index, row in enumerate(cells)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = f'<office:document-content {spaces}><table:table table:name="A">{rows}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": content + "</office:document-content>",
        }
    )


@pytest.mark.parametrize("book", [xlsx, xls, ods])
def test_fields_are_read_as_shown_phones_keep_their_digits_and_hidden_rows_are_named(book):
    rows, [note] = converted(book())
    assert rows == [
        HEADER,
        ["919000000011", "20%", "0"],
        ["09000000012", "00123", "1"],
        ["919000000013", "12,500,000", "1"],
    ]
    assert "hidden by a filter or by hand are imported too: 1, starting at row 4" in note


def test_hidden_rows_are_named_in_a_workbook_with_no_formats():
    book = openpyxl.Workbook()
    for row in [["phone"], [9000000011], [9000000012]]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    assert "starting at row 3" in converted(saved(book))[1][0]
