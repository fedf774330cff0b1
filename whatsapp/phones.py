"""Addresses: a phone in canonical E.164 with its `+`, or a business-scoped user id."""

import re
import unicodedata
from functools import lru_cache

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberType, timezone

from whatsapp import timezones

EEA = frozenset({
    "AT", "BE", "BG", "HR", "CY", "CZ", "DK", "EE", "FI", "FR", "DE", "GR", "HU", "IE", "IT",
    "LV", "LT", "LU", "MT", "NL", "PL", "PT", "RO", "SK", "SI", "ES", "SE", "IS", "LI", "NO",
})  # fmt: skip
LIMIT_EXEMPT = EEA | {"GB", "JP", "KR"}

_USER_ID = re.compile(r"[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{1,128}")
_E164 = re.compile(r"\+[1-9][0-9]{6,14}")
_SCIENTIFIC = re.compile(r"\+?\d+(?:[.,]\d+)?E[+-]?\d+", re.IGNORECASE)
# Quotes, a label such as "tel:" or the "p:" of Meta's lead ads, a chat link, and a chat id's end.
_WRAPPING = re.compile(
    r"""^(?:['‘’`"= ]|(?:https?://)?(?:wa\.me/|api\.whatsapp\.com/send/?\?phone=)|[a-z]{1,9}\.?:)+"""
    r"""|(?:@s\.whatsapp\.net|@c\.us)?['‘’`",; ]*$""",
    re.IGNORECASE,
)
_FLOAT_TAIL = re.compile(r"^(\+?\d{7,})\.0$")
_PUNCTUATION = re.compile(r"[\s().\-/\[\]\u2010-\u2015\u2212]")
_DOUBLED_PLUS = re.compile(r"^\+(?:\+|00)")
_DIGITS = re.compile(r"\+?[0-9]+")
# A Brazilian mobile without its ninth digit. Landlines start with 2 to 5, and keep eight.
_SHORT_BRAZILIAN = re.compile(r"\+55[1-9]{2}[6-9][0-9]{7}")
# Benin and Ivory Coast went from eight digits to ten, and older accounts keep the eight.
_SHORT_BENINESE = re.compile(r"\+229[1-9][0-9]{7}")
_SHORT_IVORIAN = re.compile(r"\+225[0-9]{8}")
# An old mobile's second digit told its operator, whose prefix it gained: Moov, MTN or Orange.
_IVORIAN_PREFIXES = ("01",) * 4 + ("05",) * 3 + ("07",) * 3
# Dialled before 2019, and still in address books. 044 would otherwise read as the UK.
_OLD_MEXICAN_PREFIX = re.compile(r"^(?:04[45]|01)(?=[0-9]{10}$)")
_PERSONAL = re.compile(
    r"(?P<time>\b\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)?(?!\d))"
    r"|wamid\.[A-Za-z0-9+/=_-]+"  # Meta's message ids hold the phone, in base64.
    r"|\b[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{8,}"
    r"|\+\d(?:[ ().-]{0,2}\d){6,}|\d(?:[ ()-]{0,2}\d){7,}"
)
_MOBILE = (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)
# Fewer bare digits than this could as well be some country's national number.
_SHORTEST_WITHOUT_PLUS = 11


class PhoneError(ValueError):
    """The text is not a phone number. The message says why, for the person who typed it."""


def parse(text: str, region: str | None = None) -> str:
    """The valid phone that the text names. `region` is for numbers with no country code."""
    if _E164.fullmatch(text) and _is_valid(phone := _canonical(text)):
        return phone
    digits = _digits(text)
    valid = [phone for phone in _readings(digits, region) if _is_valid(phone)]
    if _is_ambiguous(valid):
        raise PhoneError(
            f"{_shown(text)} could be {valid[0]} or {valid[1]}. Start it with + and its code."
        )
    if valid:
        return valid[0]
    if region or digits.startswith(("+", "00")):
        raise PhoneError(f"{_shown(text)} is not a valid phone number.")
    raise PhoneError(
        f"{_shown(text)} is not a valid phone number with a country code. "
        "Start it with + and the code, or choose a country."
    )


def address(text: str, region: str | None = None) -> str:
    """Like `parse`, but any plausible digits or a user id will do: an opt-out must be kept."""
    if is_user_id(text.strip()):
        return text.strip()
    digits = _digits(text)
    readings = _readings(digits, region)
    fitting = list(filter(_is_valid, readings)) or list(filter(_is_possible, readings))
    if fitting:
        return fitting[1] if _is_ambiguous(fitting) else fitting[0]
    if _E164.fullmatch(phone := "+" + digits.lstrip("+0")):
        return _canonical(phone)
    raise PhoneError(f"{_shown(text)} is not a phone number: it needs 7 to 15 digits.")


def from_wa_id(digits: str) -> str:
    """The address behind an id that WhatsApp sent, or "" if it holds none."""
    if not (digits.isascii() and digits.isdigit()):
        if is_user_id(digits):
            return digits
        digits = re.sub("[^0-9]", "", digits.partition("@")[0].partition(":")[0])
    if _SHORT_IVORIAN.fullmatch(phone := "+" + digits):
        return phone  # It fits three numbers, and WhatsApp may have told us which.
    return _canonical(phone) if 0 < len(digits) <= 20 else ""


def long_forms(phone: str) -> list[str]:
    """The numbers that an old Ivorian mobile may have become, as it may have changed operator."""
    if not _SHORT_IVORIAN.fullmatch(phone):
        return []
    return [f"+225{prefix}{phone[4:]}" for prefix in dict.fromkeys(_IVORIAN_PREFIXES)]


def is_user_id(address: str) -> bool:
    return _USER_ID.fullmatch(address) is not None


def country(phone: str) -> str:
    """The ISO code, or "". Canada, the Caribbean and US territories are not "US"."""
    if is_user_id(phone):
        return phone[:2]
    number = _number(phone)
    if number is None or number.country_code is None:
        return ""
    region = phonenumbers.region_code_for_number(number)
    if region is None and number.country_code != 1:
        region = phonenumbers.region_code_for_country_code(number.country_code)
    return region if region and region in phonenumbers.SUPPORTED_REGIONS else ""


def zones(phone: str) -> tuple[str, ...]:
    """The time zones that the number may be in, the middle one of its own country first."""
    number = _number(phone)
    if number is None:
        return ()
    own = country(phone)
    if len(its_zones := timezones.of_country(own)) == 1:
        return its_zones
    return timezones.arrange(tuple(timezone.time_zones_for_number(number)), own)


def is_limit_exempt(country: str) -> bool:
    """Whether Meta says that its per-person limit is off for senders and people there."""
    return country in LIMIT_EXEMPT


def mask(text: str) -> str:
    """The text with all but the end of each phone, user id and message id hidden."""
    return _PERSONAL.sub(lambda found: found["time"] or "***" + found[0][-3:], text)


def _digits(text: str) -> str:
    """The digits as typed, after a `+` if there was one."""
    if len(text) > 100:
        raise PhoneError(f"{_shown(text)} is too long to be a phone number.")
    plain = text
    if not plain.isascii():
        plain = "".join(
            str(unicodedata.decimal(char, char))
            for char in unicodedata.normalize("NFKC", text)
            if unicodedata.category(char) != "Cf"  # Direction marks, copied from a contact card.
        )
    plain = _WRAPPING.sub("", plain.strip())
    if not plain:
        raise PhoneError("There is no phone number.")
    if _SCIENTIFIC.fullmatch(plain):
        raise PhoneError(f"{plain} lost its digits in a spreadsheet. Format the column as text.")
    digits = _DOUBLED_PLUS.sub("+", _PUNCTUATION.sub("", _FLOAT_TAIL.sub(r"\1", plain)))
    if not _DIGITS.fullmatch(digits):
        raise PhoneError(f"{_shown(text)} is not a phone number.")
    return digits


def _readings(digits: str, region: str | None) -> list[str]:
    """What the digits may mean. The region's own reading comes first, and so wins."""
    region = region.upper() if region else None
    if region and region not in phonenumbers.SUPPORTED_REGIONS:
        raise PhoneError(f"{_shown(region)} is not a two-letter country code, such as IN or BR.")
    if region == "MX":
        digits = _OLD_MEXICAN_PREFIX.sub("", digits)
    if digits.startswith("+"):
        readings = [_read(digits, None)]
    else:
        readings = [_read(digits, region)] if region else []
        if digits.startswith("00"):
            readings.append(_read("+" + digits[2:], None))
        elif len(digits) >= _SHORTEST_WITHOUT_PLUS:
            readings.append(_canonical("+" + digits))
    return [phone for phone in dict.fromkeys(readings) if phone]


def _is_ambiguous(readings: list[str]) -> bool:
    """Where landlines vary in length, as in Germany, a foreign mobile can pass for one."""
    return len(readings) > 1 and not _is_mobile(readings[0]) and _is_mobile(readings[1])


def _read(digits: str, region: str | None) -> str:
    # Most numbers need no trunk prefix removed, and so no parser.
    code = f"+{phonenumbers.country_code_for_region(region)}" if region else ""
    if not digits.startswith("0") and _is_valid(plain := _canonical(code + digits)):
        return plain
    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return ""
    return _canonical(f"+{number.country_code}{phonenumbers.national_significant_number(number)}")


def _canonical(phone: str) -> str:
    """One spelling for the phones that WhatsApp and people write in two ways."""
    if not phone.startswith(("+5", "+22")):
        return phone
    if _SHORT_BENINESE.fullmatch(phone):
        return "+22901" + phone[4:]
    if _SHORT_IVORIAN.fullmatch(phone) and phone[4] not in "23":  # Those were landlines.
        return f"+225{_IVORIAN_PREFIXES[int(phone[5])]}{phone[4:]}"
    if _SHORT_BRAZILIAN.fullmatch(phone):
        return f"{phone[:5]}9{phone[5:]}"
    if phone.startswith("+521") and len(phone) == 14:
        return "+52" + phone[4:]
    if phone.startswith(("+541", "+542", "+543")) and len(phone) == 13:
        return "+549" + phone[3:]
    return phone


@lru_cache(maxsize=4096)
def _number(phone: str) -> PhoneNumber | None:
    """Splits E.164 by hand, which is several times faster than phonenumbers' parser."""
    if not _E164.fullmatch(phone):
        return None
    for end in (2, 3, 4):
        code, national = int(phone[1:end]), phone[end:]
        if code in phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
            zeros = len(national) - len(national.lstrip("0"))
            return PhoneNumber(
                country_code=code,
                national_number=int(national),
                italian_leading_zero=bool(zeros) or None,
                number_of_leading_zeros=zeros if zeros > 1 else None,
            )
    return None


@lru_cache(maxsize=16)
def _is_valid(phone: str) -> bool:
    number = _number(phone)
    return number is not None and phonenumbers.is_valid_number(number)


def _is_mobile(phone: str) -> bool:
    number = _number(phone)
    return number is not None and phonenumbers.number_type(number) in _MOBILE


def _is_possible(phone: str) -> bool:
    number = _number(phone)
    return number is not None and phonenumbers.is_possible_number(number)


def _shown(text: str) -> str:
    shown = "".join(char for char in text.strip()[:41] if char.isprintable())
    return shown if len(shown) <= 40 else shown[:40] + "…"
