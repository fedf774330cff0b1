"""A number as a spreadsheet shows it under a format code, such as `0%` or `[$₹-4009]#,##0.00`."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

LONGEST_CODE = 255  # Excel's own limit.

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>]=?|=|<>)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
# Text, fractions and dates; and 9.19E+11, which would lose a phone's digits.
_LEFT_PLAIN = frozenset("@/EeDdMmYyHhSs")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    """One of the parts between semicolons."""

    tokens: list[str]
    condition: tuple[str, float] | None


def plain(number: float) -> str:
    # A workbook holds every number as a float, phones too.
    return f"{number:.15g}"


@lru_cache(maxsize=4096)
def shown(number: float, code: str) -> str:
    sections = _sections(code[:LONGEST_CODE])
    section = _section_for(number, sections)
    if _LEFT_PLAIN.intersection(section.tokens) or not abs(number) < 1e100:
        return plain(number)
    text = " ".join(_fill(section.tokens, abs(number)).split())
    # The second section spells its own sign, as in (1,200).
    is_signed = number < 0 and (section is sections[0] or any(s.condition for s in sections))
    return ("-" if is_signed and text else "") + text or plain(number)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    conditions = (next(filter(None, map(_CONDITION.fullmatch, part)), None) for part in parts)
    return [
        _Section(part, (match[1], float(match[2])) if match else None)
        for part, match in zip(parts, conditions, strict=True)
    ]


def _section_for(number: float, sections: list[_Section]) -> _Section:
    if not sections[0].condition:
        index = 1 if number < 0 else 2 if number == 0 else 0
        return sections[index if index < len(sections) else 0]
    for section in sections:
        if not section.condition or _COMPARE[section.condition[0]](number, section.condition[1]):
            return section
    return _Section([], None)


def _fill(tokens: list[str], number: float) -> str:
    texts = [plain(number) if token.lower() == "general" else _literal(token) for token in tokens]
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(texts)
    point = next((i for i in range(max(places[0] - 1, 0), len(tokens)) if tokens[i] == "."), None)
    whole = [index for index in places if point is None or index < point]
    decimals = places[len(whole) :]
    # A comma between digits groups thousands. One after them divides by a thousand.
    commas = [index for index, token in enumerate(tokens) if token == "," and index > places[0]]
    scale = 2 * tokens.count("%") - 3 * sum(index > places[-1] for index in commas)
    rounded = _ROUNDING.quantize(
        Decimal(plain(number)).scaleb(scale), Decimal(1).scaleb(-len(decimals))
    )
    before, _, after = f"{rounded:f}".partition(".")
    before = before.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole))
    after = after.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimals), "0")

    for index in places + commas:
        texts[index] = ""
    for index, digit in zip(decimals, after, strict=False):
        texts[index] = digit
    if any(index < places[-1] for index in commas):
        before = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", before)
    else:
        for index in reversed(whole[1:]):
            before, texts[index] = before[:-1], before[-1:]
    if point is not None and not after:
        texts[point] = ""
    first = whole[0] if whole else point or 0
    texts[first] = before + texts[first]
    return "".join(texts)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    # Anything else is a colour, a condition or padding.
    return {'"': token[1:-1], "\\": token[1]}.get(token[0], "")
