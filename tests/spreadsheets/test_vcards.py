import pytest

from tests.spreadsheets.files import table

PHOTO = "\n ".join(["/9j/4AAQSkZJRgABAQ=="] * 40)


def card(*lines, version="3.0"):
    return "\n".join(["BEGIN:VCARD", f"VERSION:{version}", *lines, "END:VCARD\n"])


def people(content):
    with table(content) as opened:
        return [(row.number, *row.cells[:2]) for row in opened.rows()], opened.layout.notes


ANDROID = card(
    "FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=4C=C3=\n=A9=6F=20=53=65=6E",
    "TEL;HOME:020 2400 0001",
    f"PHOTO;ENCODING=BASE64;JPEG:{PHOTO}\n",
    "TEL;CELL:+919000000011",
    version="2.1",
)
APPLE = card(
    "N:Sen;Léo;;Dr.;",
    "TEL;type=HOME;type=pref:020 2400 0001",
    "item1.TEL:+919000000011",
    "item1.X-ABLabel:_$!<Mobile>!$_",
    f"PHOTO;ENCODING=b;TYPE=JPEG:{PHOTO}",
)
NEWEST = card(
    "FN:Léo\n  Sen",
    'TEL;VALUE=uri;PREF=1;TYPE="work,voice":tel:+912024000001',
    'TEL;VALUE=uri;TYPE="voice,cell":tel:+919000000011;ext=2',
    version="4.0",
)
MISLABELLED = card("fn:Léo Sen", "tel;type=cell:+912024000001", "tel;type=home:+919000000011")


@pytest.mark.parametrize("content", [ANDROID, APPLE, NEWEST, MISLABELLED])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_card_gives_its_name_and_its_mobile(content, encoding, line_end):
    data = content.replace("\n", line_end).encode(encoding)
    assert people(data) == ([(1, "Léo Sen", "+919000000011")], [])


def test_a_cards_email_company_and_groups_are_kept():
    lines = [r"FN:Sen\, Mira", "EMAIL:m@example.com", "ORG:Sen Teas;Sales", "CATEGORIES:vip,Pune"]
    with table(card(*lines)) as opened:
        [row] = opened.rows()
    assert row.cells == ["Sen, Mira", "", "m@example.com", "Sen Teas", "vip, Pune"]


def test_broken_cards_are_named_and_spare_the_rest():
    cards = [
        card("FN:Mira", "TEL:9000000011").strip(),
        card("FN:Cut short").replace("END:VCARD", "no colon here"),
        card("FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=FF", "TEL:9000000013"),
        card("FN:Leo", "TEL:9000000014"),
    ]
    rows, [note] = people("".join(cards))
    assert rows == [
        (1, "Mira", "9000000011"),
        (2, "Cut short", ""),
        (3, "", "9000000013"),
        (4, "Leo", "9000000014"),
    ]
    assert "card 2, 3." in note
