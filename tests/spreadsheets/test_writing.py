import csv
import io
import json
import re
import zipfile
from datetime import UTC, datetime
from itertools import count

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spreadsheets
from spreadsheets import xlsx
from spreadsheets.cells import guard, join_list, split_list, unguard
from tests.spreadsheets.files import cells

RISKY = [
    *("=1+1", "+cmd", "-2+3", "@SUM(A1)", "＝1", "'=1", "''+1", "a;=1+1", "a\n=1", "a\t@b"),
    *("<r><t>x</t></r>", "_x0041_", "{=1}", "http://example.com", "007", 'say "hi"', "a\u2028b"),
    "pack_x10_red",
]
AWKWARD = st.text(st.sampled_from("'=+-@ ;,|:\t\r\n\"a"), max_size=10)


def written(format, header, rows):
    return b"".join(spreadsheets.write(format, header, rows))


@pytest.mark.parametrize("format", spreadsheets.FORMATS)
def test_what_is_written_reads_back_unchanged(format):
    rows = [["+919000000011", value] for value in RISKY]
    assert cells(written(format, ["phone", "=note"], rows)) == [["phone", "=note"], *rows]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_csv_cell_starts_a_formula_under_any_separator(separator):
    text = written("csv", ["=a", "b"], [["x", value] for value in RISKY]).decode("utf-8-sig")
    for row in csv.reader(io.StringIO(text), delimiter=separator):
        assert not any(cell.startswith(tuple("=+-@＝")) for cell in row)


def test_no_workbook_cell_is_a_formula():
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", ["=a"], [[v] for v in RISKY])))
    assert {cell.data_type for cell in book.active["A"]} == {"s"}
    assert book.active["A2"].value == "=1+1"


@pytest.mark.parametrize("text", ["pack_x10_red", "a_xA_b", "_x0041_", "_x0041\x01", "a_xbox_b"])
def test_workbook_text_that_looks_like_an_escape_opens_as_it_was(text):
    with zipfile.ZipFile(io.BytesIO(written("xlsx", ["a"], [[text]]))) as book:
        stored = re.findall("<t .*?>(.*?)</t>", book.read("xl/worksheets/sheet1.xml").decode())[-1]
    as_libreoffice_reads = re.sub("_x([0-9A-Fa-f]{1,4})_", lambda m: chr(int(m[1], 16)), stored)
    assert as_libreoffice_reads == text


def test_values_keep_their_kind_where_the_format_has_one():
    row = [-3, None, datetime(2027, 1, 9, tzinfo=UTC), ["a", "b"], "lone \ud800"]
    assert list(json.loads(written("jsonl", "abcde", [row])).values()) == (
        [-3, None, "2027-01-09T00:00:00+00:00", ["a", "b"], "lone ?"]
    )
    assert written("csv", "abcde", [row]).endswith(
        b'-3,,2027-01-09T00:00:00+00:00,"a, b",lone ?\r\n'
    )


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_text_is_sent_before_the_rows_run_out(format):
    pieces = spreadsheets.write(format, ["n"], ([n] for n in count()))
    assert b"499" in next(pieces) + next(pieces)


def test_a_full_sheet_continues_on_the_next(monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", ["n"], [[1], [2], [3]])))
    assert [[cell.value for cell in sheet["A"]] for sheet in book] == [["n", 1, 2], ["n", 3]]


@given(AWKWARD)
def test_a_guard_can_always_be_undone(text):
    assert unguard(guard(text)) == text


@given(st.lists(AWKWARD.map(str.strip).filter(bool), max_size=4))
def test_a_list_survives_being_one_cell(items):
    assert split_list(join_list(items)) == items
