import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from contacts.imports import run_next_chunk
from contacts.models import Contact, Import, UploadPiece
from optouts import ledger
from spreadsheets import limits
from tests.factories.users import UserFactory
from tests.spreadsheets.files import workbook

pytestmark = pytest.mark.django_db
FILE = "Mobile,Name,items\n9000000011,<b>Mira</b>,tea\n9.19E+11,=1+1,\n9000000012,Leo,\n"
CHOICES = {"column_0": "phone", "column_1": "name", "column_2": "field", "region": "IN"}


def url(name, *args):
    return reverse(f"admin:contacts_import_{name}", args=args)


@pytest.fixture
def marketer(client):
    client.force_login(UserFactory(role="Marketer"))
    return client


def upload(client, content=FILE):
    data = content.encode() if isinstance(content, str) else content
    return client.post(url("add"), {"file": SimpleUploadedFile("list.csv", data)}, follow=True)


def work():
    while run_next_chunk():
        pass


def test_a_marketer_imports_a_file_in_the_browser(sign_in, tmp_path):
    (path := tmp_path / "list.csv").write_text(FILE)
    page = sign_in(UserFactory(role="Marketer"))
    page.goto(url("changelist"))
    page.get_by_role("link", name="Choose a file").click()
    page.get_by_label("Your file").set_input_files(path)
    page.get_by_role("button", name="Upload").click()
    assert page.get_by_label("Mobile", exact=True).input_value() == "phone"
    page.get_by_label("Country of numbers").select_option("IN")
    page.get_by_label("Tag everyone").fill("spring")
    page.get_by_label("Where these people opted in").fill("checkout")
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("<b>Mira</b>").wait_for()
    page.get_by_text("1 of the 3 rows would be rejected").wait_for()
    assert not Contact.objects.exists()

    page.get_by_role("button", name="Import 3 rows").click()
    page.get_by_text("0 of 3 rows read").wait_for()
    work()
    page.get_by_text("3 of 3 rows read").wait_for()
    page.get_by_role("link", name="Download the rejected rows").wait_for()
    assert Contact.objects.filter(tags__name="spring").count() == 2
    assert ledger.history("+919000000011").get().origin == "checkout"


def test_the_rejected_rows_can_be_corrected_and_imported_as_they_are(marketer, run_import):
    pk = upload(marketer).context["job"].pk
    marketer.post(url("columns", pk), CHOICES)
    marketer.post(url("act", pk), {"action": "start"})
    work()
    text = marketer.get(url("rejected", pk)).getvalue().decode("utf-8-sig")
    assert text.splitlines() == [
        "import_row,import_problem,Mobile,Name,items",
        "3,9.19E+11 lost its digits in a spreadsheet. Format the column as text.,9.19E+11,'=1+1,",
    ]
    assert run_import(text.replace(",9.19E+11,", ",9000000013,"))["created"] == 1
    fixed = Contact.objects.get(phone="+919000000013")
    assert (fixed.name, fixed.fields) == ("=1+1", {})


def test_the_mapping_overrules_the_guess(marketer):
    book = workbook([["Phone", "Mobile", "Agreed"], [9000000011, 9000000012, "yes"]])
    page = upload(marketer, book)
    assert "more than one phone column" in page.text
    assert "--phone-column" not in page.text
    pk = page.context["job"].pk
    assert (
        "Choose the column" in marketer.post(url("act", pk), {"action": "start"}, follow=True).text
    )

    choices = CHOICES | {"column_0": "name", "column_1": "phone", "column_2": "name"}
    assert "Only one column can be" in marketer.post(url("columns", pk), choices).text
    marketer.post(url("columns", pk), choices | {"column_0": "ignore", "column_2": "consent"})
    marketer.post(url("act", pk), {"action": "start"})
    work()
    assert Contact.objects.values_list("phone", "fields").get() == ("+919000000012", {})
    assert ledger.standing("+919000000012").opted_in


def test_a_started_import_keeps_its_plan_and_can_be_stopped_and_carried_on(marketer):
    pk = upload(marketer).context["job"].pk
    marketer.post(url("columns", pk), CHOICES)
    for action in ["start", "start", "discard", "stop"]:
        marketer.post(url("act", pk), {"action": action})
    marketer.post(url("columns", pk), CHOICES | {"region": "GB"})
    assert not run_next_chunk()
    assert "Carry on" in marketer.get(url("change", pk)).text
    marketer.post(url("act", pk), {"action": "start"})
    work()
    assert Contact.objects.filter(country="IN").count() == 2


def test_a_discarded_draft_leaves_nothing(marketer):
    marketer.post(url("act", upload(marketer).context["job"].pk), {"action": "discard"})
    assert not Import.objects.exists()
    assert not UploadPiece.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [("%PDF-1.7", "a PDF"), ("phone,name\n", "no rows"), ("", "empty"), ("1\n" * 99_000, "larger")],
    ids=["pdf", "header only", "empty", "too large"],
)
def test_a_useless_upload_is_refused_with_its_cause(marketer, monkeypatch, content, cause):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    assert cause in upload(marketer, content).text
    assert not Import.objects.exists()


def test_an_upload_needs_the_forms_token():
    client = Client(enforce_csrf_checks=True)
    client.force_login(UserFactory(role="Marketer"))
    assert upload(client).status_code == 403


def test_each_page_checks_its_permission(marketer):
    pk = upload(marketer).context["job"].pk
    assert marketer.get(url("act", pk), {"action": "discard"}).url == url("change", pk)
    reading = [url("changelist"), url("change", pk)]
    writing = [url("add"), *(url(name, pk) for name in ["columns", "preview", "act", "rejected"])]

    marketer.force_login(UserFactory(permissions=["contacts.view_import"]))
    assert {marketer.get(path).status_code for path in reading} == {200}
    assert {marketer.post(path).status_code for path in writing} == {403}
    marketer.force_login(UserFactory(role="Support"))
    assert {marketer.get(path).status_code for path in reading} == {403}
    assert {marketer.post(path).status_code for path in writing} == {403}


def test_the_preview_names_a_column_that_may_be_about_consent(marketer):
    upload(marketer, "Phone,OK to send offers?\n+919000000011,yes\n+919000000012,no\n")
    job = Import.objects.get()
    assert job.plan["roles"] == ["phone", "maybe_consent"]
    choices = {"column_0": "phone", "column_1": "maybe_consent", "consent": "checkout"}
    page = marketer.post(url("columns", job.pk), choices, follow=True)
    assert "“OK to send offers?” may be about permission" in page.text
    assert [line.consent for line in page.context["lines"]] == ["opted_in", "none"]


def test_a_hurried_marketer_corrects_rows_and_undoes_an_import(sign_in, run_import):
    Contact.objects.create(phone="+447400100004", name="Mira")
    options = ("--tag", "fair", "--consent", "stall")
    first = run_import("phone,name\n07400 100004,Acme\n0740,Leo\n", *options, region="GB")["id"]
    page = sign_in(UserFactory(role="Marketer"))
    page.goto(url("change", first))
    assert "Name: Mira → Acme" in page.inner_text("#people")
    page.click("text=Import the corrected rows")
    corrected = b"import_row,import_problem,phone,name\n3,Too short,07400 100005,Leo\n"
    page.set_input_files("[name=file]", {"name": "x.csv", "mimeType": "", "buffer": corrected})
    page.dblclick("#upload button")
    page.click("button:text('Preview')")
    page.click("text=Import 1 row")
    page.wait_for_selector("#stop")
    work()
    page.wait_for_selector("#people")
    leo = Contact.objects.get(phone="+447400100005", tags__name="fair")
    assert (Import.objects.count(), ledger.history(leo.phone).get().origin) == (2, "stall")

    page.goto(url("change", first))
    page.click("text=Undo this import")
    page.dblclick("text=Yes, undo it")
    page.wait_for_selector("text=Put back: 1.")
    assert sorted(Contact.objects.values_list("name", flat=True)) == ["Leo", "Mira"]


def test_an_upload_sent_twice_makes_one_import(marketer):
    marketer.get(url("add"))
    for _ in range(2):
        file = SimpleUploadedFile("people.csv", b"phone\n+919000000011\n")
        answer = marketer.post(url("add"), {"file": file, "csrfmiddlewaretoken": "a" * 64})
        assert answer["Location"] == url("columns", Import.objects.get().pk)
