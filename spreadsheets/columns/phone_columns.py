"""Which columns hold the phone, and what a row says there. Judging the number is for the caller."""

import re
from collections.abc import Sequence

import phonenumbers
from phonenumbers import PhoneNumberType

from spreadsheets import countries
from spreadsheets.cells import letter, tidy
from spreadsheets.columns import headers
from spreadsheets.columns import vocabulary as known
from spreadsheets.columns.headers import Role, looks_like_phone
from spreadsheets.limits import BadFile
from spreadsheets.records import Row

_CALLING_CODES = set(map(str, phonenumbers.COUNTRY_CODE_TO_REGION_CODE))
_DIGIT = re.compile(r"\d")
_FORMULA = re.compile(r'="(.*)"')
_WHOLE_FLOAT = re.compile(r"(\+?\d{7,})[.,]0{1,2}")
_SCIENTIFIC = re.compile(r"(\d)[.,](\d+)[Ee]\+?(\d\d)")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{2,3})+")


class PhoneColumns:
    def __init__(
        self,
        header: Sequence[str],
        phones: Sequence[int],
        calling_code: int | None,
        ignored: Sequence[int] = (),
    ) -> None:
        self.header, self.phones, self.calling_code = header, tuple(phones), calling_code
        self._whatsapp = [i for i in phones if headers.mentions(header[i], known.WHATSAPP)]
        self._mobile = [i for i in phones if headers.mentions(header[i], known.MOBILE)]
        # A shipping address may be someone else's, so it speaks first only for a shipping phone.
        ships = [headers.mentions(name, known.SHIPPING) for name in header]
        self._countries = sorted(
            (
                i
                for i, name in enumerate(header)
                if headers.names_country(name) and i not in ignored
            ),
            key=lambda index: ships[index] != all(ships[i] for i in phones),
        )
        if calling_code is not None:
            self._countries.insert(0, calling_code)

    def typed(self, cells: Sequence[str]) -> list[str]:
        """What the row has in these columns, without what spreadsheets add to a number.

        A number under "WhatsApp" makes any other beside the point.
        """
        columns = [index for index in self._whatsapp if _DIGIT.search(cells[index])] or self.phones
        return _numbers(cells, columns)

    def without_landlines(self, cells: Sequence[str], default: str | None) -> list[str]:
        """As `typed`, but of several numbers only those most likely to be a mobile."""
        typed = self.typed(cells)
        if len(typed) < 2:
            return typed
        called_mobile, ranks = _numbers(cells, self._mobile), {}
        for text in typed:
            try:
                number = phonenumbers.parse(text, self.region(cells, default, text))
                kind = phonenumbers.number_type(number)
            except (phonenumbers.NumberParseException, BadFile):
                kind = PhoneNumberType.UNKNOWN
            # In some countries, such as the US, only the header can tell.
            may_be = kind == PhoneNumberType.FIXED_LINE_OR_MOBILE
            ranks[text] = (
                2 if kind == PhoneNumberType.MOBILE else may_be * (1 + (text in called_mobile))
            )
        return [text for text in typed if ranks[text] == max(ranks.values())]

    def whose_country(self, cells: Sequence[str], number: str) -> str:
        """A sentence for a number that is not valid, if the row's own country decided that."""
        column = None if "+" in number else self._country_column(cells)
        if column is None or not countries.region(cells[column]):
            return ""
        return f"The row has “{cells[column][:40]}” in {label(self.header, column)}."

    def _country_column(self, cells: Sequence[str]) -> int | None:
        """The column in which this row gives its own country."""
        return next((i for i in self._countries if not countries.is_blank(cells[i])), None)

    def region(self, cells: Sequence[str], default: str | None, number: str = "") -> str | None:
        """The country of a number with no country code. Raises `BadFile` if it is unknown."""
        if "+" in number or (column := self._country_column(cells)) is None:
            return default
        if (found := countries.region(cells[column])) or number.startswith("00"):
            return found or default
        raise BadFile(
            f"“{cells[column][:40]}” in {label(self.header, column)} is not a country or its code."
            " Write it like India, IN or +91, or start the number with + and its code."
        )


def find(
    header: Sequence[str], sample: Sequence[Row], chosen: str = "", region: str | None = None
) -> PhoneColumns:
    """Several columns are given only if they seldom disagree, as in an address book.

    Raises `BadFile` rather than guess. `chosen` settles it, with a column's name or letter.
    """
    phones = [index_of(header, chosen)] if chosen else candidates(header, sample)
    if not phones:
        names = ", ".join(label(header, index) for index in range(min(len(header), 20)))
        raise BadFile(
            f"No column is clearly the phone number. The columns are {names}."
            " Call the right one “phone”, or choose it (--phone-column)."
        )
    found = PhoneColumns(header, phones, calling_code_column(header, sample))
    clashes = [row for row in sample if _disagree(found.without_landlines(row.cells, region))]
    if clashes and len(clashes) * 2 >= len(sample):
        row = clashes[0]
        names = " and ".join(label(header, i) for i in phones if row.cells[i])
        raise BadFile(
            f"There is more than one phone column: row {row.number} has different numbers in"
            f" {names}. Choose the one to use (--phone-column), or delete the others."
        )
    return found


def candidates(header: Sequence[str], sample: Sequence[Row]) -> list[int]:
    """The columns that may be the phone, by the strongest evidence that the file has."""
    columns = range(len(header))
    values = [[row.cells[index] for row in sample if row.cells[index]] for index in columns]
    some = {index for index in columns if headers.has_phone(values[index])}
    named = [index for index in columns if headers.names_phone(header[index])]
    if some.intersection(named):
        return [index for index in named if index in some or not values[index]]
    mostly = [
        index
        for index in sorted(some)
        if sum(map(looks_like_phone, values[index])) * 2 >= len(values[index])
        and not headers.mentions(header[index], known.NOT_PHONE)
        and not header[index].startswith(headers.FIELD_PREFIX)
    ]
    return (
        named
        or [index for index in mostly if headers.mentions(header[index], known.PHONE)]
        or [index for index in mostly if _says_number(header[index])]
        or [index for index in mostly if any(value.startswith("+") for value in values[index])]
        or [index for index in mostly if not header[index] or sum(map(bool, values)) == 1]
    )


def calling_code_column(header: Sequence[str], sample: Sequence[Row]) -> int | None:
    """The column that says so, or a vaguer one that holds nothing but codes such as +91."""
    for index, name in enumerate(header):
        if headers.role(name) is Role.CALLING_CODE:
            return index
    for index, name in enumerate(header):
        values = {row.cells[index] for row in sample} - {""}
        if not values or not all(value.removeprefix("+") in _CALLING_CODES for value in values):
            continue
        has_plus = all(value.startswith("+") for value in values)
        if name:
            fits = headers.is_one_of(
                name, known.COUNTRY | known.CODE if has_plus else known.COUNTRY
            )
        else:
            after = [cell for row in sample for cell in row.cells[index + 1 : index + 2]]
            fits = has_plus or (values != {"1"} and headers.has_phone(after))
        if fits:
            return index
    return None


def index_of(header: Sequence[str], chosen: str) -> int:
    """The column with this name, or else this letter or number."""
    columns = range(len(header))
    for spellings in (
        [tidy(name).casefold() for name in header],
        [letter(index).casefold() for index in columns],
        [str(index + 1) for index in columns],
    ):
        if tidy(chosen).casefold() in spellings:
            return spellings.index(tidy(chosen).casefold())
    names = ", ".join(label(header, index) for index in columns[:20])
    raise BadFile(f"There is no column “{chosen}”. The columns are {names}.")


def label(header: Sequence[str], index: int) -> str:
    return f"“{tidy(header[index])[:60]}”" if header[index] else f"column {letter(index)}"


def _says_number(name: str) -> bool:
    words = set(known.words(name))
    return bool(words) and words <= known.NUMBER and "id" not in words


def _numbers(cells: Sequence[str], columns: Sequence[int]) -> list[str]:
    # Google's address book puts ":::" between a person's numbers of one type.
    listed = (text.strip() for index in columns for text in cells[index].split(":::"))
    return [_bare(text) for text in listed if text]


def _disagree(typed: Sequence[str]) -> bool:
    # The end of a number is the same with or without its country code.
    return len({re.sub(r"\D", "", text)[-7:] for text in typed} - {""}) > 1


def _bare(cell: str) -> str:
    if cell[-1:].isdigit() and "," not in cell and "." not in cell:
        return cell
    if match := _FORMULA.fullmatch(cell) or _WHOLE_FLOAT.fullmatch(cell):
        return match[1]
    # 9.19000000001E+11 has kept every digit, unlike 9.19E+11.
    if (match := _SCIENTIFIC.fullmatch(cell)) and len(match[2]) == int(match[3]):
        return match[1] + match[2]
    return cell.replace(",", "") if _GROUPED.fullmatch(cell) else cell
