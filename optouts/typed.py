"""Addresses as staff type them and files hold them."""

import unicodedata
from contextlib import suppress

from django.conf import settings
from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, SUPPORTED_REGIONS

from optouts.common.refusals import Refusal
from whatsapp import phones

# Fewer bare digits than this may well be a number without its country code.
SHORTEST_WITH_CODE = 11


def address(text: str, region: str | None = None) -> str:
    """Any plausible number. Not one with no country: its opt-out would block the wrong person."""
    region = region or settings.DEFAULT_REGION
    try:
        found = phones.address(text, region)
    except phones.PhoneError as error:
        raise Refusal(str(error)) from None
    typed = digits(text)
    has_code = "+" in unicodedata.normalize("NFKC", text) or typed.startswith("00")
    is_national = typed.startswith("0") or len(typed) < SHORTEST_WITH_CODE
    if is_national and not (region or has_code or phones.is_user_id(found)):
        raise Refusal(
            f"{typed} has no country code. Start it with + and the code, or choose a country."
        )
    return found


def region(text: str) -> str:
    code = text.strip().upper()
    if code and code not in SUPPORTED_REGIONS:
        raise Refusal(f"“{text[:40]}” is not a two-letter country code, such as IN or BR.")
    return code


def regions(text: str) -> list[str]:
    return sorted({region(code) for code in text.replace(",", " ").split()})


def readings(text: str) -> set[str]:
    """Every address that a search could mean, so that an index can answer it."""
    found = set()
    with suppress(phones.PhoneError):
        found.add(phones.address(text, settings.DEFAULT_REGION))
        found.add(phones.address(text))
        if "+" not in text and (national := digits(text).lstrip("0")):
            codes = COUNTRY_CODE_TO_REGION_CODE
            found.update(phones.from_wa_id(f"{code}{national}") for code in codes)
    return found - {""}


def digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character, "")) for character in text)
