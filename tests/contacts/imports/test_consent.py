from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from contacts import erasure
from contacts.imports import chunks
from contacts.models import Contact
from optouts import consent_dates, ledger
from optouts.models import Scope, Source
from spreadsheets import BadFile
from spreadsheets.columns import answers
from spreadsheets.columns.answers import ConsentAnswer
from spreadsheets.reading import SAMPLE_ROWS
from tests.factories.contacts import ContactFactory

MIRA, LEO = "+919000000011", "+919000000012"
NOW = datetime(2027, 1, 9, tzinfo=UTC)


def label(phone=MIRA):
    return ledger.standing(phone).label


@pytest.mark.parametrize(
    ("expected", "cells"),
    [
        (
            ConsentAnswer.YES,
            "YES|y|TRUE|1|Sí|sim|हाँ|haan|نعم|oui|Ja.|ya|opted_in|Subscribed|abonné|✓",
        ),
        (ConsentAnswer.NO, "no|FALSE|0|não|नहीं|لا|nein|tidak|not subscribed|NEVER_SUBSCRIBED"),
        (ConsentAnswer.OPTED_OUT, "unsubscribed|Opt-out|opted_out|STOP|désabonné|dado de baja"),
        (ConsentAnswer.NONE, "none|pending"),
        (
            ConsentAnswer.UNCLEAR,
            "maybe|yes?|yes/no|not yes|❌ yes|x|-1|2|10|?|2024-01-31|email only",
        ),
    ],
)
def test_consent_words_are_understood(expected, cells):
    assert [cell for cell in cells.split("|") if answers.read(cell) is not expected] == []


@pytest.mark.parametrize(
    ("header", "cell", "alone", "with_source"),
    [
        ("Accepts Marketing", "YES", "opted_in", "opted_in"),
        ("Accepts Marketing", "", "none", "opted_in"),
        ("Accepts Marketing", "no", "none", "none"),
        ("Accepts Marketing", "maybe", "none", "none"),
        ("Accepts Marketing", "unsubscribed", "opted_out", "opted_out"),
        ("Opted in on WhatsApp", "no", "none", "none"),
        ("Unsubscribed", "yes", "opted_out", "opted_out"),
        ("Unsubscribed", "no", "none", "opted_in"),
        ("Unsubscribed at", "last spring, 2024", "opted_out", "opted_out"),
        ("Opt-in/Opt-out", "Opt-in", "opted_in", "opted_in"),
        ("Status", "unsubscribed", "opted_out", "opted_out"),
        ("Accepts Email Marketing", "yes", "none", "opted_in"),
    ],
)
def test_a_row_outranks_the_files_source(run_import, header, cell, alone, with_source):
    run_import(f'phone,{header}\n{MIRA},"{cell}"\n')
    run_import(f'phone,{header}\n{LEO},"{cell}"\n', "--consent", "shop")
    assert (label(MIRA), label(LEO)) == (alone, with_source)


def test_a_chosen_column_keeps_its_sense(run_import):
    run_import(f"phone,SMS opt-out\n{MIRA},yes\n", "--consent-column", "B")
    run_import(f"phone,SMS opt-in\n{LEO},yes\n", "--consent-column", "B")
    assert (label(MIRA), label(LEO)) == ("opted_out", "opted_in")


def test_an_unclear_answer_is_reported_and_withdraws_nothing(run_import):
    ContactFactory(phone=MIRA)
    [warning] = run_import(f"phone,consent\n{MIRA},maybe\n")["warnings"]
    assert "“maybe”" in warning["reason"]
    assert label() == "opted_in"


def test_a_later_no_withdraws_an_opt_in(run_import):
    ContactFactory(phone=MIRA)
    run_import(f"phone,consent\n{MIRA},no\n")
    assert label() == "none"


def test_the_proof_has_the_source_wording_and_date_if_given(run_import):
    content = f"phone,consent_at\n{MIRA},2024-01-31T09:30+05:30\n{LEO},\n"
    run_import(content, "--consent", "checkout", "--consent-wording", "Send me offers")
    mira, leo = ledger.history(MIRA).get(), ledger.history(LEO).get()
    assert (mira.origin, mira.wording, mira.source) == ("checkout", "Send me offers", "import")
    assert (mira.at, mira.dated, leo.dated) == (datetime(2024, 1, 31, 4, tzinfo=UTC), True, False)


@pytest.mark.parametrize("how", ["stranger", "in WhatsApp", "erased"])
def test_an_import_never_lifts_an_opt_out_and_says_so(run_import, how):
    earlier = timezone.now() - timedelta(days=1)
    if how == "stranger":
        ledger.opt_out(MIRA, scope=Scope.ALL, source=Source.KEYWORD, at=earlier)
    elif how == "in WhatsApp":
        ledger.meta_preference(MIRA, stopped=True, at=earlier)
    else:
        erasure.blank(ContactFactory(phone=MIRA))
    content = f"phone,consent,consent_at\n{MIRA},yes,{timezone.now().isoformat()}\n{LEO},yes,\n"
    assert run_import(content, "--consent", "shop")["opted_out"] == 1
    assert (label(MIRA), label(LEO)) == ("opted_out", "opted_in")


@pytest.mark.parametrize("size", [1, 500])
@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("yes no", "none"),
        ("no yes", "none"),
        ("yes stop stop", "opted_out"),
        ("stop yes", "opted_out"),
    ],
)
def test_among_duplicates_a_no_wins_in_any_order(run_import, monkeypatch, size, said, expected):
    monkeypatch.setattr(chunks, "ROWS", size)
    result = run_import("phone,consent\n" + "".join(f"{MIRA},{word}\n" for word in said.split()))
    assert (label(), result["opted_out"]) == (expected, expected == "opted_out")


@pytest.mark.parametrize(
    ("row", "phone"),
    [
        (f"{MIRA},{'x' * 300},unsubscribed", MIRA),
        (f"{MIRA},Sen, Mira,unsubscribed", MIRA),
        ("+99912345678,Mira,unsubscribed", "+99912345678"),
    ],
    ids=["long name", "slipped cells", "invalid number"],
)
def test_a_rejected_rows_opt_out_is_still_kept(run_import, row, phone):
    assert run_import(f"phone,name,consent\n{LEO},Leo,yes\n{row}\n")["rejected"]
    assert label(phone) == "opted_out"
    assert Contact.objects.count() == 1


def test_an_ambiguous_date_is_settled_by_its_column_or_an_option_and_never_guessed(run_import):
    content = f"phone,consent,consent_at\n{MIRA},yes,01/02/2024\n"
    [rejected] = run_import(content)["rejected"]
    assert "day or the month first" in rejected["reason"]
    run_import(content + f"{LEO},yes,25/02/2024\n")
    run_import(content, "--date-order", "mdy")
    assert [event.at.month for event in ledger.history(MIRA)] == [1, 2]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "20240131", "31/01/2024", "1/31/24 12:00 AM", "31.01.2024"),
        *("31 Jan 2024", "31-Jan-24", "January 31st, 2024", "31 de enero de 2024", "45322"),
        *("1706659200", "1706659200000", "2024-01-31 05:30:00 +0530", "2024-01-31 00:00 UTC"),
    ],
)
def test_dates_are_read_as_files_have_them(settings, cell):
    settings.TIME_ZONE = "UTC"
    assert consent_dates.read(cell, "", NOW) == datetime(2024, 1, 31, tzinfo=UTC)


def test_a_date_with_no_offset_is_in_the_workspaces_zone(settings):
    settings.TIME_ZONE = "Asia/Kolkata"
    assert consent_dates.read("2024-01-31 05:30", "", NOW) == datetime(2024, 1, 31, tzinfo=UTC)


@pytest.mark.parametrize("cell", ["soon", "31/31/2024", "2031-01-01", "1970-01-01", "0001-01-01"])
def test_an_impossible_date_is_refused(cell):
    with pytest.raises(BadFile, match=cell):
        consent_dates.read(cell, "", NOW)


@given(st.text("0123456789/-.: +TJan٣", max_size=25))
def test_any_text_is_a_past_date_or_a_refusal(cell):
    try:
        moment = consent_dates.read(cell, "", NOW)
    except BadFile:
        return
    assert consent_dates.EARLIEST <= moment <= NOW


@pytest.mark.parametrize(
    ("header", "out", "other"),
    [
        ("Unsubscribed", "2024-03-01", ""),
        ("Opted out", "12/03/24 10:00", "0000-00-00"),
        ("Opt Out?", "Yes - by phone", "No"),
        ("Do not WhatsApp", "Yes", "No"),
        ("Do not send", "TRUE", "FALSE"),
        ("Stop", "Yes", ""),
        ("Baja", "Sí", "No"),
        ("Status", "STOP", "Active"),
        ("Member status", "unsubscribed", "subscribed"),
    ],
)
def test_an_opt_out_is_read_however_a_team_keeps_it(run_import, header, out, other):
    run_import(f"{MIRA}\n{LEO}\n", "--consent", "checkout")
    run_import(f"Phone,{header}\n{MIRA},{out}\n{LEO},{other}\n", "--consent", "checkout")
    assert (label(MIRA), label(LEO)) == ("opted_out", "opted_in")


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Stop", "Market Street"), ("State", "Baja"), ("Email status", "unsubscribed")],
)
def test_a_column_that_only_sounds_like_an_opt_out_is_a_field(run_import, header, cell):
    run_import(f"Phone,{header}\n{MIRA},{cell}\n", "--consent", "checkout")
    assert label() == "opted_in"
    assert list(Contact.objects.get().fields.values()) == [cell]


def test_a_no_under_ok_to_message_outranks_the_files_source(run_import):
    run_import(f"Phone,OK to message\n{MIRA},No\n{LEO},Yes\n", "--consent", "checkout")
    assert (label(MIRA), label(LEO)) == ("none", "opted_in")


def test_an_unsubscribed_status_below_the_sampled_rows_still_counts(run_import):
    active = "".join(f"+9190001{n:05},active\n" for n in range(SAMPLE_ROWS))
    result = run_import(f"Phone,Status\n{active}{MIRA},Unsubscribed\n", "--consent", "checkout")
    assert (result["opted_out"], label()) == (1, "opted_out")


def test_an_opt_out_with_only_a_day_is_not_lifted_by_a_start_on_that_day(run_import):
    morning = datetime(2024, 3, 1, 10, tzinfo=timezone.get_default_timezone())
    ledger.start(MIRA, source=Source.API, origin="settings", wording="Yes", at=morning)
    run_import(f"phone,opt_out_at\n{MIRA},2024-03-01\n")
    assert label() == "opted_out"


def test_an_opt_out_covers_each_number_that_an_address_book_lists_in_one_cell(run_import):
    others = "+919000000013,\n+919000000014,\n"
    run_import(f"Phone 1 - Value,Unsubscribed\n{MIRA} ::: {LEO},yes\n{others}")
    assert label(MIRA) == label(LEO) == "opted_out"
