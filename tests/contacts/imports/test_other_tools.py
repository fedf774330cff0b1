"""Files as shops, CRMs and other WhatsApp tools export them."""

import pytest

from contacts.imports import chunks
from contacts.models import Contact
from optouts import ledger
from spreadsheets.reading import SAMPLE_ROWS
from tests.factories.contacts import ContactFactory

MIRA, LEO, SAM = "+919000000011", "+919000000012", "+919000000013"
SOURCE = ("--consent", "checkout")


def labels():
    phones = Contact.objects.order_by("phone").values_list("phone", flat=True)
    return " ".join(ledger.standing(phone).label for phone in phones)


def file(header, *rows):
    lines = [f"{phone},{row}" for phone, row in zip((MIRA, LEO, SAM), rows, strict=False)]
    return "\n".join([f"Phone,{header}", *lines])


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (
            file("Accepts WhatsApp Marketing", "yes", "no", "unsubscribed"),
            SOURCE,
            "opted_in none opted_out",
        ),
        (file("VIP,OK to send offers?", "no,yes", "yes,no"), SOURCE, "opted_in none"),
        (file("VIP,OK to send offers?", "no,yes", "yes,no"), (), "none none"),
        (file("WhatsApp Transactional Consent", "SUBSCRIBED", "UNSUBSCRIBED"), (), "none none"),
        (
            file("Ads Consent from Forms,Enrichment opt out", "No,No", "Yes,Yes"),
            SOURCE,
            "opted_in opted_in",
        ),
        (file("Status", "Active", "Stopped", "Blocked"), SOURCE, "opted_in opted_out opted_out"),
        (file("Status", "Active", "Stopped"), (), "none opted_out"),
        (
            file("ContactStatus,AllowBroadcast,AllowSMS", "VALID,TRUE,FALSE", "VALID,FALSE,TRUE"),
            (),
            "opted_in none",
        ),
        (
            file(
                "Email Marketing Consent,WhatsApp Marketing Consent,"
                "WhatsApp Marketing Consent Timestamp",
                "UNSUBSCRIBED,SUBSCRIBED,2024-01-25 10:00:00",
                "SUBSCRIBED,NEVER_SUBSCRIBED,",
                "SUBSCRIBED,UNSUBSCRIBED,2024-01-25 10:00:00",
            ),
            (),
            "opted_in none opted_out",
        ),
    ],
)
def test_only_those_who_agreed_are_opted_in(run_import, content, options, expected):
    assert run_import(content, *options)["rejected"] == []
    assert labels() == expected


def test_a_doubtful_column_is_named_kept_as_a_field_and_can_be_settled(run_import):
    content = file("VIP,Offers", "no,yes", "yes,no")
    [note] = run_import(content, *SOURCE)["columns_to_check"]
    assert note["column"] == "Offers"
    assert Contact.objects.get(phone=LEO).fields == {"vip": "yes", "offers": "no"}
    assert labels() == "opted_in none"
    assert "columns_to_check" not in run_import(content, *SOURCE, "--field-column", "Offers")
    assert labels() == "opted_in opted_in"


@pytest.mark.parametrize(
    ("header", "left"), [("OK to send offers?", "none"), ("Offers", "opted_in")]
)
def test_only_a_no_to_a_question_about_messages_withdraws_an_opt_in(run_import, header, left):
    ContactFactory(phone=MIRA)
    run_import(file(header, "no"))
    assert labels() == left


@pytest.mark.parametrize("size", [1, 500])
def test_a_doubtful_no_holds_against_the_same_persons_later_row(run_import, monkeypatch, size):
    monkeypatch.setattr(chunks, "ROWS", size)
    run_import(f"Phone,Offers\n{MIRA},no\n{MIRA},yes\n", *SOURCE)
    assert labels() == "none"


def test_a_no_below_the_sampled_rows_of_an_empty_column_still_counts(run_import):
    blank = "".join(f"+9190001{n:05},\n" for n in range(SAMPLE_ROWS))
    run_import(f"Phone,OK to send offers?\n{blank}{MIRA},no\n", *SOURCE)
    assert ledger.standing(MIRA).label == "none"


def test_columns_that_disagree_give_no_opt_in_and_are_named(run_import):
    [warning] = run_import(file("Accepts Marketing,WhatsApp opt-in", "yes,no"))["warnings"]
    assert "“Accepts Marketing” and “WhatsApp opt-in” disagree" in warning["reason"]
    assert labels() == "none"


def phones():
    return set(Contact.objects.values_list("phone", flat=True))


@pytest.mark.parametrize(
    "header", ["Country", "Default Address Country Code", "Country/Region", "País"]
)
def test_a_local_number_is_in_its_rows_own_country(run_import, header):
    rows = "90000 00011,India\n07400 100004,United Kingdom\n(11) 98000-0006,BR\n9000000012,\n"
    run_import(f"Phone,{header}\n{rows}{SAM},Narnia\n")
    assert phones() == {MIRA, LEO, SAM, "+447400100004", "+5511980000006"}
    assert list(Contact.objects.get(phone=MIRA).fields.values()) == ["India"]


@pytest.mark.parametrize(
    "country", ["UK", "u.k.", "GBR", "England", "Reino Unido", "United Kingdom (UK)"]
)
def test_a_country_is_known_in_its_usual_spellings(run_import, country):
    run_import(f"Phone,Country\n07400 100004,{country}\n")
    assert phones() == {"+447400100004"}


@pytest.mark.parametrize("country", ["Narnia", "USA"])
def test_a_number_that_its_rows_country_cannot_explain_is_rejected(run_import, country):
    [rejected] = run_import(f"Phone,Country\n9000000011,{country}\n")["rejected"]
    assert f"“{country}” in “Country”" in rejected["reason"]


def test_a_country_that_is_not_the_persons_own_decides_nothing(run_import):
    run_import("Phone,Country of origin,Shipping Country,Billing Country\n7400100004,GB,GB,IN\n")
    assert phones() == {"+917400100004"}


@pytest.mark.parametrize(
    ("row", "mobile"),
    [
        ("020 2400 0001,90000 00011,", MIRA),
        ("90000 00011,020 2400 0001,", MIRA),
        ("020 7946 0001,07400 100004,GB", "+447400100004"),
        ("212 555 0101,212 555 0102,US", "+12125550102"),
    ],
)
def test_a_landline_beside_a_mobile_is_passed_over(run_import, row, mobile):
    run_import(f"Phone,Mobile,Country\n{row}\n")
    assert phones() == {mobile}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Item Name,First Name (Billing),Last Name (Billing)", "Blue kurta,Mira,Sen"),
        ("Shipping Name,billing_first_name,billing_last_name", "Leo Das,Mira,Sen"),
        ("First Name (Shipping),First Name (Billing),Last Name (Billing)", "Leo,Mira,Sen"),
        ("Name,Customer: First name,Surname (as on ID),Last contact", "#1001,Mira,Sen,May"),
        ("Company Name,Name (Billing)", "Acme,Mira Sen"),
    ],
)
def test_the_name_is_the_buyers(run_import, header, row):
    run_import(file(header, row))
    assert Contact.objects.get().name == "Mira Sen"
