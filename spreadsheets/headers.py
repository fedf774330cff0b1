"""What a column's name says that it holds, and which row has the names."""

import re
from collections.abc import Sequence
from enum import StrEnum

from spreadsheets import vocabulary as known
from spreadsheets.records import Row

# A column that is called `fields.phone` is the field `phone`, whatever that word suggests.
FIELD_PREFIX = "fields."
HEADER_WITHIN = 50

_PHONE = re.compile(r"""(?:[a-z]+:|https://wa\.me/)?[ ='"(\[]*[+＋]?[\d ()\[\]./,'"‐-―−-]+""", re.I)
_SCIENTIFIC = re.compile(r"\+?\d(?:[.,]\d+)?e\+?\d\d", re.I)
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}")


class Role(StrEnum):
    PHONE = "phone"
    CALLING_CODE = "calling_code"
    NAME = "name"
    FIRST_NAME = "first_name"
    MIDDLE_NAME = "middle_name"
    LAST_NAME = "last_name"
    LANGUAGE = "language"
    TIME_ZONE = "time_zone"
    TAGS = "tags"
    CONSENT = "consent"
    CONSENT_AT = "consent_at"
    CONSENT_SOURCE = "consent_source"
    CONSENT_WORDING = "consent_wording"
    OPT_OUT = "opt_out"
    OPT_OUT_AT = "opt_out_at"
    OPT_OUT_SCOPE = "opt_out_scope"
    FIELD = "field"
    IGNORE = "ignore"


_WHOLE_NAMES = {
    phrase: role
    for role, phrases in [
        (Role.CALLING_CODE, known.CALLING_CODE),
        (Role.NAME, known.FULL_NAME | known.NAME),
        (Role.FIRST_NAME, known.FIRST_NAME),
        (Role.MIDDLE_NAME, known.MIDDLE_NAME),
        (Role.LAST_NAME, known.LAST_NAME),
        (Role.LANGUAGE, known.LANGUAGE),
        (Role.TIME_ZONE, known.TIME_ZONE),
        (Role.TAGS, known.TAGS),
        (Role.CONSENT_AT, known.CONSENT_DATE),
        (Role.CONSENT, known.PERMISSION),
    ]
    for phrase in phrases
}


def role(header: str) -> Role:
    """Going by the name alone. `phone_columns` also looks at the values."""
    if header.startswith(FIELD_PREFIX):
        return Role.FIELD
    words = known.words(header[:200])
    if found := _WHOLE_NAMES.get("".join(words)):
        return found
    if found := _consent_role(words):
        return found
    is_own = all(word in known.PHONE or word in known.OWN or word.isdigit() for word in words)
    return Role.PHONE if is_own and _runs(words) & known.PHONE else Role.FIELD


def asks_opt_out(header: str) -> bool:
    """Whether a yes means stop, as it does under "Unsubscribed" and "No consent"."""
    if is_one_of(header, known.BARE_OPT_OUT):
        return True
    words = known.words(header[:200])
    negated = (
        "".join(words[at + 1 : at + 1 + size])
        for at, word in enumerate(words)
        # "Yes/No" only lists the answers.
        if word in known.NOT and not (at and words[at - 1] in known.YES)
        for size in (1, 2, 3)
    )
    return bool(_runs(words) & (known.OPT_OUT | known.REVOKED) or known.CONSENT & set(negated))


def _consent_role(words: list[str]) -> Role | None:
    runs = _runs(words)
    is_other_channel = runs & known.OTHER_CHANNEL and not runs & known.WHATSAPP
    if not runs & (known.CONSENT | known.OPT_OUT) or is_other_channel or runs & known.NOT_ANSWER:
        return None
    if asks_opt_out(" ".join(words)):
        if runs & (known.SOURCE | known.WORDING):
            return None
        if runs & known.DATE:
            return Role.OPT_OUT_AT
        return Role.OPT_OUT_SCOPE if "scope" in runs else Role.OPT_OUT
    details = {
        Role.CONSENT_AT: known.DATE,
        Role.CONSENT_SOURCE: known.SOURCE,
        Role.CONSENT_WORDING: known.WORDING,
    }
    return next((detail for detail, hints in details.items() if runs & hints), Role.CONSENT)


def names_phone(header: str) -> bool:
    return role(header) is Role.PHONE


def names_status(header: str) -> bool:
    """Such as "Status" or "Member status", where a tool may write "unsubscribed"."""
    return mentions(header, known.STATUS) and not mentions(header, known.OTHER_CHANNEL)


def mentions(header: str, phrases: frozenset[str]) -> bool:
    return not header.startswith(FIELD_PREFIX) and bool(_runs(known.words(header[:200])) & phrases)


def is_one_of(header: str, phrases: frozenset[str]) -> bool:
    return "".join(known.words(header[:200])) in phrases


def _runs(words: list[str]) -> set[str]:
    """Each word, and each two or three in a row, as `vocabulary.phrases` spells them."""
    return {"".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words))}


def looks_like_phone(cell: str) -> bool:
    """By its shape alone. A phone that a spreadsheet has rounded counts."""
    if len(cell) > 60:
        return False
    if _SCIENTIFIC.fullmatch(cell):
        return True
    return (
        7 <= sum(map(str.isdigit, cell)) <= 17
        and bool(_PHONE.fullmatch(cell))
        and not _DATE.fullmatch(cell)
    )


def filled_width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def find(top: list[Row]) -> tuple[list[str], int, int]:
    """From a file's first rows: the columns' names, their row (or 0), and the first row of data."""
    header = _named_header(top) or _other_header(top)
    if header:
        body = [row for row in top if row.number > header.number]
        first_row = header.number + 1
    else:
        start = next((index for index, row in enumerate(top) if not _is_title(row)), 0)
        body, first_row = top[start:], top[start].number
    names = header.cells if header else []
    # A column with no name is one that most rows have. A rarer cell is a row that has slipped.
    widths = sorted(len(row.cells) for row in body) or [0]
    width = max(len(names), widths[(len(widths) - 1) // 2] if header else widths[-1])
    return names + [""] * (width - len(names)), header.number if header else 0, first_row


def _named_header(top: list[Row]) -> Row | None:
    """The best row that names a phone column and has phones in that column below it."""
    candidates: list[Row] = []
    phone_rows = 0
    for index, row in enumerate(top[:HEADER_WITHIN]):
        if any(map(looks_like_phone, row.cells)):
            # One may be a title with a helpline in it. Two are people.
            phone_rows += 1
            if candidates or phone_rows > 1:
                break
        elif any(
            names_phone(name) and _has_phones(top[index + 1 :], column)
            for column, name in enumerate(row.cells)
        ):
            candidates.append(row)
    return max(reversed(candidates), key=_score, default=None)


def _other_header(top: list[Row]) -> Row | None:
    """The best row above the first phone, unless all that is there is a title."""
    above = []
    for row in top[:HEADER_WITHIN]:
        if any(map(looks_like_phone, row.cells)):
            break
        above.append(row)
    is_narrow = all(filled_width(row.cells) == 1 for row in top)
    candidates = [
        row
        for row in above
        if _score(row)[0] or ((is_narrow or not _is_title(row)) and not _has_number(row))
    ]
    return max(candidates, key=_score, default=None)


def _score(row: Row) -> tuple[int, int]:
    names = [cell for cell in row.cells if cell]
    return sum(role(name) is not Role.FIELD for name in names), len(names)


def _has_phones(rows: list[Row], column: int) -> bool:
    return any(looks_like_phone(row.cells[column]) for row in rows if column < len(row.cells))


def _has_number(row: Row) -> bool:
    return any(re.fullmatch(r"[\d\W]*\d[\W]*", cell[:60]) for cell in row.cells)


def _is_title(row: Row) -> bool:
    return (
        sum(map(bool, row.cells)) == 1
        and not _has_number(row)
        and not (any(map(looks_like_phone, row.cells)))
    )
