import json
from datetime import date
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.utils import timezone

from contacts.imports import chunks, is_taking_consent, run_next_chunk
from contacts.models import Import
from optouts import ledger, lists
from optouts.models import Consent, ConsentEvent
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory
from tests.optouts.stories import ASHA, RAVI, label, says

pytestmark = pytest.mark.django_db
PAGE = "/admin/optouts/import/"
WHOLE_LIST = (
    "Name,CountryCode,Phone,AllowBroadcast\nAsha,91,9000000001,TRUE\nRavi,91,9000000002,FALSE\n"
)


@pytest.fixture
def load(tmp_path):
    def load(text, *args):
        (path := tmp_path / "old-tool.csv").write_text(text, encoding="utf-8")
        call_command("optouts", "import", path, "--json", *args, stdout=(out := StringIO()))
        report = json.loads(out.getvalue())
        assert report["added"] + report["already"] + len(report["rejected"]) == report["rows"]
        return report

    return load


@pytest.mark.parametrize(
    ("header", "stays", "leaves"),
    [
        ("AllowBroadcast", "TRUE", "FALSE"),
        ("Opted In", "Yes", "No"),
        ("Opted In", "", "No"),
        ("Opted In,Blocked", "Yes,No", "Yes,Yes"),
        ("Status", "Active", "Stopped"),
        ("Status", "Subscribed", "Unsubscribed"),
        ("Status", "Lead", "Blocked"),
        ("Do not contact", "", "x"),
        ("OK to send offers?", "yes", "no"),
        ("WhatsApp Marketing Consent", "NEVER_SUBSCRIBED", "UNSUBSCRIBED"),
    ],
)
def test_a_whole_contact_list_blocks_only_those_who_said_no(load, header, stays, leaves):
    assert load(f"Phone,{header}\n{ASHA},{stays}\n{RAVI},{leaves}\n")["left_alone"] == 1
    assert (label(ASHA), label(RAVI)) == ("none", "opted_out")


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Name", "Asha", "Ravi"),
        ("Reason", "Wrong number", "Unsubscribed"),
        ("Status", "Complained", "Opted out"),
        ("Opt-out type", "", "Manual"),
        ("Status", "Complained", "Blocked"),
        ("Unsubscribed on", "", "2024-01-25"),
        ("Accepts Email Marketing", "yes", "no"),
    ],
)
def test_a_list_of_opt_outs_blocks_everyone(load, header, first, second):
    assert load(f"Phone,{header}\n{ASHA},{first}\n{RAVI},{second}\n")["added"] == 2


@pytest.mark.parametrize(
    ("header", "cell"), [("unsubscribed_at", "2024-01-25"), ("Status", "STOP")]
)
def test_where_most_rows_are_blank_only_the_others_are_blocked(load, header, cell):
    load(f"Phone,{header}\n{ASHA},\n+919000000003,\n{RAVI},{cell}\n")
    assert (label(ASHA), label(RAVI)) == ("none", "opted_out")


@pytest.mark.parametrize(("choice", "added"), [("--everyone", 2), ("--consent-column=Offers", 1)])
def test_a_doubtful_column_stops_the_import_until_it_is_settled(load, choice, added):
    text = f"Phone,Offers\n{ASHA},yes\n{RAVI},no\n"
    with pytest.raises(CommandError, match="“Offers” may tell who opted out"):
        load(text)
    assert load(text, choice)["added"] == added


@pytest.mark.parametrize("header", ["Unsubscribed on", "Unsubscribed"])
def test_the_date_is_read_as_the_contact_import_reads_it(load, header):
    load(f"Phone,{header}\n{ASHA},25/01/2024\n{RAVI},01/02/2024\n")
    days = [timezone.localdate(ledger.history(phone).get().at) for phone in (ASHA, RAVI)]
    assert days == [date(2024, 1, 25), date(2024, 2, 1)]


def test_an_ambiguous_date_is_reported_and_the_opt_out_counts_from_now(load):
    [warning] = load(f"Phone,Unsubscribed on\n{ASHA},01/02/2024\n")["warnings"]
    assert "day or the month first" in warning["reason"]
    assert (label(ASHA), ledger.history(ASHA).get().dated) == ("opted_out", False)


def test_a_local_number_is_in_its_rows_own_country(load):
    load("Phone,Country\n07400 100004,United Kingdom\n", "--region", "IN")
    assert (label("+447400100004"), label("+917400100004")) == ("opted_out", "none")


def test_a_number_that_is_not_valid_here_blocks_the_contact_abroad_who_has_it(load):
    ContactFactory(phone="+5531998765432")
    [warning] = load("(31) 99876-5432\n", "--region", "IN")["warnings"]
    assert "+5531998765432" in warning["reason"]
    assert label("+5531998765432") == "opted_out"


def test_a_dry_run_names_who_would_be_blocked_and_writes_nothing(load, monkeypatch):
    monkeypatch.setattr(lists, "CHUNK", 1)
    says(ASHA, "STOP")
    text = f"{ASHA}\n{RAVI}\n{RAVI}\n"
    foreseen = load(text, "--dry-run")
    assert foreseen.pop("would_block") == [{"row": 2, "phone": RAVI, "scope": "all", "at": None}]
    assert (Consent.objects.count(), ConsentEvent.objects.count()) == (1, 1)
    assert load(text) | {"id": None} == foreseen


def test_workers_finish_a_long_list_while_campaigns_wait(admin_client, monkeypatch):
    monkeypatch.setattr(chunks, "ROWS", 1)
    upload = SimpleUploadedFile("old.csv", WHOLE_LIST.encode())
    assert "1 of 2 rows" in admin_client.post(PAGE, {"file": upload}, follow=True).text
    assert is_taking_consent()
    while run_next_chunk():
        pass
    assert (label(ASHA), label(RAVI), is_taking_consent()) == ("none", "opted_out", False)


def test_a_marketer_can_neither_see_nor_undo_a_list(load, client):
    load(RAVI)
    client.force_login(UserFactory(role="Marketer"))
    pk, undo = Import.objects.get().pk, {"action": "undo", "reason": "x"}
    assert client.get(f"/admin/contacts/import/{pk}/").status_code == 403
    assert client.post(f"/admin/contacts/import/{pk}/act/", undo).status_code == 404
    assert client.post(f"{PAGE}{pk}/act/", undo).status_code == 403


def test_the_page_shows_who_will_be_blocked_before_it_acts_and_can_undo(sign_in):
    page = sign_in(UserFactory(role="Admin"))
    page.goto(PAGE)
    upload = {"name": "old.csv", "mimeType": "text/csv", "buffer": WHOLE_LIST.encode()}
    page.set_input_files("[name=file]", upload)
    page.dblclick("text=See who will be blocked")
    page.wait_for_selector("text=Check before opting out")
    assert RAVI in page.inner_text("tbody")
    assert label(RAVI) == "none"
    page.dblclick("text=Opt out 1 person")
    page.wait_for_selector("text=Whom it blocked")
    assert (label(ASHA), ledger.history(RAVI).count()) == ("none", 1)
    page.click("text=Undo this import")
    page.fill("[name=reason]", "The wrong list")
    page.dblclick("text=Yes, undo it")
    page.wait_for_selector("text=No longer blocked: 1.")
    assert (label(RAVI), Import.objects.get().undo_reason) == ("none", "The wrong list")
