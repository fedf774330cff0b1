from contextlib import suppress
from zoneinfo import ZoneInfo

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whatsapp import phones
from whatsapp.phones import PhoneError


@pytest.mark.parametrize(
    ("typed", "region", "phone"),
    [
        ("+919000000001", None, "+919000000001"),
        ("90000 00001", "IN", "+919000000001"),
        ("090000-00001", "in", "+919000000001"),
        ("919000000001", None, "+919000000001"),
        ("919000000001.0", "IN", "+919000000001"),
        ("0091 90000 00001", None, "+919000000001"),
        ("(+91) 90000.00001", "GB", "+919000000001"),
        ("'+919000000001", None, "+919000000001"),
        ('="+919000000001"', None, "+919000000001"),
        ("whatsapp:+919000000001", None, "+919000000001"),
        ("https://wa.me/919000000001", None, "+919000000001"),
        ("\u202a+91\u00a090000\u201100001\u202c", None, "+919000000001"),
        ("＋９１９０００００００01", None, "+919000000001"),
        ("९०००००००0१", "IN", "+919000000001"),
        ("447400123456", "IN", "+447400123456"),
        ("+44 (0)7400 123456", None, "+447400123456"),
        ("+39 02 1234 5678", None, "+390212345678"),
        ("8 916 123-45-67", "RU", "+79161234567"),
        ("554180000001", "IN", "+5541980000001"),
        ("(41) 8000-0001", "BR", "+5541980000001"),
        ("+55 41 3333-0001", None, "+554133330001"),
        ("51987654321", "BR", "+5551987654321"),
        ("5215512345678", "MX", "+525512345678"),
        ("+54 11 2345-6789", None, "+5491123456789"),
        ("011 15-2345-6789", "AR", "+5491123456789"),
    ],
)
def test_a_phone_is_read_however_it_was_typed(typed, region, phone):
    assert phones.parse(typed, region) == phone
    assert phones.address(typed, region) == phone


@pytest.mark.parametrize(
    ("typed", "region", "cause"),
    [
        ("", "IN", "no phone number"),
        ("9.19E+11", "IN", "9.19E\\+11 lost its digits in a spreadsheet"),
        ("12345", "IN", "not a valid phone number"),
        ("6591234567", None, "choose a country"),
        ("1-800-FLOWERS", "US", "not a phone number"),
        ("+919000000001 x12", None, "not a phone number"),
        ("+919000000001, +919000000002", None, "not a phone number"),
        ("919000000001", "DE", "could be \\+49919000000001 or \\+919000000001"),
        ("9000000001", "India", "not a two-letter country code"),
        ("9" * 5000, "IN", "too long"),
    ],
)
def test_what_is_not_surely_one_phone_is_refused_with_the_cause(typed, region, cause):
    with pytest.raises(PhoneError, match=cause):
        phones.parse(typed, region)


@pytest.mark.parametrize(
    ("typed", "region", "address"),
    [
        ("+44 7700 900123", None, "+447700900123"),
        ("07700 900123", "GB", "+447700900123"),
        ("999123456789", None, "+999123456789"),
        ("919000000001", "DE", "+919000000001"),
        (" IN.ENT.1000000000000001 ", None, "IN.ENT.1000000000000001"),
    ],
)
def test_an_address_may_be_any_plausible_digits_or_a_user_id(typed, region, address):
    assert phones.address(typed, region) == address


def test_a_few_digits_are_no_address():
    with pytest.raises(PhoneError, match="7 to 15 digits"):
        phones.address("12345", "IN")


@pytest.mark.parametrize(
    ("wa_id", "address"),
    [
        ("554180000001", "+5541980000001"),
        ("554133330001", "+554133330001"),
        ("5215512345678", "+525512345678"),
        ("5491123456789", "+5491123456789"),
        ("+1 555-010-0001", "+15550100001"),
        ("919000000001:7@s.whatsapp.net", "+919000000001"),
        ("IN.1000000000000001", "IN.1000000000000001"),
        ("nobody", ""),
    ],
)
def test_a_wa_id_becomes_the_address_that_a_file_would_give(wa_id, address):
    assert phones.from_wa_id(wa_id) == address


@pytest.mark.parametrize(
    ("phone", "country"),
    [
        ("+12025550123", "US"),
        ("+14165550123", "CA"),
        ("+17875550123", "PR"),
        ("+18765550123", "JM"),
        ("+11115550123", ""),
        ("+447700900123", "GB"),
        ("+80012345678", ""),
        ("BR.1000000000000001", "BR"),
        ("", ""),
    ],
)
def test_only_us_area_codes_are_the_us(phone, country):
    assert phones.country(phone) == country


@pytest.mark.parametrize(
    ("phone", "first"),
    [
        ("+919000000001", ("Asia/Kolkata",)),
        ("+447400123456", ("Europe/London",)),
        ("+34612345678", ("Europe/Madrid",)),
        ("+61412345678", ("Australia/Brisbane",)),
        ("+5491123456789", ("America/Argentina/Buenos_Aires",)),
        ("+999123456789", ()),
    ],
)
def test_the_middle_zone_of_the_numbers_own_country_comes_first(phone, first):
    assert phones.zones(phone)[:1] == first


def test_every_countrys_mobile_is_read_nationally_and_has_a_zone():
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        example = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
        if example:
            phone = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.E164)
            national = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
            assert phones.parse(national, region) == phones.parse(phone) == phone
            assert ZoneInfo(phones.zones(phone)[0])


def test_the_limit_is_off_in_the_eea_the_uk_japan_and_korea():
    assert len(phones.EEA) == 30
    assert all(map(phones.is_limit_exempt, ["DE", "NO", "GB", "JP", "KR"]))
    assert not any(map(phones.is_limit_exempt, ["CH", "IN", ""]))


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("sent to +919000000001.", "sent to ***001."),
        ("+55 (41) 98000-0001 and 919000000002", "***001 and ***002"),
        ("?q=%2B919000000001", "?q=%2B***001"),
        ("IN.1000000000000001 got wamid.HBgMOTE5MDAwMDAwMDAx", "***001 got ***DAx"),
        ("2026-12-25 11:37:48,123 code 131049 at 127.0.0.1", None),
    ],
)
def test_masking_hides_people_and_leaves_times_and_codes(line, masked):
    assert phones.mask(line) == (masked or line)


@given(st.text() | st.text("+0159 ()-.E²٣\x00\ud800", max_size=18), st.sampled_from([None, "BR"]))
def test_any_text_is_a_stable_address_or_a_phone_error(text, region):
    for read in (phones.parse, phones.address):
        with suppress(PhoneError):
            phone = read(text, region)
            assert phones.from_wa_id(phone.lstrip("+")) == phone
    assert phones.from_wa_id(text).isascii()


@pytest.mark.parametrize(
    "typed",
    [
        "p:+919000000001",
        "Mob.: 90000 00001",
        "919000000001@s.whatsapp.net",
        "919000000001@c.us",
        "https://api.whatsapp.com/send?phone=919000000001",
        "’9000000001",
        "9000000001,",
        "++919000000001",
        "+0091 9000000001",
    ],
)
def test_what_other_tools_put_around_a_number_is_dropped(typed):
    assert phones.parse(typed, "IN") == phones.address(typed, "IN") == "+919000000001"


@pytest.mark.parametrize("prefix", ["044", "045", "01"])
def test_mexicos_old_dialling_prefixes_do_not_name_another_country(prefix):
    assert phones.address(f"{prefix} 55 1234 5678", "MX") == "+525512345678"
