"""Amounts as people write them: `1,25,000`, `Rs. 1500/-`, `1.250,50 €`, `(40.00)`."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_currency_precision, is_currency

_AMOUNT = re.compile(r"(\D{0,12}?)(\d(?:[\d.,' ]{0,30}\d)?|[.,]\d+)(\D{0,12})")
_MARKS = str.maketrans("٬٫’−–", ",.'--")
# Groups of three, or of two above the thousands as in India.
_GROUPED = re.compile(r"((?!0)\d{1,3}([.,' ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_UNGROUPED = re.compile(r"(\d*)(?:[.,](\d+))?")
# Besides the signs that Unicode knows, and codes such as INR.
_CURRENCY_WORDS = frozenset(
    {"rs", "re", "rp", "rm", "r", "s", "tk", "tl", "kr", "zł", "ksh", "dh", "dhs", "sr", "fr"}
    | {"rupees", "dollars", "euros", "reais", "pesos", "रु", "руб", "دإ", "رس", "جم"}
)


def read(text: str) -> Decimal | None:
    """None for anything that is not just an amount, such as `A12` or `2 lakh`."""
    if not (match := _AMOUNT.fullmatch(text.translate(_MARKS))):
        return None
    before, digits, after = match.groups()
    if digits[0] == "." and before[-1:].isalpha():  # The dot of "Rs.1500".
        return read(f"{before} {digits[1:]}{after}")
    unit = re.sub(r"[ ()+./%-]", "", before + after)
    if unit and not _is_currency(unit):
        return None
    # A lone dot is a decimal point, except in a price, which seldom has three decimals.
    is_price = bool(unit) and get_currency_precision(unit.upper()) < 3
    grouped = _GROUPED.fullmatch(digits)
    ungrouped = _UNGROUPED.fullmatch(digits)
    if grouped and (is_price or not (ungrouped and "." in digits)):
        whole, fraction = grouped[1].replace(grouped[2], ""), grouped[3]
    elif ungrouped:
        whole, fraction = ungrouped.groups()
    else:
        return None
    is_negative = "-" in before or "(" in before or after == "-"
    return Decimal(f"{'-' * is_negative}{whole or 0}.{fraction or ''}")


@lru_cache(maxsize=512)
def _is_currency(unit: str) -> bool:
    is_sign = len(unit) <= 3 and unicodedata.category(unit[-1]) == "Sc"  # Also R$ and US$.
    return is_sign or unit.lower() in _CURRENCY_WORDS or is_currency(unit.upper())
