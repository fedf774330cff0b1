import pytest

from spreadsheets import BadFile
from spreadsheets.columns import phone_columns
from spreadsheets.columns.headers import Role, role
from tests.spreadsheets.files import table

NAMES = {
    Role.PHONE: """Mobile No.; phoneNumber; WhatsApp Number; Whats App; wa_id; Phone 1 - Value;
        Default Address Phone; Contact No; CELL; मोबाइल नंबर; फोन; Número de teléfono; Móvil;
        Celular; Telefone (com DDD); No. HP; Nomor WhatsApp; رقم الجوال; رقم الهاتف; الواتساب;
        N° de téléphone; Tél. portable; Handynummer; Telefon (privat); Mobil-Nr.""",
    Role.NAME: "Full Name; नाम; Nombre completo; Nome; Nama Lengkap; الاسم; Nom complet",
    Role.FIRST_NAME: "FirstName; Given Name; Prénom; Vorname; Nama Depan; الاسم الأول; पहला नाम",
    Role.LAST_NAME: "surname; Apellidos; Sobrenome; Nachname; اسم العائلة; Nom de famille",
    Role.CALLING_CODE: "CountryCode; DDI; Kode Negara; Ländervorwahl; رمز الدولة; Indicatif",
    Role.CONSENT: """Accepts Marketing; WhatsApp Opt-in; Consent (yes/no); Yes/No consent; सहमति;
        Consentimento no WhatsApp; Consentement (oui/non); Einwilligung; الموافقة; Persetujuan;
        SMS and WhatsApp consent""",
    Role.OPT_OUT: "Unsubscribed; Do Not Contact; DND; No consent; Consent withdrawn; Désabonné",
    Role.CONSENT_AT: "consent_at; OPTIN_TIME; Fecha de consentimiento; Einwilligungsdatum",
    Role.TIME_ZONE: "timezone; Fuso horário; Zeitzone",
    Role.FIELD: """Phone 1 - Type; Fax; Referrer phone; Order number; Company name; fields.phone;
        Accepts Email Marketing; Email opt-out; OPTIN_IP; Unsubscribe reason; Hotel""",
}


@pytest.mark.parametrize("expected", NAMES)
def test_columns_are_known_by_their_names_in_eight_languages(expected):
    names = [name.strip() for name in NAMES[expected].split(";")]
    assert {name: role(name) for name in names if role(name) is not expected} == {}


def first_phone(content, chosen=""):
    with table(content) as opened:
        sample = opened.sample()
        columns = phone_columns.find(opened.header, sample, chosen)
        return columns.typed(sample[0].cells), columns.region(sample[0].cells, None)


@pytest.mark.parametrize(
    "content",
    [
        "order number,phone\n4500012345,9000000011",
        "phone,whatsapp\n2040000000,9000000011",
        "phone,whatsapp\n9000000011,yes",
        "whatsapp,phone\n,9000000011\n9000000012,",
        "Home Phone,Mobile Phone,Home Fax\n,9000000011,2040000000",
        "Name,Contact\nMira,9000000011",
        "Customers\n9000000011",
        "Mira,2024-01-31,9000000011",
        'phone\n"=""9000000011"""',
        "phone\n9000000011.0",
        'phone,n\n"9,000,000,011",1',
        "phone\n9.000000011E+09",
    ],
)
def test_the_phone_is_found(content):
    assert first_phone(content) == (["9000000011"], None)


@pytest.mark.parametrize(
    "content",
    [
        "Dial code,Phone\n0044,7400000011",
        "Country Code,Phone\ngb,7400000011",
        "Country,Phone\n44,7400000011",
        "Code,Phone\n+44,7400000011",
        "44,7400000011",
    ],
)
def test_a_column_of_country_codes_gives_the_region(content):
    assert first_phone(content) == (["7400000011"], "GB")


def test_a_product_code_is_not_a_country_code():
    assert first_phone("Code,Phone\n44,7400000011") == (["7400000011"], None)


def test_two_phone_columns_are_refused_until_one_is_chosen():
    content = "Phone,Mobile\n9000000011,9000000012"
    with pytest.raises(BadFile, match="row 2 has different numbers in “Phone” and “Mobile”"):
        first_phone(content)
    assert first_phone(content, "mobile") == first_phone(content, "B") == (["9000000012"], None)
    with pytest.raises(BadFile, match="no column “Cell”"):
        first_phone(content, "Cell")


def test_long_numbers_under_another_name_are_not_taken_for_phones():
    with pytest.raises(BadFile, match=r"No column is clearly the phone.*“Order”"):
        first_phone("Name,Order\nMira,9000000011")
