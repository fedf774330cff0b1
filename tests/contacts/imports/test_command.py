import io

import pytest
from django.core.management import CommandError, call_command

from contacts.imports import chunks
from contacts.models import Contact, Import, RowProblem, SeenPhone, Tag
from optouts.models import ConsentEvent
from tests.factories.contacts import ContactFactory
from tests.spreadsheets.files import workbook

MIRA, LEO, SAM = "+919000000011", "+919000000012", "+447400000013"
PEOPLE = {MIRA: "Mira Sen", LEO: "Léo O'Neil", SAM: "Sam Pike"}
CLEAN = f"phone,name,city\n{MIRA},Mira Sen,Pune\n{LEO},Léo O'Neil,Goa\n{SAM},Sam Pike,York\n"

FILES = {
    "clean": CLEAN,
    "european excel": "\ufeffPhone;Name\r\n+91 90000 00011;Mira Sen\r\n+91-90000-00012;Léo O'Neil"
    "\r\n+44 (0)7400 000013;Sam Pike\r\n",
    "title and blanks": "Spring list,\r\n,\r\n Full Name , Mobile No. \r\nMira Sen,09000000011\r\n"
    ",\r\nLéo O'Neil,9000000012\r\nSam Pike,0044 7400 000013\r\n,\r\n".encode("cp1252"),
    "unicode text": "WhatsApp Number\tFirst Name\tLast Name\r\n919000000011\tMira\tSen\r\n"
    f"'{LEO}\tLéo\tO'Neil\r\n\u202a+44 7400 000013\u202c\tSam\tPike\r\n".encode("utf-16"),
    "country code column": "Name,CountryCode,Phone\nMira Sen,91,9000000011\n"
    "Léo O'Neil,+91,919000000012\nSam Pike,44,07400000013\n",
    "no header": f"1,Mira Sen,{MIRA}\n2,Léo O'Neil,{LEO}\n3,Sam Pike,{SAM}\n",
    "numbers as numbers": workbook(
        [
            *(["Shop list"], [], ["Name", "Phone"], ["Mira Sen", 919000000011]),
            *(["Léo O'Neil", 9000000012], ["Sam Pike", "+44 7400 000013"]),
        ]
    ),
    "address book": "First Name,Middle Name,Last Name,Phone 1 - Label,Phone 1 - Value,"
    f"Phone 2 - Label,Phone 2 - Value\nMira,,Sen,Mobile,{MIRA},Home,090000 00011\n"
    f"Léo,,O'Neil,,,Mobile,{LEO}\nSam,,Pike,Mobile,{SAM},,\n",
    "shop orders": f"Name,Billing Name,Billing Phone\n#1,Mira Sen,{MIRA}\n#2,Léo O'Neil,{LEO}\n"
    f"#3,Sam Pike,{SAM}\n",
    "spanish": f"Nombre;Apellido;Teléfono\nMira;Sen;{MIRA}\nLéo;O'Neil;{LEO}\nSam;Pike;{SAM}\n",
    "french": f"Nom;Prénom;Portable\nSen;Mira;{MIRA}\nO'Neil;Léo;{LEO}\nPike;Sam;{SAM}\n",
    "name and first name": f"Name,First name,Tel\nMira Sen,Mira,{MIRA}\nLéo O'Neil,Léo,{LEO}\n"
    f"Sam Pike,Sam,{SAM}\n",
    "hindi and arabic digits": "नाम,मोबाइल नंबर\nMira Sen,९०००००००११\nLéo O'Neil,٩٠٠٠٠٠٠٠١٢\n"
    f"Sam Pike,{SAM}\n",
}


def people():
    return dict(Contact.objects.values_list("phone", "name"))


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_every_kind_of_file_gives_the_same_people(run_import, content):
    result = run_import(content)
    assert people() == PEOPLE
    assert result.pop("id") == Import.objects.get().pk
    assert result == (
        {"rows": 3, "created": 3, "updated": 0, "duplicates": 0, "opted_out": 0, "rejected": []}
    )


def test_a_bare_list_of_numbers_is_imported(run_import):
    run_import(f"{MIRA}\n554180000001\n5215512345678\n")
    assert people() == {MIRA: "", "+5541980000001": "", "+525512345678": ""}
    assert Contact.objects.values_list("country", "number_zones").get(phone=MIRA) == (
        ("IN", "Asia/Kolkata")
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9.19E+11,Lost", "lost its digits"),
        ("12345,Short", "not a valid phone"),
        (",Nobody", "no phone number"),
        (f"{SAM},{'x' * 256}", "255 characters"),
        (f"{SAM},Sam,,Mars/Olympus", "not a time zone"),
        (f"{SAM},Sam,9000000019", "different numbers"),
        (f"{SAM},Pike, Sam,,extra", "more cells"),
    ],
)
def test_a_bad_row_is_named_with_its_cause_and_stops_no_other(run_import, row, cause):
    result = run_import(f"phone,name,mobile,time_zone\n{MIRA},Mira,{MIRA}\n\n{row}\n{LEO},Leo\n")
    [rejected] = result["rejected"]
    assert rejected["row"] == 4
    assert cause in rejected["reason"]
    assert people() == {MIRA: "Mira", LEO: "Leo"}


def test_a_number_with_no_country_needs_a_region(run_import, settings):
    settings.DEFAULT_REGION = None
    [rejected] = run_import("phone\n9000000011\n", region=None)["rejected"]
    assert "country code" in rejected["reason"]
    settings.DEFAULT_REGION = "IN"
    assert run_import("phone\n9000000011\n", region=None)["created"] == 1


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (f"phone,mobile\n{MIRA},{LEO}\n", [], "row 2 has different numbers"),
        ("name,city\nMira,Pune\n", [], "No column is clearly the phone"),
        ("", [], "empty"),
        (CLEAN, ["--region", "India"], "two-letter"),
        (CLEAN, ["--tag", "x" * 101], "100 characters"),
        (CLEAN, ["--consent-wording", "Send me offers"], "where these people opted in"),
    ],
)
def test_a_refused_file_changes_nothing(run_import, content, options, cause):
    with pytest.raises(CommandError, match=cause):
        run_import(content, *options, region=None)
    assert not Contact.objects.exists()
    assert not Import.objects.exists()


def test_a_missing_file_is_named(db, tmp_path):
    with pytest.raises(CommandError, match=r"gone\.csv cannot be opened"):
        call_command("contacts", "import", tmp_path / "gone.csv")


def test_columns_can_be_chosen(run_import):
    content = f"phone,mobile,who\n{MIRA},{LEO},Leo\n"
    run_import(content, "--phone-column", "mobile", "--name-column", "C")
    assert Contact.objects.values_list("phone", "name", "fields").get() == (
        (LEO, "Leo", {"phone_2": MIRA})
    )


def test_other_columns_become_fields_in_snake_case(run_import):
    run_import(f"phone,Order No.,lastItem,शहर,City,city,,Vorname\n{MIRA},007,Tea,पुणे,a,b,c,Mira\n")
    assert Contact.objects.get().fields == {
        **{"order_no": "007", "last_item": "Tea", "शहर": "पुणे", "city": "a", "city_2": "b"},
        **{"column_g": "c", "first_name": "Mira"},
    }


def test_a_blank_cell_erases_nothing(run_import):
    header = "phone,name,city,plan,language,time_zone,tags\n"
    run_import(header + f'{MIRA},Mira,Pune,gold,Hindi,asia/dubai,"vip; new"\n')
    assert run_import(header + f"{MIRA},, ,silver,,,VIP\n", "--tag", "may")["updated"] == 1
    mira = Contact.objects.get()
    assert (mira.name, mira.language, mira.time_zone) == ("Mira", "hi", "Asia/Dubai")
    assert mira.fields == {"city": "Pune", "plan": "silver"}
    assert [tag.name for tag in mira.tags.all()] == ["may", "new", "vip"]


def test_an_unknown_language_is_a_warning_only(run_import):
    result = run_import(f"phone,language\n{MIRA},pt-br\n{LEO},Elvish\n")
    assert [warning["row"] for warning in result["warnings"]] == [3]
    assert dict(Contact.objects.values_list("phone", "language")) == {MIRA: "pt_BR", LEO: ""}


@pytest.mark.parametrize("size", [1, 2, 500])
def test_duplicates_count_and_merge_alike_within_and_across_chunks(run_import, monkeypatch, size):
    monkeypatch.setattr(chunks, "ROWS", size)
    ContactFactory(phone=LEO)
    rows = f"{MIRA},Mira,Pune\n{LEO},Leo,\n90000 00011,,Goa\n{LEO},,\n"
    result = run_import("phone,name,city\n" + rows)
    assert (result["created"], result["updated"], result["duplicates"]) == (1, 1, 2)
    assert Contact.objects.values_list("name", "fields").get(phone=MIRA) == (
        "Mira",
        {"city": "Goa"},
    )
    assert not SeenPhone.objects.exists()


def test_a_dry_run_gives_the_real_counts_and_leaves_nothing(run_import, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS", 1)
    ContactFactory(phone=LEO, no_consent=True)
    content = f"phone,consent\n{MIRA},yes\n{LEO},stop\n{MIRA},yes\n123,yes\n"
    foreseen = run_import(content, "--dry-run", "--tag", "may")
    assert list(people()) == [LEO]
    assert not any(model.objects.exists() for model in (Tag, ConsentEvent, Import, RowProblem))
    assert foreseen == run_import(content) | {"id": None}


def test_an_interrupted_import_is_safe_to_run_again(run_import, monkeypatch):
    advance = chunks.advance

    def interrupted(job, table):
        if job.rows == 2:
            raise KeyboardInterrupt
        return advance(job, table)

    monkeypatch.setattr(chunks, "ROWS", 1)
    monkeypatch.setattr(chunks, "advance", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_import(CLEAN, "--consent", "shop")
    assert Import.objects.get().state == "stopped"

    monkeypatch.undo()
    result = run_import(CLEAN, "--consent", "shop")
    assert (result["created"], result["updated"]) == (1, 2)
    assert ConsentEvent.objects.count() == 3


def test_queries_do_not_grow_with_the_rows_of_a_chunk(run_import, django_assert_max_num_queries):
    rows = "".join(f"+9190001{n:05},Person {n},tag{n},yes\n" for n in range(400))
    with django_assert_max_num_queries(50):
        assert run_import("phone,name,tags,consent\n" + rows)["created"] == 400


def test_the_summary_survives_a_terminal_without_the_files_letters(db, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"phone\n{MIRA}\nमीरा\n", encoding="utf-8")
    out = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    call_command("contacts", "import", path, "--consent", "shop", stdout=out)
    assert b"Row 3 rejected" in out.buffer.getvalue()


def test_the_summary_names_bad_rows_and_the_missing_opt_in(db, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"phone,Accepts SMS Marketing\n{MIRA},yes\n123,no\n")
    call_command("contacts", "import", path, stdout=(out := io.StringIO()), stderr=out)
    for part in ["Created: 1", "Row 3 rejected: 123", "No opt-in", "not read as consent"]:
        assert part in out.getvalue()
