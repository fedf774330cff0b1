import csv
import io
import json
from datetime import UTC, datetime

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.utils import timezone

import spreadsheets
from contacts import erasure, exports
from contacts.models import Contact, Tag
from optouts import ledger
from optouts.ledger import aliases
from optouts.models import Consent, ConsentEvent, Scope, Source
from tests.factories.contacts import ContactFactory
from tests.spreadsheets.files import workbook

pytestmark = pytest.mark.django_db
THEN = datetime(2024, 1, 31, 9, 30, tzinfo=UTC)
# Each is a name that an import would otherwise take for something else.
CLASHING = "phone mobile name first_name tags consent engagement status dnd country import_row"


def export(format, *options):
    out = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    call_command("contacts", "export", "--format", format, *options, stdout=out)
    return out.buffer.getvalue()


def state():
    lines = [json.loads(line) for line in export("jsonl").splitlines()]
    return {line["phone"]: line for line in lines}


@pytest.fixture
def everyone(monkeypatch):
    monkeypatch.setattr(exports, "PAGE", 3)
    ContactFactory(
        name="=1+1",
        fields={"city": "पुणे", "code": "007", "note": "a;=b\n-c", "Odd Key": "'=x"},
        tags=["vip", 'tea, "green"', "@home"],
        language="pt_BR",
        time_zone="America/Sao_Paulo",
    )
    ContactFactory(name="", no_consent=True, fields=dict.fromkeys(CLASHING.split(), "unsubscribed"))
    ContactFactory(fields={"mobile": "+919000000099"})
    dated, started = ContactFactory.create_batch(2, no_consent=True)
    ledger.opt_in(dated.phone, source=Source.API, origin="app", wording="Yes, please", at=THEN)
    aliases.link([("IN.ABC123456789", started.phone)])
    ledger.start("IN.ABC123456789", source=Source.KEYWORD, origin="chat", wording="START", at=THEN)
    for scope in Scope:
        ledger.opt_out(ContactFactory().phone, scope=scope, source=Source.KEYWORD)
    ledger.meta_preference(ContactFactory().phone, stopped=True, at=THEN)


def empty_the_workspace():
    for rows in (Contact.everyone, Tag.objects, ConsentEvent.objects, Consent.objects):
        rows.all().delete()


@pytest.mark.parametrize("format", spreadsheets.FORMATS)
def test_an_export_imports_back_unchanged_and_into_an_empty_workspace(everyone, run_import, format):
    before, file = state(), export(format)
    standings = ledger.standings(before)
    result = run_import(file, region=None)
    assert (result["updated"], result["opted_out"], "warnings" in result) == (8, 3, False)
    assert state() == before
    assert ledger.standings(before) == standings

    empty_the_workspace()
    assert run_import(file, region=None)["created"] == 8
    for line in before.values():
        if line["opt_out_scope"] == "all":  # Such a person is not given an opt-in again.
            line.update(consent_source=None, consent_wording=None)
    assert state() == before


def test_a_source_on_the_command_line_opts_in_nobody_that_an_export_does_not(everyone, run_import):
    before, file = state(), export("csv")
    empty_the_workspace()
    run_import(file, "--consent", "shop")
    assert [state()[phone]["consent"] for phone in before] == [
        line["consent"] for line in before.values()
    ]


def test_an_old_export_does_not_undo_a_later_start(run_import):
    phone = ContactFactory().phone
    ledger.opt_out(phone, scope=Scope.ALL, source=Source.KEYWORD, at=THEN)
    file = export("csv")
    ledger.start(phone, source=Source.KEYWORD, origin="chat", wording="START", at=timezone.now())
    run_import(file)
    assert ledger.standing(phone).label == "opted_in"


@pytest.mark.parametrize("apostrophes", ["kept", "hidden"])
def test_an_export_survives_being_saved_by_a_spreadsheet(run_import, apostrophes):
    contact = ContactFactory(name="=1+1")
    rows = list(csv.reader(io.StringIO(export("csv").decode("utf-8-sig"))))
    assert rows[1][:2] == [f"'{contact.phone}", "'=1+1"]
    if apostrophes == "kept":
        file = workbook(rows)
    else:
        file = "\r\n".join(";".join(cell.lstrip("'") for cell in row) for row in rows)
    empty_the_workspace()
    run_import(file, region=None)
    assert Contact.objects.values_list("phone", "name").get() == (contact.phone, "=1+1")


def test_a_line_has_the_published_shape():
    contact = ContactFactory(name="Mira Sen", tags=["vip"], fields={"city": "Pune"})
    assert list(state()[contact.phone].items())[:6] == [
        *(("phone", contact.phone), ("name", "Mira Sen"), ("tags", ["vip"])),
        *(("fields", {"city": "Pune"}), ("consent", "opted_in"), ("engagement", "new")),
    ]


def test_an_export_is_of_one_tag_leaves_out_the_erased_and_is_logged():
    kept, erased = ContactFactory.create_batch(2, tags=["vip"])
    ContactFactory()
    erasure.blank(erased)
    assert json.loads(export("jsonl", "--tag", "VIP"))["phone"] == kept.phone
    assert LogEntry.objects.get().change_message == "Exported contacts as jsonl."
    assert len(state()) == 2
    with pytest.raises(CommandError, match="no tag “vpi”"):
        export("csv", "--tag", "vpi")


def test_a_text_stream_takes_text_but_no_workbook():
    ContactFactory(name="Léo")
    call_command("contacts", "export", stdout=(out := io.StringIO()))
    assert out.getvalue().startswith("phone,name")
    assert "Léo" in out.getvalue()
    with pytest.raises(CommandError, match="Send it to a file"):
        call_command("contacts", "export", "--format", "xlsx", stdout=out)
