"""What a column's name says that it holds, and which row has the names."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum

from spreadsheets.columns import consent_headers, consent_words
from spreadsheets.columns import vocabulary as known
from spreadsheets.columns.consent_headers import Sense, Topic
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
    MAYBE_CONSENT = "maybe_consent"
    CONSENT_AT = "consent_at"
    CONSENT_SOURCE = "consent_source"
    CONSENT_WORDING = "consent_wording"
    OPT_OUT = "opt_out"
    OPT_OUT_AT = "opt_out_at"
    OPT_OUT_SCOPE = "opt_out_scope"
    UPDATES = "updates_opt_in"
    UPDATES_AT = "updates_opt_in_at"
    LAST_READ = "last_read_at"
    LAST_REPLIED = "last_replied_at"
    LAST_CLICKED = "last_clicked_at"
    LAST_ACTIVE = "last_engaged_at"
    FIELD = "field"
    IGNORE = "ignore"


NAME_PARTS = (Role.FIRST_NAME, Role.MIDDLE_NAME, Role.LAST_NAME)
ENGAGEMENT = (Role.LAST_READ, Role.LAST_REPLIED, Role.LAST_CLICKED, Role.LAST_ACTIVE)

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
        (Role.CONSENT_AT, consent_words.CONSENT_DATE),
        (Role.CONSENT, consent_words.BARE_CONSENT),
    ]
    for phrase in phrases
}


def role(header: str) -> Role:
    """Going by the name alone. `phone_columns` and `consent_columns` also look at the values."""
    if header.startswith(FIELD_PREFIX):
        return Role.FIELD
    words = known.words(header[:200])
    if found := _WHOLE_NAMES.get("".join(words)):
        return found
    if found := _name_role(header, words) or _consent_role(header, words):
        return found
    is_own = all(word in known.PHONE or word in known.OWN or word.isdigit() for word in words)
    return Role.PHONE if is_own and known.runs(words) & known.PHONE else Role.FIELD


def _name_role(header: str, words: list[str]) -> Role | None:
    """A name with more beside it, such as "First Name (Billing)" or "Surname (as on passport)"."""
    bare = "".join(word for word in words if word not in known.WHOSE)
    found = _WHOLE_NAMES.get(bare)
    if found is Role.NAME:
        return found
    if not found and "(" in header:
        bare = "".join(known.words(header[:200].partition("(")[0]))
        found = _WHOLE_NAMES.get(bare)
    # "Last contact" is a date.
    return found if found in NAME_PARTS and bare not in ("first", "last") else None


def _consent_role(header: str, words: list[str]) -> Role | None:
    found = known.runs(words)
    topic, sense = consent_headers.read(header)
    if topic in (Topic.UNRELATED, Topic.OTHER) or found & consent_words.NOT_ANSWER:
        return None
    is_dated = found & consent_words.DATE and words[-1] not in known.WHATSAPP
    if sense is not Sense.AGREES:
        if topic is not Topic.CERTAIN or found & (consent_words.SOURCE | consent_words.WORDING):
            return None
        is_named = found & (consent_words.OPT_OUT | consent_words.CONSENT)
        if is_dated and (is_named or "".join(words) in known.BARE_OPT_OUT):
            return Role.OPT_OUT_AT
        if not is_named:
            return None  # "Stop" needs its values to settle it.
        return Role.OPT_OUT_SCOPE if "scope" in found else Role.OPT_OUT
    if found & consent_words.CONSENT:
        details = {
            Role.CONSENT_AT: consent_words.DATE,
            Role.CONSENT_SOURCE: consent_words.SOURCE,
            Role.CONSENT_WORDING: consent_words.WORDING,
        }
        if detail := next((role for role, hints in details.items() if found & hints), None):
            return detail
    return Role.CONSENT if topic is Topic.CERTAIN else None


def names_country(header: str) -> bool:
    """The person's own, as in "Billing Country". "Country of origin" and "IP country" are not."""
    rest = [w for w in known.words(header[:200]) if w not in known.ADDRESS and not w.isdigit()]
    return "".join(rest) in known.COUNTRY


def names_phone(header: str) -> bool:
    return role(header) is Role.PHONE


def names_status(header: str) -> bool:
    """Such as "Status" or "Member status", where a tool may write "unsubscribed"."""
    return (
        mentions(header, consent_words.STATUS)
        and not mentions(header, consent_words.THINGS)
        and not consent_headers.is_about_something_else(header)
    )


def mentions(header: str, phrases: frozenset[str]) -> bool:
    return not header.startswith(FIELD_PREFIX) and bool(
        known.runs(known.words(header[:200])) & phrases
    )


def is_one_of(header: str, phrases: frozenset[str]) -> bool:
    return "".join(known.words(header[:200])) in phrases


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


def has_phone(cells: Iterable[str]) -> bool:
    return any(map(looks_like_phone, cells))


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
        if has_phone(row.cells):
            # One may be a title with a helpline in it. Two are people.
            phone_rows += 1
            if candidates or phone_rows > 1:
                break
        elif any(
            names_phone(name) and _column_has_phone(top[index + 1 :], column)
            for column, name in enumerate(row.cells)
        ):
            candidates.append(row)
    return max(reversed(candidates), key=_score, default=None)


def _other_header(top: list[Row]) -> Row | None:
    """The best row above the first phone, unless all that is there is a title."""
    above = []
    for row in top[:HEADER_WITHIN]:
        if has_phone(row.cells):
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


def _column_has_phone(rows: list[Row], column: int) -> bool:
    return any(looks_like_phone(row.cells[column]) for row in rows if column < len(row.cells))


def _has_number(row: Row) -> bool:
    return any(re.fullmatch(r"[\d\W]*\d[\W]*", cell[:60]) for cell in row.cells)


def _is_title(row: Row) -> bool:
    return sum(map(bool, row.cells)) == 1 and not (_has_number(row) or has_phone(row.cells))
