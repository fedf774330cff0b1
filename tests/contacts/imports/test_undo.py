import io

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from contacts import erasure
from contacts.imports import chunks, is_taking_consent, run_next_chunk, undo, uploads
from contacts.models import Contact, Import, ImportedPerson, RowProblem, UploadPiece
from deliveries.rules.outcomes import Outcome
from deliveries.runs.stops import follow_ledger
from optouts import ledger
from optouts.ledger import moves, proof
from optouts.models import ConsentEvent, EntryKind, Source
from tests.factories.contacts import ContactFactory
from tests.factories.deliveries import AttemptFactory, DeliveryFactory
from tests.factories.users import UserFactory
from tests.optouts.stories import ASHA, RAVI, label, says

pytestmark = pytest.mark.django_db
AGREED = ("--consent", "checkout")


def take_back(pk, *options):
    call_command("contacts", "undo-import", pk, *options, stdout=(out := io.StringIO()))
    return out.getvalue()


def values(phone):
    one = Contact.objects.get(phone=phone)
    tags = sorted(map(str, one.tags.all()))
    return one.name, one.fields, one.plain_fields, one.language, one.time_zone, tags


def withdraw(phone):
    ledger.record([ledger.LedgerEntry(phone, EntryKind.WITHDRAW, Source.STAFF, at=timezone.now())])


@pytest.fixture
def load(tmp_path):
    """Imports a file under this name, and gives the import's id."""

    def load(command, name, text):
        (path := tmp_path / name).write_text(text)
        call_command(command, "import", path, stdout=io.StringIO(), stderr=io.StringIO())
        return Import.objects.latest("pk").pk

    return load


@pytest.mark.parametrize("rows_per_chunk", [1, 500])
def test_undo_puts_back_what_was_there(run_import, monkeypatch, rows_per_chunk):
    monkeypatch.setattr(chunks, "ROWS", rows_per_chunk)
    run_import(f"phone,name,spent\n{ASHA},Asha,₹2400\n", "--tag", "vip")
    before = values(ASHA)
    wrong = run_import(
        "phone,name,spent,city,language,time_zone,tags\n"
        f"{ASHA},Acme,₹5,Pune,hi,Asia/Dubai,vip\n{RAVI},Ravi,,,,,\n"
        f"{ASHA},Acme Ltd,,,,,\n{RAVI},R,,,,,\n",
        *("--tag", "suppliers", *AGREED),
    )
    assert "Removed: 1. Put back: 1." in take_back(wrong["id"])
    assert (values(ASHA), Contact.everyone.count()) == (before, 1)
    assert (label(ASHA), label(RAVI), proof.of(ASHA).agreed) == ("none", "none", None)
    assert [event.kind for event in ledger.history(ASHA)] == ["opt_in", "void"]
    assert "already undone" in take_back(wrong["id"])


def test_undo_leaves_later_changes_and_every_no(run_import):
    ContactFactory(phone=ASHA, name="Asha")
    ledger.opt_in(RAVI, source=Source.STAFF, origin="shop")
    job = run_import(f"phone,name,consent\n{ASHA},Acme,unsubscribed\n{RAVI},Ravi,no\n")
    Contact.objects.update(name="Corrected")
    take_back(job["id"])
    assert [one.name for one in Contact.objects.all()] == ["Corrected", "Corrected"]
    assert (label(ASHA), label(RAVI)) == ("opted_out", "none")


@pytest.mark.parametrize("date", ["", "2024-01-25"])
def test_undone_rows_can_be_imported_afresh_and_undone_again(run_import, date):
    for _ in range(3):
        job = run_import(f"phone,consent_at\n{ASHA},{date}\n", *AGREED)
        assert (job["created"], label(ASHA)) == (1, "opted_in")
        take_back(job["id"])
        assert label(ASHA) == "none"


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_what_two_imports_gave_goes_with_the_last_of_them(run_import, order):
    ContactFactory(phone=ASHA, name="Asha")
    files = [f"phone,name\n{ASHA},{name}\n{RAVI},Ravi\n" for name in ("One", "Two")]
    jobs = [run_import(text, "--tag", "new", *AGREED)["id"] for text in files]
    take_back(jobs[order[0]])
    assert (label(RAVI), values(RAVI)[-1]) == ("opted_in", ["new"])
    take_back(jobs[order[1]])
    assert (label(RAVI), Contact.objects.get().name, values(ASHA)[-1]) == ("none", "Asha", [])


def test_the_messaged_stay_with_no_opt_in_and_nothing_waiting(run_import):
    job = run_import(f"phone\n{ASHA}\n{RAVI}\n", *AGREED)
    asha, ravi = Contact.objects.order_by("phone")
    AttemptFactory(delivery=DeliveryFactory(contact=asha, outcome=Outcome.DELIVERED))
    waiting, enrolled = DeliveryFactory(contact=asha), DeliveryFactory(contact=ravi)
    take_back(job["id"])
    follow_ledger()
    waiting.refresh_from_db()
    enrolled.refresh_from_db()
    assert (Contact.objects.get(), label(ASHA), label(RAVI)) == (asha, "none", "none")
    assert (waiting.outcome, waiting.reason) == ("skipped", "no_consent")
    assert enrolled.contact.phone is None


def test_an_opt_in_that_followed_a_new_number_is_taken_back(run_import):
    job = run_import(f"phone\n{ASHA}\n", *AGREED)
    moves.leave(ASHA, now := timezone.now())
    moves.carry(ASHA, RAVI, now)
    Contact.objects.update(phone=RAVI)
    assert label(RAVI) == "opted_in"
    take_back(job["id"])
    assert label(RAVI) == "none"


def test_workers_undo_in_steps_while_campaigns_wait(run_import, monkeypatch):
    monkeypatch.setattr(undo, "PEOPLE", 1)
    job = Import.objects.get(pk=run_import(f"phone\n{ASHA}\n{RAVI}\n", *AGREED)["id"])
    undo.start(job, "meera")
    run_next_chunk()
    assert (Contact.objects.count(), is_taking_consent()) == (1, True)
    undo.start(job, "meera")
    while run_next_chunk():
        pass
    assert (Contact.objects.count(), is_taking_consent()) == (0, False)
    assert ConsentEvent.objects.filter(kind=EntryKind.VOID).count() == 2


def test_what_cannot_be_undone_says_why():
    with pytest.raises(CommandError, match=r"release 1\.0"):
        take_back(Import.objects.create(state="finished").pk)
    with pytest.raises(CommandError, match="no import abc"):
        take_back("abc")


def test_undoing_a_list_leaves_a_stop_and_other_imports(load):
    third, fourth = "+919000000003", "+919000000004"
    wrong = load("optouts", "wrong.csv", "\n".join([ASHA, RAVI, third, fourth]))
    says(ASHA, "STOP")
    other = load("optouts", "other.csv", RAVI)
    take_back(load("contacts", "people.csv", f"phone,consent\n{third},unsubscribed\n"))
    with pytest.raises(CommandError, match="why"):
        take_back(wrong)
    assert "No longer blocked: 1. Still" in take_back(wrong, "--reason", "Wrong file")
    assert [label(one) for one in (ASHA, RAVI, third, fourth)] == [*["opted_out"] * 3, "none"]
    assert ledger.history(fourth).last().wording == "Wrong file"
    take_back(other, "--reason", "This too")
    assert label(RAVI) == "none"


@pytest.mark.parametrize("command", ["optouts", "contacts"])
def test_an_old_file_under_a_new_name_reverses_no_lift(load, command):
    text = f"phone,consent\n{ASHA},unsubscribed\n"
    load(command, "old.csv", text)
    ledger.opt_in(ASHA, source=Source.STAFF, origin="shop")
    ledger.lift(ASHA, reason="She asked", actor="meera")
    load(command, "old (1).csv", text)
    assert label(ASHA) == "opted_in"
    assert "imported before" in RowProblem.objects.get().reason


@pytest.mark.parametrize("is_undone", [False, True])
def test_an_old_file_under_a_new_name_reverses_no_withdrawal(load, is_undone):
    text = f"phone,consent\n{ASHA},yes\n"
    first = load("contacts", "old.csv", text)
    withdraw(ASHA)
    if is_undone:
        take_back(first)
    load("contacts", "old (1).csv", text)
    assert label(ASHA) == "none"


def test_another_source_is_a_new_opt_in(run_import):
    run_import(f"phone\n{ASHA}\n", *AGREED)
    withdraw(ASHA)
    run_import(f"phone\n{ASHA}\n", "--consent", "spring fair")
    assert label(ASHA) == "opted_in"


def test_erasure_removes_what_imports_keep_of_a_person(run_import):
    ContactFactory(phone=ASHA, name="Asha")
    job = run_import(
        f"phone,name,time_zone\n{ASHA},Asha Rao,\n90000 00001,A,Mars\n"
        "9.19E+11,asha rao,\n12,Ravi,\n"
    )
    for text, encoding in ("90000-00001", "utf-16"), (RAVI, "utf-8"):
        uploads.receive(io.BytesIO(f"phone\n{text}\n".encode(encoding)), "a.csv", UserFactory())
    erasure.blank(Contact.objects.get())
    assert RowProblem.objects.get().cells[1] == "Ravi"
    assert RAVI.encode() in bytes(UploadPiece.objects.get().data)
    assert not ImportedPerson.objects.exists()
    take_back(job["id"])
    assert (Contact.everyone.get().name, label(ASHA)) == ("", "opted_out")
