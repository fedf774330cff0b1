"""Turns a phone's address book (vCard 2.1, 3.0 or 4.0) into CSV, with a row for each card."""

import codecs
import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import phonenumbers
from vobject.base import ContentLine, VObjectError, getLogicalLines, textLineToContentLine
from vobject.icalendar import stringToTextValues

from spreadsheets import limits
from spreadsheets.cells import join_list

HEADER = ["Name", "Phone", "Email", "Company", "Tags"]
START = re.compile(r"\s*BEGIN:VCARD", re.IGNORECASE)
LONGEST_LINE = 10_000
MOST_OF_A_KIND = 50
MOST_NAMED = 10

# Photos and the rest are never parsed, so nothing in them can spoil a card.
_WANTED = re.compile(r"(?:[\w-]+\.)?(?:FN|N|TEL|EMAIL|ORG|CATEGORIES|X-ABLABEL)[;:]", re.IGNORECASE)
_MOBILE = re.compile(r"cell|mobil|m[oó]vil|iphone|whatsapp", re.IGNORECASE)


class Merit(NamedTuple):
    """What speaks for one of a card's numbers, the weightiest first."""

    has_whatsapp: bool
    may_be_mobile: bool
    is_called_mobile: bool
    is_preferred: bool


@dataclass
class Card:
    lines: defaultdict[str, list[ContentLine]] = field(default_factory=lambda: defaultdict(list))
    is_damaged: bool = False

    def parts(self, name: str, separator: str = ";") -> list[str]:
        lines = self.lines[name]
        return list(stringToTextValues(lines[0].value, listSeparator=separator)) if lines else []

    def rows(self, every_mobile: bool) -> list[list[str]]:
        family, given, middle, *_ = [*self.parts("N"), "", "", ""]
        name = ";".join(self.parts("FN")).strip() or " ".join(f"{given} {middle} {family}".split())
        phones = sorted(filter(_number, self.lines["TEL"]), key=self._merit, reverse=True)
        others = filter(self._is_mobile, phones[1:]) if every_mobile else []
        numbers = dict.fromkeys(map(_number, [*phones[:1], *others]))
        email, company = (next(iter(self.parts(kind)), "") for kind in ("EMAIL", "ORG"))
        tags = join_list(self.parts("CATEGORIES", ","))
        return [[name, number, email, company, tags] for number in numbers or [""]]

    def _is_mobile(self, phone: ContentLine) -> bool:
        merit = self._merit(phone)
        return merit.has_whatsapp or merit.may_be_mobile

    def _merit(self, phone: ContentLine) -> Merit:
        labels = [line.value for line in self.lines["X-ABLABEL"] if line.group == phone.group]
        kinds = " ".join([*phone.singletonparams, *phone.params.get("TYPE", []), *labels]).lower()
        return Merit(
            has_whatsapp="WAID" in phone.params or "whatsapp" in kinds,
            may_be_mobile="fax" not in kinds and not _is_landline(_number(phone)),
            is_called_mobile=bool(_MOBILE.search(kinds)),
            is_preferred="pref" in kinds or phone.params.get("PREF") == ["1"],
        )


def flatten(text: IO[str], flat: IO[bytes], every_mobile: bool, size: int) -> list[str]:
    """Write CSV with no header, so that a row's number is its card's. Returns notes."""
    writer = csv.writer(codecs.getwriter("utf_8")(flat, "surrogateescape"))
    damaged = []
    for number, card in enumerate(_cards(text), 1):
        limits.check_shape(number, 0)
        writer.writerows(card.rows(every_mobile))
        limits.check_expanded(flat.tell(), size)
        if card.is_damaged:
            damaged.append(str(number))
    named = ", ".join(damaged[:MOST_NAMED]) + (" and more" if damaged[MOST_NAMED:] else "")
    return [f"Damaged cards are read as far as they can be: card {named}."] if damaged else []


def _cards(text: IO[str]) -> Iterator[Card]:
    """Line by line, since the library's own reader gives up on a file at its first fault."""
    card = None
    for line, _ in getLogicalLines(text):
        # Files that were joined together may have both marks on one line.
        mark = line.strip().upper() if len(line) < 30 else ""
        if card and mark.startswith("END:VCARD"):
            yield card
            card = None
        if mark.endswith("BEGIN:VCARD"):
            if card:
                yield Card(card.lines, is_damaged=True)
            card = Card()
        elif _WANTED.match(line):
            card = card or Card(is_damaged=True)
            try:
                parsed = textLineToContentLine(line[:LONGEST_LINE].rstrip().rstrip("\\"))
                if len(card.lines[parsed.name]) < MOST_OF_A_KIND:
                    card.lines[parsed.name].append(parsed)
            except (VObjectError, ValueError, LookupError, TypeError):
                card.is_damaged = True
    if card:
        yield Card(card.lines, is_damaged=True)


def _number(phone: ContentLine) -> str:
    """Version 4.0 writes `tel:+91-90000-00001;ext=2`."""
    return re.sub(r"^tel:|\\?[;,].*", "", phone.value.strip(), flags=re.IGNORECASE)


def _is_landline(number: str) -> bool:
    """Phones label every new number "mobile", so the number itself is asked first."""
    try:
        kind = phonenumbers.number_type(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False
    return kind == phonenumbers.PhoneNumberType.FIXED_LINE
