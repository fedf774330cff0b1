"""The country that a cell names."""

import re
from functools import cache, lru_cache

import phonenumbers
from babel import Locale
from babel.core import get_global

from spreadsheets.columns.vocabulary import fold, phrases

_LANGUAGES = "en hi es pt id ar fr de bn mr ta te ur tr it ru nl pl"
# What people write, and the standard lists lack.
_EVERYDAY = {
    "GB": "UK, Great Britain, Britain, England, Scotland, Wales, Northern Ireland, Inglaterra,"
    " United Kingdom of Great Britain and Northern Ireland",
    "US": "United States of America, America, EEUU, EUA, Estados Unidos de América",
    "AE": "UAE, Emirates, Dubai, Abu Dhabi, الإمارات",
    "SA": "KSA, Saudi, Kingdom of Saudi Arabia, السعودية",
    "IN": "Bharat, Republic of India",
    "NL": "Holland",
    "RU": "Russian Federation",
    "TR": "Turkey",
    "CZ": "Czech Republic",
    "CI": "Ivory Coast",
    "CD": "DRC, DR Congo, Democratic Republic of the Congo",
    "KR": "Korea, Republic of Korea, Korea Republic of",
    "HK": "Hong Kong, Hong Kong SAR",
    "MO": "Macau, Macao",
    "MM": "Myanmar, Burma",
    "PS": "Palestine",
    "SZ": "Swaziland",
    "ZA": "RSA",
}
_NOT_GIVEN = phrases("unknown, none, null, not set, not specified, undefined") | {""}


@lru_cache(maxsize=1024)
def is_blank(cell: str) -> bool:
    return cell.upper() in ("N/A", "#N/A") or _key(cell) in _NOT_GIVEN


@lru_cache(maxsize=1024)
def region(cell: str) -> str:
    """`91`, `+91`, `0091`, `IN`, `IND`, `India (+91)` and `भारत` are "IN". Unknown is ""."""
    if match := re.fullmatch(r"\D*0*(\d{1,3})(?:[.,]0)?\D*", cell[:100]):
        found = phonenumbers.region_code_for_country_code(int(match[1]))
    elif (found := _key(cell).upper()) not in phonenumbers.SUPPORTED_REGIONS:
        # As in "United States (US)" and "Tanzania, United Republic of".
        found = _names().get(_key(cell)) or _names().get(_key(re.split("[(,]", cell)[0]), "")
    return found if found in phonenumbers.SUPPORTED_REGIONS else ""


def _key(name: str) -> str:
    return "".join(word for word in fold(name[:100]).split() if word not in ("the", "and"))


@cache
def _names() -> dict[str, str]:
    names = {
        _key(name): code
        for language in reversed(_LANGUAGES.split())
        for code, name in Locale(language).territories.items()
        if code in phonenumbers.SUPPORTED_REGIONS
    }
    aliases = get_global("territory_aliases").items()
    names |= {_key(alias): codes[0] for alias, codes in aliases if len(codes) == 1}
    return names | {
        _key(name): code for code, text in _EVERYDAY.items() for name in text.split(",")
    }
