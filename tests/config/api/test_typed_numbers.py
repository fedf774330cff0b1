"""A typed number means the same person on every page, in the command and in the API."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from campaigns.pages.forms import policy
from contacts.lookup import AmbiguousNumber, read_number
from contacts.models import Contact
from optouts import ledger
from optouts.models import Consent, Source
from tests.factories.contacts import ContactFactory
from tests.factories.users import UserFactory

BRUNA = "+5531998765432"
# Both are written 817 555 0123 at home.
TEXAN, INDIAN, EITHER = "+18175550123", "+918175550123", "(817) 555-0123"


@pytest.fixture(autouse=True)
def _in_india(db, settings):
    settings.DEFAULT_REGION = "IN"


@pytest.fixture(params=["command", "api", "opt-out page", "support"])
def opt_out(request, api, admin_client):
    """Enters an opt-out in one place, and returns what is said there."""

    def command(text):
        said = StringIO()
        try:
            call_command("optouts", "add", text, stdout=said, stderr=said)
        except CommandError as error:
            return str(error)
        return said.getvalue()

    def page(name, **data):
        return admin_client.post(reverse(name), {"scope": "all", **data}, follow=True).text

    return {
        "command": command,
        "api": lambda text: api.call("POST", "optouts", {"phone": text}).text,
        "opt-out page": lambda text: page("contacts:opt_out", phone=text),
        "support": lambda text: page("support:opt_out", q=text),
    }[request.param]


def opted_out():
    return list(Consent.objects.opted_out().values_list("address", flat=True))


def test_a_contact_abroad_is_opted_out_by_the_number_as_they_say_it(opt_out):
    ContactFactory(phone=BRUNA)
    said = opt_out("(31) 99876-5432")
    assert opted_out() == [BRUNA]
    assert BRUNA in said
    assert "matches no contact" not in said


def test_a_number_that_could_be_two_people_offers_both_and_blocks_neither(opt_out):
    ContactFactory(phone=TEXAN)
    said = opt_out(EITHER)
    assert opted_out() == []
    assert TEXAN in said
    assert INDIAN in said


def test_an_opt_out_one_digit_short_is_kept_and_said_to_match_nobody(opt_out):
    ContactFactory(phone="+919876543210")
    assert "matches no contact, and is not a valid phone number" in opt_out("98765 4321")
    assert opted_out() == ["+91987654321"]


@pytest.mark.parametrize(
    ("phone", "text"),
    [
        (BRUNA, "031 99876-5432"),
        (BRUNA, "0 15 31 99876-5432"),
        (BRUNA, "(31) 9876-5432"),
        (BRUNA, "5531998765432"),
        ("+447911123456", "07911 123456"),
        ("+79123456789", "8 (912) 345-67-89"),
        ("+5491123456789", "011 15-2345-6789"),
        ("+5491123456789", "11 2345-6789"),
        ("+525512345678", "044 55 1234 5678"),
        ("+2250707123456", "07 07 12 34 56"),
        ("+971501234567", "٠٥٠ ١٢٣ ٤٥٦٧"),
        ("+6591234567", "65 9123 4567"),
        ("+6591234567", "wa.me/6591234567"),
    ],
)
def test_a_contact_is_taken_or_offered_however_their_number_is_written_at_home(phone, text):
    ContactFactory(phone=phone)
    try:
        found = read_number(text)
    except AmbiguousNumber as unclear:
        found = unclear.choices[0].address
    assert found == phone


def test_two_contacts_who_read_the_same_need_a_country():
    ContactFactory(phone=TEXAN)
    ContactFactory(phone=INDIAN)
    with pytest.raises(AmbiguousNumber):
        read_number(EITHER)
    assert read_number(EITHER, "US") == read_number(f"+1 {EITHER}") == TEXAN
    assert read_number(EITHER, "IN") == INDIAN


def test_a_contact_outranks_an_opt_out_that_was_once_entered_for_nobody():
    ContactFactory(phone=BRUNA)
    ledger.opt_out("+9131998765432", scope="all", source=Source.STAFF)
    assert read_number("(31) 99876-5432") == BRUNA


def test_nobody_abroad_gains_an_opt_in_or_details_by_a_guess(api):
    ContactFactory(phone=BRUNA, name="Bruna", no_consent=True)
    typed = {"phone": "(31) 99876-5432"}
    agreed = {"source": "Till", "wording": "Send me offers", "at": "2025-01-01"}

    assert BRUNA in api.post("optins", typed | agreed, 422)["error"]["message"]
    assert BRUNA in api.post("contacts", typed | {"name": "Other"}, 422)["error"]["message"]
    assert BRUNA in policy.TestRecipientForm(typed | {"name": "Me"}).errors["phone"][0]
    found = api.get("contacts/31998765432")
    assert (found["name"], found["consent"]) == ("Bruna", "none")


def test_a_bulk_upsert_rejects_the_unclear_number_and_saves_the_rest(api):
    ContactFactory(phone=TEXAN)
    done = api.post("contacts/bulk", {"contacts": [{"phone": EITHER}, {"phone": "90000 00001"}]})
    assert (done["created"], [row["index"] for row in done["rejected"]]) == (1, [0])
    assert not Contact.objects.filter(phone=INDIAN).exists()


def test_a_number_is_found_by_exact_values_and_never_by_a_scan():
    with CaptureQueriesContext(connection) as queries:
        assert read_number("90000 00001") == "+919000000001"
    assert len(queries) <= 3
    assert not any("LIKE" in query["sql"] for query in queries)


def test_in_a_browser_staff_are_asked_who_they_mean_or_for_the_country(sign_in, settings):
    ContactFactory(phone=TEXAN, name="Dale Sample")
    page = sign_in(UserFactory(is_superuser=True))

    page.goto(reverse("support:person"))
    page.fill("[name=q]", EITHER)
    page.press("[name=q]", "Enter")
    page.get_by_role("button", name="Dale Sample").click()
    page.get_by_role("heading", name="Dale Sample").wait_for()

    page.goto(reverse("contacts:opt_out"))
    page.fill("[name=phone]", EITHER)
    for _ in range(2):  # Enter chooses nobody.
        with page.expect_navigation():
            page.press("input[name=phone]", "Enter")
    assert opted_out() == []
    page.get_by_role("button", name="Opt out Dale Sample").click()
    page.get_by_text("They are opted out.").wait_for()
    assert opted_out() == [TEXAN]

    settings.DEFAULT_REGION = None
    page.goto(reverse("contacts:opt_out"))
    page.fill("[name=phone]", "07911 123456")
    page.press("[name=phone]", "Enter")
    page.get_by_label("Its country").select_option("GB")
    page.get_by_role("button", name="Opt them out").click()
    page.get_by_text("+447911123456 matches no contact").wait_for()


def test_looking_up_a_stranger_with_no_country_code_offers_other_countries(admin_client):
    url, typed = reverse("support:person"), {"q": "(31) 99876-5432"}
    assert "Is it from another country?" in admin_client.get(url, typed).text
    assert admin_client.get(url, typed | {"region": "BR"}).context["subject"].address == BRUNA
    assert "another country" not in admin_client.get(url, {"q": BRUNA}).text
