"""What is left of a message once case, accents, punctuation, width and emoji are set aside."""

import re
import unicodedata
from functools import lru_cache

from whatsapp.values import UNSTORABLE

APOSTROPHES = "'’‘`´ʼ"
# Letters that people type one for the other.
VARIANTS = {"ة": "ه", "ى": "ي", "ی": "ي", "ک": "ك", "ँ": "ं", "ı": "i"}
TATWEEL, NUKTA = "\u0640", "\u093c"
KEYCAP = re.compile("[0-9]\ufe0f?\u20e3")  # An emoji that starts with a digit.


def words(text: str) -> list[str]:
    return "".join(map(_plain, KEYCAP.sub(" ", text))).split()


def storable(text: str) -> str:
    """Without what no database takes."""
    return UNSTORABLE.sub("", text)


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    if character in APOSTROPHES:
        return ""
    if character in "™℠ℹ":  # Emoji that would decompose into letters.
        return " "
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(_part(VARIANTS.get(part, part)) for part in parts)


def _part(part: str) -> str:
    category = unicodedata.category(part)
    if part in (TATWEEL, NUKTA) or category == "Cf":
        return ""
    if category == "Nd":
        return str(unicodedata.digit(part))
    if category.startswith("M"):
        # In the scripts of South and South-East Asia a mark is a vowel, not an accent.
        return part if "\u0900" <= part <= "\u0eff" else ""
    return part if category[0] in "LN" else " "
