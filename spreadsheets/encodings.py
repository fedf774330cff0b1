"""Which encoding a text file is in."""

import codecs
import re
from itertools import islice
from typing import IO

import charset_normalizer

from spreadsheets.limits import MAX_LINE, Unreadable

# What spreadsheets save in our languages, the commonest first, since that one wins a tie.
USUAL = ["cp1252", "cp1256", "cp1251", "mac_roman"]
OTHERS = ["cp1252", "cp932", "gb18030", "cp949"]

_WORD = re.compile(r"[^\0-@\[-`{-\x7f’\xa0،]+")
_LOWER, _UPPER = "a-zß-öø-ÿœ", "A-ZÀ-ÖØ-ÞŒß"
_NATURAL = re.compile(
    rf"(?!.*[^\0-\x7f]{{3}})(?:(?:[{_UPPER}]?[{_LOWER}]+)|[{_UPPER}]+)[ºª°]?"
    r"|[\u0621-\u064a]{2,}|[А-ЯЁ]?[а-яё]{2,}|[–—£€°]"
)

# Stands for bytes that are not text in the file's encoding. No decoder gives it otherwise.
DAMAGE = "\udcff"
MARK_DAMAGE = "spreadsheets.mark-damage"


def _mark_damage(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return DAMAGE, error.end


codecs.register_error(MARK_DAMAGE, _mark_damage)


def detect(file: IO[bytes]) -> str:
    file.seek(0)
    start = file.read(4096)
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf_32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    if start.startswith(codecs.BOM_UTF8):
        return "utf_8"
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 8:
        return "utf_16_be" if even > odd else "utf_16_le"

    # The first accent may be a million rows down, and only such lines say anything.
    file.seek(0)
    lines = iter(lambda: file.readline(MAX_LINE), b"")
    telling = list(islice((line[:4096] for line in lines if not line.isascii()), 200))
    sample = b"".join(telling)
    as_utf8 = sample.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if damaged * 2 <= sum(not letter.isascii() for letter in as_utf8):
        return "utf_8"
    # A few names are too little for the library's statistics, which then go wrong for "JOSÉ".
    best = max(USUAL, key=lambda name: _naturalness(sample.decode(name, errors="replace")))
    if _naturalness(sample.decode(best, errors="replace")) >= 0.75:
        return best
    match = charset_normalizer.from_bytes(sample, cp_isolation=OTHERS).best()
    return match.encoding if match else best


def _naturalness(text: str) -> float:
    """The share of the words with accents or other scripts that could be real words."""
    words = [word for word in _WORD.findall(text) if not word.isascii()]
    return sum(bool(_NATURAL.fullmatch(word[:50])) for word in words) / max(len(words), 1)


def named(name: str) -> str:
    try:
        b"\n\0\0\0".decode(name, errors="ignore")
    except (LookupError, ValueError):
        raise Unreadable(f"“{name}” is not an encoding. Try utf-8 or cp1252.") from None
    return name
