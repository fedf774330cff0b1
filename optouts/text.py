"""What is left of a message once case, accents, punctuation, width and emoji are set aside."""

import re
import unicodedata
from functools import lru_cache

APOSTROPHES = "'’‘`´ʼ"
# Letters that people type one for the other.
VARIANTS = {"ة": "ه", "ہ": "ه", "ھ": "ه", "ى": "ي", "ی": "ي", "ک": "ك", "ँ": "ं", "ı": "i"}
TATWEEL, NUKTA = "\u0640", "\u093c"
KEYCAP = re.compile("[0-9]\ufe0f?\u20e3")  # An emoji that starts with a digit.
DRAWN_OUT = re.compile(r"(\w)\1{2,}")
# Thai, Lao, Myanmar, Khmer, Korean, Japanese and Chinese.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)
# Without the skin tones, which change no meaning.
EMOJI = re.compile("([\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff])")


def words(text: str) -> list[str]:
    return "".join(map(_plain, KEYCAP.sub(" ", text))).split()


def tokens(text: str) -> list[str]:
    """The words. Where a script does not show their ends, each character counts as one."""
    return UNSPACED.sub(r" \g<0> ", " ".join(words(text))).split()


def tokens_and_emoji(text: str) -> list[str]:
    pieces = enumerate(EMOJI.split(text))
    return [token for odd, piece in pieces for token in ([piece] if odd % 2 else tokens(piece))]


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
