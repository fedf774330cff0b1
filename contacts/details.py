"""What a file or the API says about one person, checked and in the form that we store."""

import re
import unicodedata
import zoneinfo
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, lru_cache

from django.conf.locale import LANG_INFO

from contacts import limits, tagging
from core.refusals import Refusal
from optouts.ledger import LONGEST_TEXT
from optouts.models import Scope
from spreadsheets.cells import tidy
from spreadsheets.columns.vocabulary import fold
from whatsapp import phones

LONGEST_NAME = 255
LONGEST_KEY = 100
# What one cell of a workbook holds, less room for the apostrophes that an export may add.
LONGEST_VALUE = 20_000

_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{2}|\d{3}))?", re.IGNORECASE)
_CAMEL = re.compile(r"(?<=[a-z][a-z])(?=[A-Z])")
_LANGUAGE_NAMES = {"bahasa": "id", "portugues": "pt", "inglês": "en", "inglés": "en"}


@dataclass(frozen=True)
class OptIn:
    origin: str  # Where they agreed.
    wording: str = ""
    at: datetime | None = None

    def __post_init__(self) -> None:
        if max(len(self.origin), len(self.wording)) > LONGEST_TEXT:
            raise Refusal(
                f"An opt-in's source or wording has more than {LONGEST_TEXT:,} characters."
            )


@dataclass(frozen=True)
class OptOut:
    scope: Scope = Scope.ALL
    at: datetime | None = None


@dataclass(frozen=True)
class Updates:
    """What someone said about updates. With no opt-in here, no other row gives them one."""

    opt_in: OptIn | None = None
    withdraws: bool = False

    def then(self, later: "Updates") -> "Updates":
        if self.opt_in and later.opt_in:
            return later
        return Updates(withdraws=self.withdraws or later.withdraws)


NO_UPDATES, UNSURE_OF_UPDATES = Updates(withdraws=True), Updates()


@dataclass
class Details:
    """Whatever is blank here leaves the contact's own value alone."""

    phone: str
    name: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    language: str = ""
    time_zone: str = ""
    # These two are about an opt-in to all messages. One to `updates` stands apart from it.
    opt_in: OptIn | None = None
    withdraws: bool = False
    # What they said is in doubt, so no other row of the same file opts them in.
    unsure: bool = False
    opt_out: OptOut | None = None
    updates: Updates | None = None
    # When they last read, replied and so on, under the names of the contact's columns.
    engagement: dict[str, datetime] | None = None
    # The number's country and time zones. Slow to look up, so done before any transaction.
    place: tuple[str, str] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.place = phones.country(self.phone), " ".join(phones.zones(self.phone))

    @property
    def declines(self) -> bool:
        return self.withdraws or self.unsure or (self.opt_out is not None and self.opt_in is None)

    @property
    def declines_updates(self) -> bool:
        return self.updates is not None and self.updates.opt_in is None

    def refusals(self) -> list["Details"]:
        """What counts even if the person cannot be saved."""
        updates = NO_UPDATES if self.updates == NO_UPDATES else None
        if not (self.withdraws or self.opt_out or updates):
            return []
        return [
            Details(self.phone, withdraws=self.withdraws, opt_out=self.opt_out, updates=updates)
        ]

    def then(self, later: "Details") -> "Details":
        """Two accounts of one person. The later values win, but a no beats a yes either way."""
        opt_outs = [opt_out for opt_out in (later.opt_out, self.opt_out) if opt_out]
        first, last = self.updates, later.updates
        return replace(
            self,
            name=later.name or self.name,
            fields=self.fields | later.fields,
            tags=tuple(dict.fromkeys(self.tags + later.tags)),
            language=later.language or self.language,
            time_zone=later.time_zone or self.time_zone,
            opt_in=None if self.declines or later.declines else later.opt_in or self.opt_in,
            withdraws=self.withdraws or later.withdraws,
            unsure=self.unsure or later.unsure,
            opt_out=max(opt_outs, key=lambda opt_out: opt_out.scope == Scope.ALL, default=None),
            updates=first.then(last) if first and last else first or last,
            engagement=latest(
                dated for one in (self, later) for dated in (one.engagement or {}).items()
            ),
        )


def latest(dates: Iterable[tuple[str, datetime]]) -> dict[str, datetime]:
    return dict(sorted(dates))


def clean_name(text: str) -> str:
    name = tidy(text)
    if len(name) > LONGEST_NAME:
        raise Refusal(f"The name has more than {LONGEST_NAME} characters.")
    return name


def clean_fields(values: Mapping[str, str]) -> dict[str, str]:
    """For values under names as people type them. Blank ones are left out."""
    if len(values) > limits.MOST_FIELDS:
        limits.check_fields(values)
    fields = {}
    for name, value in values.items():
        if not (key := field_key(name)):
            raise Refusal(f"“{tidy(name)[:40]}” cannot name a field: it has no letter or digit.")
        if value := tidy(value):
            fields[key] = check_length(key, value)
    limits.check_fields(fields)
    return fields


def check_length(key: str, value: str) -> str:
    # A workbook counts an emoji as two.
    if len(value.encode("utf-16-le", "replace")) > 2 * LONGEST_VALUE:
        raise Refusal(f"The value of “{key}” has more than {LONGEST_VALUE:,} characters.")
    return value


def field_key(header: str) -> str:
    """Snake case, in any script: `Order No.` and `orderNo` are both `order_no`."""
    text = _CAMEL.sub(" ", unicodedata.normalize("NFKC", header[:300])).lower()
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
    return "_".join(words)[:LONGEST_KEY].rstrip("_")


def clean_tags(names: Iterable[str]) -> tuple[str, ...]:
    tags = tuple(dict.fromkeys(filter(None, (" ".join(tidy(name).split()) for name in names))))
    limits.check_tags(len(tags))
    for tag in tags:
        if len(tag) > tagging.LONGEST:
            raise Refusal(f"The tag “{tag[:30]}…” has more than {tagging.LONGEST} characters.")
    return tags


@lru_cache(maxsize=512)
def clean_language(text: str) -> str:
    """A code as WhatsApp's templates have it: `pt-br` is `pt_BR`, and `Hindi` is `hi`."""
    if not (text := tidy(text)):
        return ""
    if match := _LANGUAGE_CODE.fullmatch(_languages().get(fold(text[:60]), text)):
        return match[1].lower() + (f"_{match[2].upper()}" if match[2] else "")
    raise Refusal(f"“{text[:40]}” is not a language. Use a code such as en, hi or pt_BR.")


def clean_time_zone(text: str) -> str:
    if not (text := tidy(text)):
        return ""
    if zone := _zones().get(text.lower().replace(" ", "_")):
        return zone
    raise Refusal(f"“{text[:40]}” is not a time zone. Use a name such as Asia/Kolkata.")


@cache
def _languages() -> dict[str, str]:
    names = {
        str(info.get(key, "")): code
        for code, info in LANG_INFO.items()
        for key in ("name", "name_local")
    }
    return {fold(name): code for name, code in (names | _LANGUAGE_NAMES).items() if name}


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime"}}
