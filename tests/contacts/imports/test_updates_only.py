import pytest
from django.core.management import CommandError

from contacts.imports import chunks
from contacts.models import Contact
from optouts import ledger
from optouts.ledger import proof
from optouts.models import ConsentEvent, OptInScope
from spreadsheets.columns import updates_columns
from spreadsheets.columns.headers import Role
from tests.contacts.imports.test_exports import empty_the_workspace, export, state
from tests.contacts.imports.test_other_tools import LEO, MIRA, SAM, file
from tests.contacts.imports.test_undo import take_back, withdraw
from tests.factories.contacts import ContactFactory
from tests.optouts.stories import agrees

UPDATES = "WhatsApp Transactional Consent"
BOTH = f"WhatsApp Marketing Consent,{UPDATES}"
SCOPE = ("--consent-scope", "updates")
SOURCE = ("--consent", "checkout")
ABOUT_UPDATES = """WhatsApp Transactional Consent; whatsapp_transactional_consent;
    waTransactionalOptIn; Transactional consent (WhatsApp); Order updates on WhatsApp;
    Order Updates Opt-in; Utility messages consent; Opted in to shipping notifications;
    Consent to service messages; Can receive WhatsApp transactional messages; updates_opt_in;
    WhatsApp Transactional Subscription Status; Consentimiento transaccional WhatsApp;
    Aceita atualizações do pedido; SMS and WhatsApp transactional consent"""
ABOUT_OTHER_THINGS = """SMS Transactional Consent; Email order updates opt-in; Order updates;
    Terms of service; WhatsApp order updates sent; OTP consent; Payment consent;
    fields.transactional_consent; Marketing and transactional consent;
    Transactional consent pending"""


def gets():
    found = ledger.standings(Contact.objects.order_by("phone").values_list("phone", flat=True))
    return " ".join(
        "all" if one.label == "opted_in" else "updates" if one.takes_updates else "nothing"
        for one in found.values()
    )


@pytest.mark.parametrize("header", [one.strip() for one in ABOUT_UPDATES.split(";")])
def test_a_column_about_updates_is_known_by_its_header(run_import, header):
    run_import(file(header, "yes", "no"))
    assert gets() == "updates nothing"


@pytest.mark.parametrize("header", [one.strip() for one in ABOUT_OTHER_THINGS.split(";")])
def test_a_column_about_something_else_is_not_taken_for_one(header):
    assert updates_columns.role(header, ["yes", "no"]) is not Role.UPDATES


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (file(UPDATES, "SUBSCRIBED", "UNSUBSCRIBED", "maybe"), (), "updates nothing nothing"),
        (file(BOTH, "yes,no", "no,yes", "no,no"), (), "all updates nothing"),
        (file(BOTH, "UNSUBSCRIBED,SUBSCRIBED", "UNSUBSCRIBED,"), (), "updates nothing"),
        (file(f"Status,{UPDATES}", "Blocked,yes", "Active,yes"), (), "nothing updates"),
        (file(f"Consent,{UPDATES}", "no,yes", "unsubscribed,yes"), (), "updates nothing"),
        (file("Name", "Mira"), (*SOURCE, *SCOPE), "updates"),
        (file("Consent", "yes", "no", ""), SCOPE, "updates nothing nothing"),
        (file("Consent", "yes", "no", ""), (*SOURCE, *SCOPE), "updates nothing updates"),
        (file("Accepts Marketing", "yes", "no"), (*SOURCE, *SCOPE), "updates updates"),
        (file(UPDATES, "no", "maybe", ""), (*SOURCE, *SCOPE), "nothing nothing updates"),
        (file("Order updates opt-out", "yes", "no"), (*SOURCE, *SCOPE), "nothing updates"),
        (file("Order updates opt-out", "yes", "no"), (), "nothing nothing"),
    ],
)
def test_what_each_person_gets(run_import, content, options, expected):
    assert run_import(content, *options)["rejected"] == []
    assert gets() == expected


def test_the_scope_alone_is_refused(run_import):
    with pytest.raises(CommandError, match="--consent"):
        run_import(file("Name", "Mira"), *SCOPE)


def test_neither_a_yes_nor_a_no_to_updates_narrows_a_full_opt_in(run_import):
    for phone in (MIRA, LEO):
        ContactFactory(phone=phone)
    run_import(file(UPDATES, "yes", "no"))
    assert gets() == "all all"


@pytest.mark.parametrize(
    ("header", "left"),
    [("Accepts Marketing", "updates"), ("WhatsApp consent", "nothing"), (UPDATES, "nothing")],
)
def test_a_later_no_ends_it_unless_it_is_to_marketing(run_import, header, left):
    run_import(file(UPDATES, "yes"))
    run_import(file(header, "no"))
    assert gets() == left


def test_a_no_in_a_rejected_row_counts(run_import):
    run_import(file(UPDATES, "yes"))
    assert run_import(file(f"{UPDATES},Time zone", "no,Mars"))["rejected"]
    assert gets() == "nothing"


@pytest.mark.parametrize("size", [1, 500])
def test_a_no_holds_against_the_same_persons_later_row(run_import, monkeypatch, size):
    monkeypatch.setattr(chunks, "ROWS", size)
    run_import(f"Phone,{UPDATES}\n{MIRA},no\n{MIRA},yes\n")
    assert gets() == "nothing"


def test_an_old_file_reverses_no_later_withdrawal(run_import):
    run_import(file(UPDATES, "yes"))
    withdraw(MIRA)
    run_import(file(UPDATES, "yes"))
    assert gets() == "nothing"


def test_each_opt_in_has_its_own_proof(run_import):
    header = f"{BOTH},WhatsApp Marketing Consent Timestamp,{UPDATES} Timestamp"
    run_import(file(header, "no,yes,2024-01-01,2024-03-05"), "--consent-wording", "Send offers")
    agreed = proof.of(MIRA).agreed
    assert (agreed.origin, agreed.wording) == (f"“{UPDATES}” in people.csv", "")
    assert (agreed.at.month, agreed.scope) == (3, "updates")


def test_undo_takes_it_back_and_keeps_someone_with_another(run_import):
    result = run_import(file(UPDATES, "yes", "yes"))
    agrees(LEO, scope=OptInScope.UPDATES)
    take_back(result["id"])
    assert not ledger.standing(MIRA).updates
    assert (Contact.objects.get().phone, gets()) == (LEO, "updates")


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_an_export_imports_back_no_wider_and_no_narrower(run_import, format):
    run_import(file(BOTH, "yes,yes", "no,yes", "unsubscribed,yes"))
    Contact.objects.update(fields={"whatsapp_order_updates": "yes", "last_seen": "2024-01-01"})
    before, content = state(), export(format)
    shown = [(before[one]["consent"], before[one]["updates_opt_in"]) for one in (MIRA, LEO, SAM)]
    assert shown == [("opted_in", False), ("none", True), ("opted_out", True)]
    empty_the_workspace()
    run_import(content)
    assert state() == before
    assert not ledger.standing(SAM).opted_in
    assert not ConsentEvent.objects.filter(kind="withdraw").exists()
