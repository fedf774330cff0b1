"""What a person will read, from a file to `{field}`."""

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from contacts.models import Contact, Import
from optouts import ledger
from optouts.models import Consent
from tests.factories.users import UserFactory
from tests.spreadsheets.files import saved
from tests.spreadsheets.test_vcards import card

pytestmark = pytest.mark.django_db

ADDRESS_BOOK = (
    card("N:Rao;Asha;;;", "FN:Asha Rao", "TEL;TYPE=CELL:+91 90000 00001")
    + card("FN:Bela Shah", "TEL;TYPE=WORK:+91 20 2400 0001", "TEL;TYPE=CELL:090000 00002")
    + card("FN:No Number", "EMAIL:none@example.com")
)


def values(field):
    return {contact.phone: contact.value(field) for contact in Contact.objects.order_by("phone")}


def test_nobody_is_greeted_by_a_title(run_import):
    run_import(
        'Name,Phone\nDr. Asha Rao,9000000001\nMr Dev Nair,9000000002\n"Shah, Bela",9000000003\n'
    )
    assert list(values("first_name").values()) == ["Asha", "Dev", "Bela"]


def test_a_workbooks_fields_are_what_it_shows(run_import):
    book = openpyxl.Workbook()
    book.active.append(["Name", "Phone", "Discount", "Coupon"])
    book.active.append(["Asha Rao", "+919000000001", 0.2, 123])
    book.active["C2"].number_format, book.active["D2"].number_format = "0%", "00000"
    run_import(saved(book))
    assert Contact.objects.get().fields == {"discount": "20%", "coupon": "00123"}


def test_an_address_book_gives_each_person_their_mobile(run_import):
    result = run_import(ADDRESS_BOOK)
    assert values("name") == {"+919000000001": "Asha Rao", "+919000000002": "Bela Shah"}
    assert result["rejected"] == [{"row": 3, "reason": "There is no phone number."}]


def test_an_address_book_can_be_an_opt_out_list(tmp_path):
    (path := tmp_path / "blocked.vcf").write_text(
        ADDRESS_BOOK + card("FN:Dev Nair", "TEL;CELL:9000000003", "TEL;HOME:9000000004")
    )
    call_command("optouts", "import", path, "--region", "IN")
    blocked = Consent.objects.opted_out().values_list("address", flat=True)
    assert set(blocked) == {f"+91900000000{n}" for n in range(1, 5)}


def test_an_opt_out_list_takes_an_encoding(tmp_path):
    content = "phone,Opted in\n+919000000001,não\n+919000000002,sim\n"
    (path := tmp_path / "list.csv").write_bytes(content.encode("mac_roman"))
    call_command("optouts", "import", path, "--encoding", "mac_roman")
    assert Consent.objects.opted_out().get().address == "+919000000001"


def test_a_no_in_a_formatted_cell_is_still_a_no(run_import):
    book = openpyxl.Workbook()
    for row in [["Phone", "Offers"], [9000000001, 1], [9000000002, 0]]:
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = '0.00;(0.00);"-"'
    run_import(saved(book), "--consent", "checkout")
    assert ledger.standing("+919000000001").opted_in
    assert not ledger.standing("+919000000002").opted_in


def test_the_date_order_holds_for_fields_too(run_import):
    run_import("phone,last order\n9000000001,01/02/2024\n", "--date-order", "dmy")
    assert Contact.objects.get().plain_fields == {"last_order": "2024-02-01"}


def upload(client, data):
    client.post(reverse("admin:contacts_import_add"), {"file": SimpleUploadedFile("a.csv", data)})
    return Import.objects.get().pk


def test_the_preview_names_the_encoding_and_can_change_it(sign_in, admin_client):
    pk = upload(admin_client, "phone,name\n+919000000001,Łucja Wałęsa\n".encode("cp1250"))
    page = sign_in(UserFactory(role="Marketer"))
    page.goto(reverse("admin:contacts_import_preview", args=[pk]))
    page.get_by_text("Letters look wrong?").click()
    page.get_by_label("Read it as").select_option("cp1250")
    page.get_by_role("button", name="Read it again").click()
    page.get_by_text("Łucja Wałęsa").wait_for()
    assert page.get_by_text("read as Central European (Windows)").is_visible()
    assert page.get_by_role("button", name="Import 1 row").is_visible()


def test_an_encoding_that_does_not_fit_changes_nothing(admin_client):
    pk = upload(admin_client, b"phone,name\n+919000000001,Mira\n")
    url = reverse("admin:contacts_import_encoding", args=[pk])
    page = admin_client.post(url, {"encoding": "utf_16"}, follow=True)
    assert "not in the encoding" in page.text
    assert Import.objects.get().layout["encoding"] == "utf_8"


def test_columns_are_checked_again_when_the_encoding_changes_their_names(admin_client):
    pk = upload(admin_client, "phone,Prénom\n+919000000001,Léo\n".encode("mac_roman"))
    url = reverse("admin:contacts_import_encoding", args=[pk])
    answer = admin_client.post(url, {"encoding": "mac_roman", "step": "preview"})
    assert answer.url == reverse("admin:contacts_import_columns", args=[pk])
    assert Import.objects.get().plan["roles"] == ["phone", "first_name"]
