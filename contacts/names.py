"""The name to greet someone by."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache

from nameparser import Lexicon, Parser

# The library leaves these out, as some are names elsewhere. In front of a name they are titles.
MORE_TITLES = (
    *("shri", "shree", "shrimati", "sushri", "kum", "ca", "adv", "er", "md", "mohd"),
    *("ibu", "bu", "pak", "bpk", "mbak", "haji", "hj", "dona", "doña", "lic", "ing", "sayın"),
)
_PARTS = ("first_name", "middle_name", "last_name")
_NAMES = ("name", "familiar", "spelling")
_INITIALS = re.compile(r"[A-Z]|(?:\w\.)+\w?")


def given_name(name: str) -> str:
    """Without a title or initials. Someone who has only one name is greeted by it."""
    first, _, rest = name.strip().partition(" ")
    # This runs for every message, and parsing costs a quarter as much as sending one.
    if "," not in rest and _is_plain(first):
        return first
    parsed = _parser().parse(name)
    words = [*filter(None, [parsed.given]), *parsed.middle.split(), *filter(None, [parsed.family])]
    return next((word for word in words if not _INITIALS.fullmatch(word)), parsed.given)


def corrected_parts(
    old_name: str, name: str, old_fields: Mapping[str, str], fields: Mapping[str, str]
) -> dict[str, str]:
    """The fields, such as first_name, that a change of name leaves stale, with their new values.

    One that is changed along with the name stays, as does a nickname that was no part of it.
    """
    if name == old_name:
        return {}
    parts = {key: fields[key] for key in _PARTS if key in fields}
    if name in parts.values():  # From a file with one part only, which says nothing of the others.
        return {}
    stale = [
        key
        for key, part in parts.items()
        if part == old_fields.get(key)
        and _has(old_name.casefold(), part.casefold())
        and not _has(name, part)
    ]
    if not stale:
        return {}
    parsed = _parser().parse(name)
    new = dict(zip(_PARTS, (given_name(name), parsed.middle, parsed.family), strict=True))
    return {key: new[key] for key in stale if new[key]}


def _has(name: str, part: str) -> bool:
    return set(part.replace(",", " ").split()) <= set(name.replace(",", " ").split())


@lru_cache(maxsize=50_000)
def _is_plain(word: str) -> bool:
    # Not `isalpha`, which is false for the vowel signs of Indian scripts.
    if len(word) < 2 or any(unicodedata.category(letter)[0] not in "LM" for letter in word):
        return False
    return all(reading.category in _NAMES for reading in _parser().lexicon.readings_of(word))


@cache
def _parser() -> Parser:
    lexicon = Lexicon.default().remove("md", "mohd", "sushri", "ing")
    return Parser(lexicon=lexicon.add(*MORE_TITLES, kind="salutation"))
