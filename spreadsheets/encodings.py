"""Which encoding a text file is in."""

import math
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes

from spreadsheets.limits import BadFile

# The first wins a tie. On a few names, Mac Roman would take Western files and cp932 Arabic ones.
LIKELY = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"),
    *("cp1252", "cp1256", "cp1251"),
]
# Bytes are seldom valid UTF-8 by chance, however odd the names in them look.
HEAD_START = {"utf_8": 1.5}
SAMPLE_BYTES = 2048

# Those that a page offers.
NAMES = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "cp1252": "Western European (Windows)",
    "mac_roman": "Western European (Mac)",
    "cp1256": "Arabic (Windows)",
    "cp1250": "Central European (Windows)",
    "gb18030": "Chinese (Simplified)",
    "cp1251": "Cyrillic (Windows)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows)",
    "cp1254": "Turkish (Windows)",
}


def detect(file: IO[bytes]) -> str:
    # With no threshold there is always a match, since any bytes are valid cp1256.
    matches = from_bytes(_sample(file), cp_isolation=LIKELY, threshold=math.inf)
    # Not `best()`, which breaks ties by letter frequencies: names are too short for those.
    return min(matches, key=_doubt).encoding


def _doubt(match: CharsetMatch) -> tuple[float, int]:
    return match.chaos - HEAD_START.get(match.encoding, 0), LIKELY.index(match.encoding)


def _sample(file: IO[bytes]) -> bytes:
    """The first pieces that are more than plain ASCII, which may be a million rows down."""
    file.seek(0)
    sample = bytearray()
    while piece := file.read(64):
        if not piece.isascii() or 0 in piece:
            sample += piece
        if len(sample) >= SAMPLE_BYTES and piece[-2:].isascii():  # Not in the middle of a letter.
            break
    return bytes(sample)


def named(name: str) -> str:
    try:
        b"\n\0\0\0".decode(name, errors="ignore")
    except (LookupError, ValueError):
        raise BadFile(f"“{name}” is not an encoding. Try utf-8 or cp1252.") from None
    return name
