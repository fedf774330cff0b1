"""The text of one cell: tidying it, keeping it from becoming a formula, and lists inside it."""

import re
import unicodedata
from collections.abc import Iterable

# The apostrophe also goes after a semicolon, tab or line break, since a spreadsheet that is set
# to another separator starts a new cell there.
_SIGNS = r"=+\-@＝＋－＠"
_RISK = re.compile(rf"^(?=[' ]*[{_SIGNS}\t\r])|(?<=[;\t\r\n])(?=[' ]*[{_SIGNS}])")
_GUARD = re.compile(rf"^'(?=[' ]*[{_SIGNS}\t\r])|(?<=[;\t\r\n])'(?=[' ]*[{_SIGNS}])")
# People also type one to keep 00123 as text. In 'a quotation' and Dutch 't Hart, it belongs.
_TEXT_MARK = re.compile(r"'(?![ts][ -])(?:(?=')|(?=\S)(?!.*'\Z))", re.DOTALL)

# Terminal colours, control characters, and what no database or workbook can hold.
_JUNK = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
)
_ODD_SPACE = re.compile("[\u00a0\u2007\u202f]")
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
_EDGES = re.compile(rf"^[\s{_INVISIBLE}]+|(?<![\s{_INVISIBLE}])[\s{_INVISIBLE}]+$")

_ITEM = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*(?=[,;|\n]|$)|([^,;|\n]+))')
_NEEDS_QUOTES = re.compile(r'[,;|\n"]|:::')


def tidy(text: str) -> str:
    """The text without padding or control characters, and with one spelling of each accent."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = _ODD_SPACE.sub(" ", _JUNK.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", _EDGES.sub("", text))


def guard(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could start a formula. `unguard` undoes it."""
    guarded = _RISK.sub("'", text)
    return "'" + guarded if _TEXT_MARK.match(text) and not _RISK.match(text) else guarded


def unguard(text: str) -> str:
    if "'" not in text:
        return text
    is_marked = _TEXT_MARK.match(text) and not _GUARD.match(text)
    return _GUARD.sub("", text)[1 if is_marked else 0 :]


def join_list(items: Iterable[str]) -> str:
    return ", ".join(
        '"' + item.replace('"', '""') + '"' if _NEEDS_QUOTES.search(item) else item
        for item in items
    )


def split_list(text: str) -> list[str]:
    """The items between commas, semicolons, bars or Google's `:::`. Quotes keep one whole."""
    items: list[str] = []
    for quoted, bare in _ITEM.findall(text):
        items += [quoted.replace('""', '"')] if quoted else bare.split(":::")
    return [item.strip() for item in items if item.strip()]


def letter(index: int) -> str:
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)
