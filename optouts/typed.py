"""What some text may mean as an address. `contacts.lookup` decides whom a typed one means."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

from django.conf import settings
from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, SUPPORTED_REGIONS, PhoneMetadata

from core.refusals import Refusal, as_refusal
from whatsapp import phones

# Fewer bare digits than this may well be a number without its country code.
SHORTEST_WITH_CODE = 11
CHAT_LINK_OR_ID = re.compile(r"wa\.me/|whatsapp\.(?:com|net)|@c\.us", re.IGNORECASE)


def address(text: str, region: str | None = None) -> str:
    """Any plausible number. Not one with no country: its opt-out would block the wrong person."""
    with as_refusal(phones.PhoneError):
        found = phones.address(text, region := _region_for(text, region))
    typed = digits(text)
    is_national = typed.startswith("0") or len(typed) < SHORTEST_WITH_CODE
    if is_national and not (region or has_country(text)):
        raise Refusal(
            f"{typed} has no country code. Start it with + and the code, or choose a country."
        )
    return found


def phone(text: str, region: str | None = None) -> str:
    """A valid number, which can be sent messages."""
    with as_refusal(phones.PhoneError):
        return phones.parse(text, _region_for(text, region))


def has_country(text: str) -> bool:
    return bool(
        "+" in unicodedata.normalize("NFKC", text)
        or digits(text).startswith("00")
        or CHAT_LINK_OR_ID.search(text)
        or phones.is_user_id(text.strip())
    )


def region(text: str) -> str:
    code = text.strip().upper()
    if code and code not in SUPPORTED_REGIONS:
        raise Refusal(f"“{text[:40]}” is not a two-letter country code, such as IN or BR.")
    return code


def regions(text: str) -> list[str]:
    return sorted({region(code) for code in text.replace(",", " ").split()})


def readings(text: str) -> set[str]:
    """Every address that the text could mean, in any country, so that an index can answer it."""
    try:
        found = {phones.address(text, _region_for(text, None))}
    except phones.PhoneError:
        return set()
    if not has_country(text):
        typed = digits(text)
        # Most countries drop a leading zero. Some, such as Italy and Benin, keep it.
        for national in {typed, typed.lstrip("0")}:
            codes = COUNTRY_CODE_TO_REGION_CODE
            found.update(phones.from_wa_id(f"{code}{national}") for code in codes)
        found.add(phones.from_wa_id(typed))
        for region, prefix in _dialling_prefixes().items():
            if (match := prefix.match(typed)) and match[0].strip("0"):
                with suppress(phones.PhoneError):
                    found.add(phones.address(text, region))
    return found - {""}


def digits(text: str) -> str:
    return "".join(str(unicodedata.decimal(character, "")) for character in text)


def _region_for(text: str, region: str | None) -> str | None:
    """The digits in a chat link or id start with their country's code, though they have no +."""
    return None if CHAT_LINK_OR_ID.search(text) else region or settings.DEFAULT_REGION


@cache
def _dialling_prefixes() -> dict[str, re.Pattern[str]]:
    """What people dial ahead of a number at home: 8 in Russia, a carrier's code in Brazil."""
    found = {"MX": re.compile("0(?:1|4[45])")}  # No longer dialled, but still in address books.
    for region, *_ in COUNTRY_CODE_TO_REGION_CODE.values():
        country = PhoneMetadata.metadata_for_region(region)
        if country and country.national_prefix_for_parsing:
            found[region] = re.compile(country.national_prefix_for_parsing)
    return found
