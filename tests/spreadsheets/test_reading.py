import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spreadsheets
from spreadsheets import BadFile, Table, limits
from spreadsheets.cells import tidy, unguard
from spreadsheets.columns import phone_columns
from tests.spreadsheets.files import cells, table

CLEAN = "phone,name\n+919000000011,Mira Sen\n+919000000012,Léo O'Neil\n"
PEOPLE = [["phone", "name"], ["+919000000011", "Mira Sen"], ["+919000000012", "Léo O'Neil"]]

SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ",  "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "separator hint": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Spring list, from the shop\n\n" + CLEAN,
    "title that names a phone": "WhatsApp contacts\n" + CLEAN,
    "title with a helpline": "Helpline,+919000000099\n" + CLEAN,
    "comments": "# Exported 2024-01-31\n# By the shop\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n,\n  \n\n"),
    "quoted": '"phone","name"\n"+919000000011", "Mira Sen"\n"+919000000012","Léo O\'Neil"\n',
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "NUL padding": CLEAN.replace("Sen", "Sen\0\0"),
    "formula guards": CLEAN.replace("+", "'+"),
    **{
        encoding: CLEAN.encode(encoding)
        for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
    },
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(content):
    assert cells(content) == PEOPLE


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Zoë"]),
        ("cp1252", ["João Conceição"]),
        ("cp1252", ["Íñigo Muñoz", "María"]),
        ("cp1252", ["Jürgen Weiß", "Özlem"]),
        ("cp1252", ["Éloïse d’Été", "Œil à"]),
        ("cp1252", ["JOSÉ ÁLVAREZ"]),
        ("cp1252", ["£5 – €10"]),
        ("cp1256", ["سارة أحمد"]),
        ("cp1256", ["محمد علي", "فاطمة", "Mira"]),
        ("cp1251", ["Иван Петров", "Ольга"]),
        ("cp1256", ["ليلى حسن"]),
        ("cp1252", ["Nº 5 – 1½ “big” ®", "McCoy-Müller"]),
        ("utf-8", ["JOSÉ", "سارة", "山田"]),
        ("utf-16-be", ["मीरा सेन"]),
        ("utf-8", ["मीरा सेन"]),
        ("utf-16", ["मीरा सेन", "سارة"]),
    ],
)
def test_the_encoding_is_told_from_a_few_names(encoding, names):
    content = "phone,name\n" + "".join(f"+919000000011,{name}\n" for name in names)
    assert [name for _, name in cells(content.encode(encoding))[1:]] == names


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Léo"), ("utf-8", "Léo"), ("cp1251", "Иван Петров"), ("cp1256", "سارة أحمد")],
)
def test_a_first_accent_far_down_still_decides_the_encoding(encoding, name):
    content = "phone,name\n" + "+919000000011,Mira\n" * 9000 + f"+919000000012,{name}\n"
    assert cells(content.encode(encoding))[-1][1] == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["मीरा सेन", "ਹਰਪ੍ਰੀਤ ਕੌਰ", "Zoë 🌸🌸"])
def test_a_long_unicode_file_is_known_wherever_the_sample_ends(encoding, name):
    for padding in range(4):
        content = f"phone,name{' ' * padding}\n" + f"9000000011,{name}\n" * 200
        assert cells(content.encode(encoding))[-1][1] == name


def test_damage_far_down_a_utf8_file_costs_one_row():
    with table((CLEAN + "+919000000013,Léa\n" * 200).encode() + b"+919000000014,Zo\xeb") as opened:
        assert [row.number for row in opened.rows() if row.fault] == [204]


def test_an_apostrophe_that_only_marks_text_is_taken_off():
    values = ["'00123", "'SAVE20", "'t Hart", "'as said'", "O'Neil"]
    content = "phone,note\n" + "".join(f"'9000000011,{value}\n" for value in values)
    assert [note for _, note in cells(content)[1:]] == ["00123", "SAVE20", *values[2:]]


def test_a_named_encoding_is_used():
    assert (
        cells("phone,name\n9000000011,Łucja".encode("cp1250"), encoding="cp1250")[1][1] == "Łucja"
    )
    with pytest.raises(BadFile, match="not an encoding"):
        table(CLEAN, encoding="base64")


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        (b'+919000000013,"Open Quote', "never closes"),
        (b"+919000000013,Sen, Mira", "more cells"),
        (b"+919000000013,Zo\xeb", "another encoding"),
    ],
)
def test_a_broken_row_is_marked_and_spares_the_rest(row, fault):
    rest = '+919000000014,"Léo"\n+919000000015,मीरा\n'.encode()
    with table(CLEAN.encode() + row + b"\n" + rest, encoding="utf-8") as opened:
        rows = list(opened.rows())
    assert [(row.number, bool(row.fault)) for row in rows[2:]] == [
        (4, True),
        (5, False),
        (6, False),
    ]
    assert fault in rows[2].fault
    assert opened.layout.rows == 5


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    content = 'Title\n\nphone,note\n9000000011,"two\nlines"\n\n9000000012,one\n'
    with table(content) as opened:
        assert [row[:2] for row in opened.rows()] == [
            (4, ["9000000011", "two\nlines"]),
            (6, ["9000000012", "one"]),
        ]


def test_a_file_with_no_header_loses_no_row():
    content = "Spring list\n12345,Bad Number\n9000000011,Mira\n"
    assert cells(content) == [["", ""], ["12345", "Bad Number"], ["9000000011", "Mira"]]


def test_people_above_a_late_header_are_not_taken_for_a_title():
    assert len(cells("9000000011,Mira\n9000000012,Leo\n" + CLEAN)) == 6


def test_json_lines_become_columns_with_every_key():
    content = '{"phone": 919000000011, "tags": ["a", "b, c"]}\n\n[1]\n{"fields": {"n": 1.50}}\n'
    with table(content) as opened:
        first, bad, last = opened.rows()
    assert opened.header == ["phone", "tags", "fields.n"]
    assert (first.cells, last.cells) == (["919000000011", 'a, "b, c"', ""], ["", "", "1.50"])
    assert (bad.number, bad.fault) == (3, "The line is not a JSON object.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (b"%PDF-1.7", "a PDF"),
        (b"<html><table>", "web page"),
        (b'[{"phone": "+919000000011"}]', "one JSON document"),
        (bytes(range(256)) * 4, "neither text nor a workbook"),
        (b"x" * (limits.MAX_LINE + 1), "not a table"),
        (b"a," * 1100, "1,024 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadFile, match=cause):
        table(content)


def test_a_file_over_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("w+b") as file:
        file.truncate(limits.MAX_BYTES + 1)
        with pytest.raises(BadFile, match="200 MB"):
            spreadsheets.read(file)


def test_the_row_limit_counts_only_rows_with_something_in_them(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert cells(CLEAN + ",\n" * 5) == PEOPLE
    with pytest.raises(BadFile, match="limit of 2 rows"):
        table(CLEAN + "+919000000013,Third\n")


def test_endless_empty_rows_are_refused_too(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS_WITH_EMPTY", 10)
    assert cells(CLEAN + "\n" * 7) == PEOPLE
    with pytest.raises(BadFile, match="counting the empty ones"):
        table(CLEAN + "\n" * 8)


def test_json_lines_are_read_among_comments_and_with_storable_keys():
    content = '```json\n// Exported\n{"phone": "9000000011", "a\\u0000\\ud800": "b"},\n```\n'
    assert cells(content) == [["phone", "a"], ["9000000011", "b"]]


PIECES = [*',;\t"\r\n\0{}:[]', "phone", "+919000000011", "é", '{"a":', "sep=", "\ufeff", "\\ud800"]
MESS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(max_examples=300)
@given(st.binary(max_size=200) | st.builds(str.encode, MESS, st.sampled_from(["utf-8", "utf-16"])))
def test_any_bytes_are_refused_at_once_or_read_to_the_end(data):
    try:
        opened = table(data)
    except BadFile:
        return
    with opened:
        rows = list(opened.rows())
        with suppress(BadFile):
            phone_columns.find(opened.header, rows)
    assert len(rows) == opened.layout.rows
    for text in [*opened.header, *(cell for row in rows for cell in row.cells)]:
        assert b"\0" not in text.encode()
    assert all(len(row.cells) >= len(opened.header) for row in rows)


@given(
    values=st.lists(st.text(max_size=12) | MESS, min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\r\n", "\n", "\r"]),
    encoding=st.sampled_from(["utf-8-sig", "utf-16", "utf-32"]),
)
def test_any_table_is_read_whole_a_row_at_a_time_by_new_readers(
    values, separator, line_end, encoding
):
    values = [value.replace("\0", "") for value in map(tidy, values)]
    written = [[f"90000000{index:02}", value] for index, value in enumerate(values)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    writer.writerows([["phone", "note"], *written])
    data = text.getvalue().encode(encoding)

    layout, bookmark, found = table(data).layout, None, []
    while True:
        with Table(io.BytesIO(data), layout) as opened:
            if not (row := next(opened.rows(bookmark), None)):
                break
            found.append((row.number, row.cells))
            bookmark = opened.bookmark
    assert found == [(n, [phone, unguard(note)]) for n, (phone, note) in enumerate(written, 2)]
